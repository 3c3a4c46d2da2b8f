#include "client/cli/tables/query_rows.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The column that has the first of `names` that any has.
absl::StatusOr<std::optional<size_t>> FindFirst(const CsvTable& table,
                                                const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn(name));
    if (column) return column;
  }
  return std::nullopt;
}

absl::StatusOr<QueryRows> ReadRows(CsvTable table, const Arguments& arguments,
                                   const TableKind& kind, NumberParser parse) {
  if (table.rows() == 0) return absl::InvalidArgumentError("there are no rows below the header");
  KTD_RETURN_IF_ERROR(CheckNoTotalRow(table));
  std::vector<size_t> columns;
  for (const std::vector<std::string>& names : kind.required) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, FindFirst(table, names));
    // Two variables may differ only in letter case.
    if (!column || std::ranges::count(columns, *column) > 0) {
      return BadValue(names.front(), "needs a column of its own, in this letter case");
    }
    columns.push_back(*column);
  }
  const DecimalMark mark = ChooseDecimalMark(arguments, table, columns);
  KTD_ASSIGN_OR_RETURN(std::vector<double> numbers, ReadNumbers(table, columns, mark, parse));
  return QueryRows{std::move(numbers), CsvSource{std::move(table), std::move(columns), mark}};
}

}  // namespace

std::vector<Flag> ModelFlags() {
  return {{"MODEL", Flag::Type::kText, "The model's name"},
          {"--version", Flag::Type::kCount, "Default: the newest"}};
}

absl::StatusOr<v1::Model> ChosenModel(const Client& client, const Arguments& arguments) {
  return client.GetModel(arguments.Text("MODEL"), arguments.Count("--version").value_or(0));
}

absl::StatusOr<QueryRows> ReadQueryRows(const Arguments& arguments, const std::string& flag,
                                        const TableKind& kind, NumberParser parse) {
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  if (!arguments.Has("[FILE]")) {
    KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
    for (const std::vector<double>& list : arguments.Lists<double>(flag)) {
      if (list.size() % kind.required.size() == 0) continue;
      const auto first_name = [](std::string* out, const auto& names) { *out += names.front(); };
      return absl::InvalidArgumentError(
          absl::StrCat(flag, ": got ", list.size(), " number(s), but each row is ",
                       absl::StrJoin(kind.required, ",", first_name)));
    }
    return QueryRows{.numbers = arguments.List<double>(flag)};
  }
  if (arguments.Has(flag)) {
    return absl::InvalidArgumentError("give a file or " + flag + ", not both");
  }
  const std::string path = arguments.Text("[FILE]");
  KTD_ASSIGN_OR_RETURN(CsvTable table, tables.Read(path, kind));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  absl::StatusOr<QueryRows> rows = ReadRows(std::move(table), arguments, kind, parse);
  KTD_RETURN_IF_ERROR(InFile(path, rows.status()));
  return rows;
}

absl::Status WithLine(const QueryRows& rows, const absl::Status& refusal) {
  const std::optional<size_t> row = RowOf(refusal);
  if (!rows.source || !row || *row >= rows.source->table.rows()) return refusal;
  return AtRow(rows.source->table, *row, refusal);
}

}  // namespace kerneltd::cli
