#include "client/csv/option_symbol.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/csv/text.h"

namespace kerneltd::cli {

std::optional<OptionSymbol> ParseOptionSymbol(std::string_view text) {
  // The strike is in thousandths.
  constexpr size_t kTermsLength = sizeof("YYMMDDC00000000") - 1;
  if (text.size() <= kTermsLength) return std::nullopt;
  const std::string terms(text.substr(text.size() - kTermsLength));
  const char right = absl::ascii_toupper(terms[6]);
  if ((right != 'C' && right != 'P') ||
      std::ranges::count_if(terms, absl::ascii_isdigit) != kTermsLength - 1) {
    return std::nullopt;
  }
  const std::string_view root = Trim(text.substr(0, text.size() - kTermsLength));
  return OptionSymbol{.root = root.substr(root.find(':') + 1),
                      .expiry = absl::StrCat("20", terms.substr(0, 2), "-", terms.substr(2, 2), "-",
                                             terms.substr(4, 2)),
                      .is_call = right == 'C',
                      .strike = std::stoi(terms.substr(7)) / 1000.0};
}

}  // namespace kerneltd::cli
