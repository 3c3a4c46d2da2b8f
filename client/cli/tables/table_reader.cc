#include "client/cli/tables/table_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/files.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

template <typename Names>
bool HasLike(const Names& names, std::string_view name) {
  return std::ranges::count(names, HeadingKey(name), HeadingKey) > 0;
}

absl::Status CheckNoneRefused(const CsvTable& table, const ColumnNamer& namer,
                              const std::vector<std::string>& known) {
  for (size_t column = 0; column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    if (!namer.IsRefused(name) || HasLike(known, name)) continue;
    for (size_t row = 0; row < table.rows(); ++row) {
      if (IsBlank(table.cell(row, column))) continue;
      return Located("column",
                     BadValue(name, absl::StrCat("would change the answer, but cannot be honoured "
                                                 "here; to go on without it, pass --ignore='",
                                                 name, "'")));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CsvTable> ParseTable(std::string_view text, const TableKind& kind,
                                    const ColumnNamer& namer) {
  absl::StatusOr<CsvTable> table = CsvTable::Parse(text, kind.required, namer);
  if (!table.ok() && kind.may_go_by_position) {
    std::optional<CsvTable> pairs =
        CsvTable::ParsePairs(text, kind.required[0][0], kind.required[1][0], namer);
    if (pairs) return *std::move(pairs);
  }
  if (table.ok() && kind.reshape != nullptr) kind.reshape(*table, namer);
  return table;
}

}  // namespace

std::vector<Flag> TableFlags() {
  using enum Flag::Type;
  return {{"--column", kTexts, "OURS=THEIRS: read a table's column THEIRS as OURS"},
          {"--ignore", kTexts, "Columns to pass over"},
          {"--decimal",
           kChoice,
           "A table's decimal mark, if it is in doubt",
           {{"point", static_cast<int>(DecimalMark::kPoint)},
            {"comma", static_cast<int>(DecimalMark::kComma)}}},
          {"--date_order",
           kChoice,
           "How a table means 03/04/2027, if it is in doubt",
           {{"dmy", static_cast<int>(DateOrder::kDayFirst)},
            {"mdy", static_cast<int>(DateOrder::kMonthFirst)}}}};
}

absl::StatusOr<TableReader> TableReader::Create(const Arguments& arguments) {
  TableReader reader;
  for (const std::string_view pair : arguments.List<std::string>("--column")) {
    const size_t equals = std::min(pair.find('='), pair.size() - 1);
    const ColumnChoice choice = {.heading = std::string(Trim(pair.substr(equals + 1))),
                                 .name = std::string(Trim(pair.substr(0, equals)))};
    if (choice.heading.empty() || choice.name.empty()) {
      return Located("--column", BadValue(pair, "is not OURS=THEIRS, such as strike=Level"));
    }
    reader.choices_.push_back(choice);
  }
  reader.without_table_ =
      arguments.RefuseAny({"--decimal", "--date_order"}, "is for a table, but none is read");
  for (const std::string& heading : arguments.List<std::string>("--ignore")) {
    reader.choices_.push_back({.heading = heading});
  }
  for (const ColumnChoice& choice : reader.choices_) {
    if (std::ranges::count(reader.choices_, choice.heading, &ColumnChoice::heading) > 1) {
      return BadValue(choice.heading, "is named twice by --column and --ignore");
    }
  }
  return reader;
}

absl::StatusOr<CsvTable> TableReader::Read(const std::string& path, const TableKind& kind) {
  std::vector<std::string> known = ColumnNamer(kind.section).ours();
  for (const auto& names : kind.required) known.insert(known.end(), names.begin(), names.end());
  std::vector<ColumnChoice> choices = choices_;
  std::erase_if(choices, [&](const ColumnChoice& choice) {
    return !choice.name.empty() && !kind.takes_any_name && !HasLike(known, choice.name);
  });
  const ColumnNamer namer(kind.section, choices);

  KTD_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  absl::StatusOr<CsvTable> table = ParseTable(text, kind, namer);
  KTD_RETURN_IF_ERROR(
      InFile(path, table.ok() ? CheckNoneRefused(*table, namer, known) : table.status()));
  headings_.insert(headings_.end(), table->header().begin(), table->header().end());
  names_.insert(known.begin(), known.end());
  for (const ColumnChoice& choice : choices) {
    if (HasLike(table->header(), choice.heading)) used_.insert(choice.heading);
  }
  return table;
}

absl::Status TableReader::CheckChoicesUsed() const {
  for (const ColumnChoice& choice : choices_) {
    if (used_.contains(choice.heading)) continue;
    const char* flag = choice.name.empty() ? "--ignore" : "--column";
    if (headings_.empty()) return Located(flag, absl::InvalidArgumentError("no table is read"));
    return Located(flag, HasLike(headings_, choice.heading)
                             ? BadValue(choice.name, "is not a column of ours for that table: " +
                                                         absl::StrJoin(names_, ", "))
                             : BadValue(choice.heading, "is not among the columns: " +
                                                            absl::StrJoin(headings_, ", ")));
  }
  return headings_.empty() ? without_table_ : absl::OkStatus();
}

}  // namespace kerneltd::cli
