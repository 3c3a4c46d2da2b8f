#include "server/messages/action_typos.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/support/interval.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// So few rows could not teach a real action either, which keeps good tables from being refused.
constexpr size_t kMostMistypedRows = 3;
constexpr size_t kLeastRowsPerMistypedRow = 20;
// Any two shorter names are close.
constexpr size_t kShortestWord = 3;
// Of a range, by which one more row of the same action may well exceed it.
constexpr double kRangeMargin = 0.1;

// Whether the character at `at` is a word of its own, as in "go_n_fast" and "moveN".
bool StandsAlone(std::string_view name, size_t at) {
  const bool starts = at == 0 || !absl::ascii_isalpha(name[at - 1]) ||
                      (absl::ascii_islower(name[at - 1]) && absl::ascii_isupper(name[at]));
  const bool ends = at + 1 == name.size() || !absl::ascii_isalpha(name[at + 1]);
  return starts && ends;
}

// Whether `typed` is `word` with one letter added, dropped or replaced, or with two swapped.
// Actions of one family differ in a digit or a sign, in a lone letter or in the letter at one end,
// so those are not.
bool IsSlip(std::string_view typed, std::string_view word) {
  if (word.size() < kShortestWord) return false;
  const size_t prefix = std::ranges::mismatch(typed, word).in1 - typed.begin();
  if (prefix < typed.size() && StandsAlone(typed, prefix)) return false;
  if (prefix < word.size() && StandsAlone(word, prefix)) return false;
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

// For each action, the ranges of its rewards, its endings and each variable's change.
std::vector<Box> Effects(const RecordedRows& rows, size_t action_count) {
  std::vector<Box> effects(action_count, Box(2 + rows.states.count(), {kInfinity, -kInfinity}));
  for (size_t row = 0; row < rows.size(); ++row) {
    Box& box = effects[rows.actions[row]];
    const auto note = [&](size_t side, double value) {
      box[side] = Hull(box[side], {value, value});
    };
    note(0, rows.rewards[row]);
    note(1, rows.terminal[row] ? 1 : 0);
    for (size_t axis = 0; !rows.terminal[row] && axis < rows.states.count(); ++axis) {
      note(2 + axis, rows.next_states[axis][row] - rows.states[axis][row]);
    }
  }
  return effects;
}

bool Holds(const Box& outer, const Box& inner) {
  return std::ranges::equal(outer, inner, [](const Interval& wide, const Interval& narrow) {
    const double margin = kRangeMargin * std::max(wide.width(), 0.0);
    return narrow.low >= wide.low - margin && narrow.high <= wide.high + margin;
  });
}

}  // namespace

absl::Status CheckNoMistypedAction(std::span<const std::string> names, const RecordedRows& rows) {
  if (names.empty()) return absl::OkStatus();
  std::vector<size_t> counts(names.size());
  for (const uint32_t action : rows.actions) ++counts[action];
  std::vector<Box> effects;
  for (size_t rare = 0; rare < names.size(); ++rare) {
    if (counts[rare] > kMostMistypedRows) continue;
    for (size_t common = 0; common < names.size(); ++common) {
      if (counts[common] < kLeastRowsPerMistypedRow * counts[rare]) continue;
      if (!IsSlip(names[rare], names[common])) continue;
      if (effects.empty()) effects = Effects(rows, names.size());
      if (!Holds(effects[common], effects[rare])) continue;
      return InvalidField(absl::StrCat("recorded.action_names[", rare, "]"), Quoted(names[rare]),
                          "only ", counts[rare], " row(s) take it and ", counts[common], " take ",
                          Quoted(names[common]),
                          ", with like effects; correct it, or if it is another action give it a "
                          "less similar name");
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
