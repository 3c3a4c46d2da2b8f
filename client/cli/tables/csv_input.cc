#include "client/cli/tables/csv_input.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <unordered_set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/output.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

std::string FileName(const std::string& path) { return path == "-" ? "standard input" : path; }

bool IsRenamed(const CsvTable& table, size_t column) {
  return HeadingKey(table.header()[column]) != HeadingKey(table.names()[column]);
}

bool IsInPercent(const CsvTable& table, size_t column) {
  return table.header()[column].find('%') != std::string::npos;
}

absl::StatusOr<double> ParseInUnit(std::string_view cell, NumberParser parse, DecimalMark mark,
                                   bool in_percent) {
  return in_percent && !cell.ends_with('%') ? parse(std::string(cell) + "%", mark)
                                            : parse(cell, mark);
}

}  // namespace

DecimalMark ChooseDecimalMark(const Arguments& arguments, const CsvTable& table,
                              const std::vector<size_t>& columns) {
  const auto told = arguments.Choice<DecimalMark>("--decimal");
  return told ? *told : InferDecimalMark(table, columns);
}

DateOrder ChooseDateOrder(const Arguments& arguments, const CsvTable& table,
                          const std::vector<size_t>& columns) {
  if (const auto told = arguments.Choice<DateOrder>("--date_order")) return *told;
  std::unordered_set<std::string_view> cells;
  for (size_t row = 0; row < table.rows(); ++row) {
    for (const size_t column : columns) cells.insert(table.cell(row, column));
  }
  std::set<DateOrder> shown;
  for (const std::string_view cell : cells) {
    // A cell may list several dates.
    for (const std::string_view word : SplitAtAny(cell, " ,;|")) {
      if (word.find_first_of("/-") < sizeof("12/") - 1) shown.insert(OrderShownBy(word));
    }
  }
  shown.erase(DateOrder::kUnknown);
  return shown.size() == 1 ? *shown.begin() : DateOrder::kUnknown;
}

bool IsFilled(const CsvTable& table, size_t row, std::optional<size_t> column) {
  return column && !IsBlank(table.cell(row, *column));
}

absl::StatusOr<std::vector<double>> ReadNumbers(const CsvTable& table,
                                                const std::vector<size_t>& columns,
                                                DecimalMark mark, NumberParser parse) {
  std::vector<double> numbers;
  numbers.reserve(table.rows() * columns.size());
  std::vector<bool> in_percent(table.header().size());
  for (const size_t column : columns) in_percent[column] = IsInPercent(table, column);
  for (size_t row = 0; row < table.rows(); ++row) {
    if (const absl::Status fits = table.CheckWidth(row); !fits.ok()) return AtRow(table, row, fits);
    for (const size_t column : columns) {
      const absl::StatusOr<double> number =
          ParseInUnit(table.cell(row, column), parse, mark, in_percent[column]);
      if (!number.ok()) return AtCell(table, row, column, number.status());
      numbers.push_back(*number);
    }
  }
  return numbers;
}

absl::StatusOr<std::optional<double>> ReadFigure(const CsvTable& table, size_t row,
                                                 std::optional<size_t> column, NumberParser parse,
                                                 DecimalMark mark) {
  if (!IsFilled(table, row, column)) return std::nullopt;
  KTD_ASSIGN_OR_RETURN(const double number, ReadCell(table, row, *column, ParseInUnit, parse, mark,
                                                     IsInPercent(table, *column)));
  return number;
}

absl::Status CheckUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return absl::OkStatus();
  return BadValue(text, "is not UTF-8; save the file as UTF-8");
}

absl::Status CheckNoTotalRow(const CsvTable& table) {
  constexpr std::array<std::string_view, 6> kSummaryWords = {"total", "totals",  "subtotal",
                                                             "sum",   "average", "mean"};
  if (table.rows() < 2) return absl::OkStatus();
  const size_t last = table.rows() - 1;
  for (size_t column = 0; column < table.header().size(); ++column) {
    // A column of labels often has no heading, and so no name.
    if (table.names()[column].empty() && !table.header()[column].empty()) continue;
    const std::string_view cell = table.cell(last, column);
    const std::vector<std::string_view> words = SplitAtAny(cell, " :");
    if (words.empty() || std::ranges::count(kSummaryWords, PlainName(words.back())) == 0) continue;
    size_t first = 0;
    while (table.cell(first, column) != cell) ++first;
    if (first == last) return AtRow(table, last, BadValue(cell, "marks a summary; remove the row"));
  }
  return absl::OkStatus();
}

std::string DescribeColumns(const CsvTable& table, std::vector<size_t> columns) {
  std::ranges::sort(columns);
  return absl::StrJoin(columns, ", ", [&](std::string* out, size_t column) {
    if (IsRenamed(table, column)) absl::StrAppend(out, table.header()[column], " as ");
    *out += table.names()[column];
  });
}

void ReportRenamedColumns(const std::string& path, const CsvTable& table,
                          const std::vector<size_t>& columns) {
  if (std::ranges::any_of(columns, [&](size_t column) { return IsRenamed(table, column); })) {
    PrintError(absl::StrCat(FileName(path), ": read ", DescribeColumns(table, columns)));
  }
}

absl::Status AtCell(const CsvTable& table, size_t row, size_t column, const absl::Status& status) {
  return status.ok() ? status : AtRow(table, row, Located(table.header()[column], status));
}

absl::Status AtRow(const CsvTable& table, size_t row, const absl::Status& status) {
  return status.ok() ? status : Located(absl::StrCat("line ", table.line(row)), status);
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  return Located(FileName(path), status);
}

}  // namespace kerneltd::cli
