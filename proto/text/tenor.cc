#include "proto/text/tenor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "absl/strings/ascii.h"

namespace kerneltd {
namespace {

struct Unit {
  std::array<std::string_view, 3> names;
  // This many units make `years` years.
  double count;
  double years;
};

constexpr std::array<Unit, 4> kUnits = {{{{"d", "dy", "day"}, 365, 1},
                                         {{"w", "wk", "week"}, 365, 7},
                                         {{"m", "mo", "month"}, 12, 1},
                                         {{"y", "yr", "year"}, 1, 1}}};

}  // namespace

std::optional<double> ParseTenor(std::string_view text) {
  std::string lower = absl::AsciiStrToLower(std::string(text));
  if (lower == "on" || lower == "o/n") lower = "1d";
  if (lower.empty() || !absl::ascii_isdigit(lower.front())) return std::nullopt;
  double number = 0;
  const char* const end = lower.data() + lower.size();
  const auto read = std::from_chars(lower.data(), end, number, std::chars_format::fixed);
  if (read.ec != std::errc()) return std::nullopt;
  std::string_view name(read.ptr, end);
  if (name.starts_with(' ')) name.remove_prefix(1);
  // A plural, but not "ms".
  if (name.size() > 2 && name.ends_with('s')) name.remove_suffix(1);
  for (const Unit& unit : kUnits) {
    if (std::ranges::count(unit.names, name) > 0) return number * unit.years / unit.count;
  }
  return std::nullopt;
}

}  // namespace kerneltd
