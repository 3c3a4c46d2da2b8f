#include "client/cli/query_rows.h"

#include <charconv>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/csv_input.h"
#include "client/cli/table_reader.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

absl::StatusOr<QueryRows> ReadRows(CsvTable table, const Arguments& arguments,
                                   const std::vector<std::string>& names, NumberParser parse) {
  if (table.rows() == 0) return absl::InvalidArgumentError("there are no rows below the header");
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn(name));
    // Two variables may differ only in letter case.
    if (!column || std::ranges::count(columns, *column) > 0) {
      return BadValue(name, "needs a column of its own, in this letter case");
    }
    columns.push_back(*column);
  }
  const DecimalMark mark = ChooseDecimalMark(arguments, table, columns);
  KTD_ASSIGN_OR_RETURN(std::vector<double> numbers, ReadNumbers(table, columns, mark, parse));
  return QueryRows{std::move(numbers), CsvSource{std::move(table), std::move(columns), mark}};
}

// Drops `message` up to its first "row N", and returns N.
std::optional<size_t> TakeRowNumber(std::string_view& message) {
  constexpr std::string_view kLabel = "row ";
  const size_t label = message.find(kLabel);
  if (label == std::string_view::npos) return std::nullopt;
  message.remove_prefix(label + kLabel.size());
  size_t row = 0;
  const auto read = std::from_chars(message.data(), message.data() + message.size(), row);
  return read.ec == std::errc() ? std::optional(row) : std::nullopt;
}

}  // namespace

std::vector<Flag> ModelFlags() {
  return {{"MODEL", Flag::Type::kText, "The model's name"},
          {"--version", Flag::Type::kCount, "Default: the newest"}};
}

absl::StatusOr<QueryRows> ReadQueryRows(const Arguments& arguments, const std::string& flag,
                                        const std::vector<std::string>& names, NumberParser parse) {
  if (!arguments.Has("[FILE]")) {
    for (const std::vector<double>& list : arguments.Lists<double>(flag)) {
      if (list.size() % names.size() == 0) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          flag, ": got ", list.size(), " number(s), but each row is ", absl::StrJoin(names, ",")));
    }
    return QueryRows{.numbers = arguments.List<double>(flag)};
  }
  if (arguments.Has(flag)) {
    return absl::InvalidArgumentError("give a file or " + flag + ", not both");
  }
  CsvTable::RequiredColumns required;
  for (const std::string& name : names) required.push_back({name});
  const std::string path = arguments.Text("[FILE]");
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  KTD_ASSIGN_OR_RETURN(CsvTable table, tables.Read(path, {.required = required}));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  absl::StatusOr<QueryRows> rows = ReadRows(std::move(table), arguments, names, parse);
  KTD_RETURN_IF_ERROR(InFile(path, rows.status()));
  return rows;
}

absl::Status WithLine(const QueryRows& rows, const absl::Status& refusal) {
  if (!rows.source) return refusal;
  // The server counts rows from the start of its call, and client/batches.h says where that was.
  std::string_view message(refusal.message().data(), refusal.message().size());
  const size_t first =
      message.starts_with("counting from row ") ? TakeRowNumber(message).value_or(0) : 0;
  const std::optional<size_t> row = TakeRowNumber(message);
  if (!row || first + *row >= rows.source->table.rows()) return refusal;
  return AtRow(rows.source->table, first + *row, refusal);
}

}  // namespace kerneltd::cli
