#include "client/cli/tables/points_file.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/time_cell.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The column of values is named after the flag, so that one file can hold several curves.
TableKind KindFor(const Flag& flag) {
  std::string_view name = flag.name;
  RemovePrefix(name, "--");
  if (!RemoveSuffix(name, "_curve")) {
    return {.section = "dividends",
            .required = {{"ex_date"}, {name == "dividends" ? "amount" : "fraction"}},
            .may_go_by_position = true};
  }
  return {
      .section = "curves", .required = {{"time"}, {std::string(name)}}, .may_go_by_position = true};
}

// The points of several underlyings would pass for those of one.
absl::Status CheckOneMarket(const CsvTable& table) {
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn("market"));
  for (size_t row = 1; column && row < table.rows(); ++row) {
    const std::string_view name = table.cell(row, *column);
    if (name == table.cell(0, *column)) continue;
    return AtCell(table, row, *column,
                  BadValue(name, "is a second underlying; give each a file of its own"));
  }
  return absl::OkStatus();
}

// A history of dividends would price the stock as if it paid none.
absl::Status CheckNotAllPast(const std::vector<Point>& points, const std::string& valuation_date) {
  const auto is_past = [&](const Point& point) {
    const auto* date = std::get_if<std::string>(&point.time);
    return date != nullptr && *date < valuation_date;
  };
  if (!std::ranges::all_of(points, is_past)) return absl::OkStatus();
  return absl::InvalidArgumentError("every date is before the valuation date, " + valuation_date +
                                    "; list what is to come");
}

absl::StatusOr<std::vector<Point>> ReadRows(const CsvTable& table,
                                            const std::vector<size_t>& columns, const Flag& flag,
                                            const Arguments& arguments, bool in_days) {
  if (table.rows() == 0) return absl::InvalidArgumentError("there are no rows below the header");
  KTD_RETURN_IF_ERROR(CheckNoTotalRow(table));
  KTD_RETURN_IF_ERROR(CheckOneMarket(table));
  const Notation notation = {ChooseDecimalMark(arguments, table, columns),
                             ChooseDateOrder(arguments, table, {columns[0]})};
  std::vector<Point> points;
  for (size_t row = 0; row < table.rows(); ++row) {
    KTD_RETURN_IF_ERROR(AtRow(table, row, table.CheckWidth(row)));
    Point& point = points.emplace_back();
    KTD_ASSIGN_OR_RETURN(point.time, ReadTime(table, row, columns[0], notation, in_days));
    KTD_ASSIGN_OR_RETURN(const std::optional<double> value,
                         ReadFigure(table, row, columns[1], flag.parse_number, notation.decimal));
    if (!value) return AtCell(table, row, columns[1], BadValue("", ""));
    point.value = *value;
  }
  return points;
}

absl::StatusOr<std::vector<Point>> ReadPointsFile(const std::string& path, const Flag& flag,
                                                  const Arguments& arguments, TableReader& tables,
                                                  const std::string& valuation_date) {
  const TableKind kind = KindFor(flag);
  KTD_ASSIGN_OR_RETURN(const CsvTable table, tables.Read(path, kind));
  std::vector<size_t> columns;
  for (const std::vector<std::string>& names : kind.required) {
    const absl::StatusOr<std::optional<size_t>> column = table.FindColumn(names.front());
    KTD_RETURN_IF_ERROR(InFile(path, column.status()));
    columns.push_back(column->value());
  }
  absl::StatusOr<std::vector<Point>> points =
      ReadRows(table, columns, flag, arguments, /*in_days=*/!IsTimestamp(valuation_date));
  KTD_RETURN_IF_ERROR(
      InFile(path, points.ok() ? CheckNotAllPast(*points, valuation_date) : points.status()));
  ReportRenamedColumns(path, table, columns);
  return points;
}

}  // namespace

absl::StatusOr<std::vector<std::vector<Point>>> ReadPoints(const Flag& flag,
                                                           const Arguments& arguments,
                                                           TableReader& tables,
                                                           const std::string& valuation_date) {
  std::vector<std::vector<Point>> lists;
  for (const std::vector<PointOrFile>& items : arguments.Lists<PointOrFile>(flag.name)) {
    std::vector<Point>& list = lists.emplace_back();
    for (const PointOrFile& item : items) {
      if (const auto* point = std::get_if<Point>(&item)) {
        list.push_back(*point);
      } else {
        // A file is the only item of its list.
        KTD_ASSIGN_OR_RETURN(list, ReadPointsFile(std::get<std::string>(item), flag, arguments,
                                                  tables, valuation_date));
      }
    }
  }
  return lists;
}

}  // namespace kerneltd::cli
