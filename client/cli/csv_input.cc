#include "client/cli/csv_input.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/csv/text.h"

namespace kerneltd::cli {

DecimalMark ChooseDecimalMark(const Arguments& arguments, const CsvTable& table,
                              const std::vector<size_t>& columns) {
  const auto told = arguments.Choice<DecimalMark>("--decimal");
  return told ? *told : InferDecimalMark(table, columns);
}

absl::StatusOr<std::vector<double>> ReadNumbers(const CsvTable& table,
                                                const std::vector<size_t>& columns,
                                                DecimalMark mark, NumberParser parse) {
  std::vector<double> numbers;
  numbers.reserve(table.rows() * columns.size());
  for (size_t row = 0; row < table.rows(); ++row) {
    if (const absl::Status fits = table.CheckWidth(row); !fits.ok()) return AtRow(table, row, fits);
    for (const size_t column : columns) {
      const absl::StatusOr<double> number = parse(table.cell(row, column), mark);
      if (!number.ok()) return AtCell(table, row, column, number.status());
      numbers.push_back(*number);
    }
  }
  return numbers;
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

absl::Status AtCell(const CsvTable& table, size_t row, size_t column, const absl::Status& status) {
  return status.ok() ? status : AtRow(table, row, Located(table.header()[column], status));
}

absl::Status AtRow(const CsvTable& table, size_t row, const absl::Status& status) {
  return status.ok() ? status : Located(absl::StrCat("line ", table.line(row)), status);
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  return Located(path == "-" ? "standard input" : path, status);
}

}  // namespace kerneltd::cli
