#ifndef CLIENT_CSV_CSV_TABLE_H_
#define CLIENT_CSV_CSV_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/column_namer.h"
#include "client/csv/csv_records.h"

namespace kerneltd::cli {

// The header and rows of a CSV file as people save it.
//
// The delimiter is a comma, semicolon, tab or bar: whichever reveals the header. Blank rows and
// repeats of the header are dropped, and cells are trimmed.
class CsvTable {
 public:
  // Each entry lists the names, any one of which the header must have.
  using RequiredColumns = std::vector<std::vector<std::string>>;

  // INVALID_ARGUMENT, with the cause, if there is no such header or the quoting is broken.
  static absl::StatusOr<CsvTable> Parse(std::string_view text, const RequiredColumns& required,
                                        const ColumnNamer& namer = {});
  // Reads two columns that have numbers in the second, under any header or none, and gives them
  // these names. Returns nothing if the text is not such a table, or `namer` has other names for
  // them.
  static std::optional<CsvTable> ParsePairs(std::string_view text, const std::string& first,
                                            const std::string& second, const ColumnNamer& namer);

  // Turns each row into one for each of `parts`, under a new header. A part lists the column that
  // each cell comes from. For one call at most.
  void Stack(std::vector<std::string> header, std::vector<std::vector<size_t>> parts,
             const ColumnNamer& namer);

  char delimiter() const { return delimiter_; }
  // The cells of each line above the header. None of the lines is empty.
  const std::vector<std::vector<std::string>>& title() const { return title_; }
  // As the file has it, for output and messages.
  const std::vector<std::string>& header() const { return header_; }
  // What the namer made of the header. Empty for a column that is passed over.
  const std::vector<std::string>& names() const { return names_; }
  size_t rows() const { return rows_.size(); }
  // How many rows each line has become. Row `r` is from part `r % parts()`.
  size_t parts() const { return std::max<size_t>(parts_.size(), 1); }

  // The column with exactly this name, or else with its HeadingKey. An error if several match.
  absl::StatusOr<std::optional<size_t>> FindColumn(std::string_view name) const;
  // Empty past the end of a short row.
  std::string_view cell(size_t row, size_t column) const {
    return records_.cell(rows_[row], parts_.empty() ? column : parts_[row % parts()][column]);
  }
  // Where the row starts in the file, counting from 1.
  size_t line(size_t row) const { return records_.line(rows_[row]); }
  // An error if the row is longer than the header, since its cells may then have shifted.
  absl::Status CheckWidth(size_t row) const;

 private:
  // The rows start at `first_record`.
  CsvTable(CsvRecords records, std::vector<std::string> header, size_t first_record, char delimiter,
           const ColumnNamer& namer);

  CsvRecords records_;
  char delimiter_;
  std::vector<std::vector<std::string>> title_;
  std::vector<std::string> header_;
  std::vector<std::string> names_;
  // Of the header in the file.
  size_t width_;
  std::vector<std::vector<size_t>> parts_;
  // Indexes into `records_`.
  std::vector<size_t> rows_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_CSV_TABLE_H_
