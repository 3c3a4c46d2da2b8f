#include "server/messages/action_typos.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// So few rows could not teach a real action either, which keeps good tables from being refused.
constexpr size_t kMostMistypedRows = 3;
constexpr size_t kLeastRowsPerMistypedRow = 20;
// Any two shorter names are close.
constexpr size_t kShortestWord = 3;

// Whether `typed` is `word` with one letter added, dropped or replaced, or with two swapped.
// Actions of one family differ in a digit or a sign, or in the letter at one end, so those are not.
bool IsSlip(std::string_view typed, std::string_view word) {
  if (word.size() < kShortestWord) return false;
  const size_t prefix = std::ranges::mismatch(typed, word).in1 - typed.begin();
  typed.remove_prefix(prefix);
  word.remove_prefix(prefix);
  const size_t suffix =
      std::mismatch(typed.rbegin(), typed.rend(), word.rbegin(), word.rend()).first -
      typed.rbegin();
  typed.remove_suffix(suffix);
  word.remove_suffix(suffix);
  if (!std::ranges::all_of(typed, absl::ascii_isalpha) ||
      !std::ranges::all_of(word, absl::ascii_isalpha)) {
    return false;
  }
  if (typed.size() != word.size()) return typed.size() + word.size() == 1;
  if (word.size() == 1) return prefix > 0 && suffix > 0;
  return word.size() == 2 && typed[0] == word[1] && typed[1] == word[0];
}

}  // namespace

absl::Status CheckNoMistypedAction(std::span<const std::string> names,
                                   std::span<const size_t> rows) {
  for (size_t rare = 0; rare < names.size(); ++rare) {
    if (rows[rare] > kMostMistypedRows) continue;
    for (size_t common = 0; common < names.size(); ++common) {
      if (rows[common] < kLeastRowsPerMistypedRow * rows[rare]) continue;
      if (!IsSlip(names[rare], names[common])) continue;
      return InvalidField(absl::StrCat("recorded.action_names[", rare, "]"), Quoted(names[rare]),
                          "only ", rows[rare], " row(s) take it and ", rows[common], " take ",
                          Quoted(names[common]),
                          "; correct it, or if it is another action give it a less similar name");
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
