#include "client/cli/logs/log_states.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

std::optional<double> TruthAsNumber(std::string_view text) {
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "true")) return 1;
  if (absl::EqualsIgnoreCase({text.data(), text.size()}, "false")) return 0;
  return std::nullopt;
}

// An accountant's (3) is -3, and no array.
bool IsArray(std::string_view cell) {
  if (cell.ends_with(']')) return true;
  return cell.ends_with(')') &&
         (absl::ascii_isalpha(cell.front()) || cell.find_first_of(", ") != kAbsent);
}

// Such as "array" or "np.float32", which stand before a bracket, or "dtype=float32".
bool IsWrapping(std::string_view word, std::string_view cell) {
  const bool is_called = cell.substr(word.data() + word.size() - cell.data()).starts_with('(');
  return absl::ascii_isalpha(word.front()) && (is_called || word.find('=') != kAbsent);
}

absl::Status AppendArray(std::string_view cell, std::vector<double>& numbers) {
  // With commas, spaces part nothing: [0,5 1,5] is then refused, and not read as four numbers.
  const char* separators = cell.find(',') != kAbsent ? "[](){}," : "[](){} \t\r\n";
  for (const std::string_view word : SplitAtAny(cell, separators)) {
    double number = 0;
    if (absl::SimpleAtod({word.data(), word.size()}, &number) && std::isfinite(number)) {
      numbers.push_back(number);
    } else if (const std::optional<double> truth = TruthAsNumber(word)) {
      numbers.push_back(*truth);
    } else if (!IsWrapping(word, cell)) {
      return BadValue(word, "in the array is not a number");
    }
  }
  return absl::OkStatus();
}

std::optional<double> OnlyEntry(std::string_view cell) {
  std::vector<double> entries;
  if (!IsArray(cell) || !AppendArray(cell, entries).ok() || entries.size() != 1)
    return std::nullopt;
  return entries.front();
}

}  // namespace

absl::StatusOr<double> ParseLoggedNumber(std::string_view cell, DecimalMark mark) {
  absl::StatusOr<double> number = ParseNumber(cell, mark);
  const std::optional<double> entry = number.ok() ? std::nullopt : OnlyEntry(cell);
  if (entry) return *entry;
  return number;
}

absl::StatusOr<bool> ParseLoggedTruth(std::string_view cell) {
  if (IsBlank(cell)) return false;
  const std::optional<double> entry = OnlyEntry(cell);
  return entry == 0.0 || entry == 1.0 ? entry == 1.0 : ParseTruth(cell);
}

absl::StatusOr<StateReader> StateReader::Create(const CsvTable& table,
                                                const std::vector<LogColumns::State>& states,
                                                DecimalMark mark) {
  StateReader reader(table, mark);
  for (const LogColumns::State& state : states) {
    Variable& variable = reader.variables_.emplace_back(Variable{state.name, /*is_array=*/true});
    // One cell such as (1,5) could be an accountant's too, but then others have no brackets.
    for (size_t row = 0; variable.is_array && row < table.rows(); ++row) {
      const std::string_view cell = table.cell(row, state.column);
      variable.is_array = IsArray(cell) || (row > 0 && !ParseNumber(cell, mark).ok());
    }
    if (!variable.is_array) continue;
    std::vector<double> first;
    KTD_RETURN_IF_ERROR(
        AtCell(table, 0, state.column, AppendArray(table.cell(0, state.column), first)));
    variable.width = std::max<size_t>(first.size(), 1);
  }
  return reader;
}

std::vector<std::string> StateReader::Names() const {
  std::vector<std::string> names;
  for (const Variable& variable : variables_) {
    for (size_t entry = 0; entry < variable.width; ++entry) {
      names.push_back(variable.width > 1 ? absl::StrCat(variable.name, "_", entry) : variable.name);
    }
  }
  return names;
}

absl::Status StateReader::Append(size_t state, size_t row, size_t column,
                                 std::vector<double>& numbers) const {
  const std::string_view cell = table_->cell(row, column);
  const Variable& variable = variables_[state];
  if (!variable.is_array) {
    const std::optional<double> truth = TruthAsNumber(cell);
    KTD_ASSIGN_OR_RETURN(numbers.emplace_back(),
                         truth ? *truth : ReadCell(*table_, row, column, ParseNumber, mark_));
    return absl::OkStatus();
  }
  const size_t before = numbers.size();
  KTD_RETURN_IF_ERROR(AtCell(*table_, row, column, AppendArray(cell, numbers)));
  if (numbers.size() - before == variable.width) return absl::OkStatus();
  return AtCell(*table_, row, column,
                BadValue(cell, absl::StrCat("has ", numbers.size() - before, " number(s), but ",
                                            variable.name, " has ", variable.width)));
}

}  // namespace kerneltd::cli
