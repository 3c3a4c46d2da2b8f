#include "client/cli/csv_input.h"

#include "absl/strings/str_cat.h"
#include "client/cli/files.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {

absl::StatusOr<CsvTable> ReadCsvFile(const std::string& path,
                                     const CsvTable::RequiredColumns& required) {
  KTD_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  absl::StatusOr<CsvTable> table = CsvTable::Parse(text, required);
  KTD_RETURN_IF_ERROR(InFile(path, table.status()));
  return table;
}

Flag DecimalFlag() {
  return {"--decimal",
          Flag::Type::kChoice,
          "The CSV file's decimal mark, if it is in doubt",
          {{"point", static_cast<int>(DecimalMark::kPoint)},
           {"comma", static_cast<int>(DecimalMark::kComma)}}};
}

Flag DateOrderFlag() {
  return {"--date_order",
          Flag::Type::kChoice,
          "How the CSV file means 03/04/2027",
          {{"dmy", static_cast<int>(DateOrder::kDayFirst)},
           {"mdy", static_cast<int>(DateOrder::kMonthFirst)}}};
}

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
