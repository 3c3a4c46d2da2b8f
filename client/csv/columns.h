#ifndef CLIENT_CSV_COLUMNS_H_
#define CLIENT_CSV_COLUMNS_H_

#include <cstddef>
#include <ostream>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "client/csv/csv_table.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// One column of results. A NaN is an empty cell.
struct Column {
  using Numbers = std::vector<double>;
  using Texts = std::vector<std::string>;
  // Each cell is one of a few `names`, or empty where its index is negative.
  struct Choices {
    size_t size() const { return indexes.size(); }

    Texts names;
    std::vector<int> indexes;
  };

  std::string name;
  std::variant<Numbers, Texts, Choices> cells;
};

// The file that results came from, one result to a row.
struct CsvSource {
  CsvTable table;
  // The columns that were read as numbers, and how.
  std::vector<size_t> number_columns;
  DecimalMark decimal = DecimalMark::kPoint;
};

// Writes aligned columns of equal length for a person to read, with ten significant digits.
void WriteTable(std::span<const Column> columns, std::ostream& out);

// Writes the columns of `source`, if it is not null, and then `columns`, with commas, decimal
// points and every digit. Text that a spreadsheet would run as a formula gets a leading apostrophe.
void WriteCsv(const CsvSource* source, std::span<const Column> columns, std::ostream& out);

// Returns `text` with a space for each control character, so that it cannot steer a terminal.
std::string Printable(std::string text);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_COLUMNS_H_
