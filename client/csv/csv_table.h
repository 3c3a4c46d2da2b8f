#ifndef CLIENT_CSV_CSV_TABLE_H_
#define CLIENT_CSV_CSV_TABLE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/csv_records.h"

namespace kerneltd::cli {

// The header and rows of a CSV file as people save it. Immutable.
//
// The delimiter is a comma, semicolon, tab or bar: whichever reveals the header. Lines above the
// header, blank rows and repeats of the header are dropped, and cells are trimmed.
class CsvTable {
 public:
  // Each entry lists the names, any one of which the header must have.
  using RequiredColumns = std::vector<std::vector<std::string>>;

  // INVALID_ARGUMENT, with the cause, if there is no such header or the quoting is broken.
  static absl::StatusOr<CsvTable> Parse(std::string_view text, const RequiredColumns& required);

  char delimiter() const { return delimiter_; }
  const std::vector<std::string>& header() const { return header_; }
  size_t rows() const { return rows_.size(); }

  // The column with exactly this name, or else with the same PlainName. An error if several match.
  absl::StatusOr<std::optional<size_t>> FindColumn(std::string_view name) const;
  // Empty past the end of a short row.
  std::string_view cell(size_t row, size_t column) const {
    return records_.cell(rows_[row], column);
  }
  // Where the row starts in the file, counting from 1.
  size_t line(size_t row) const { return records_.line(rows_[row]); }
  // An error if the row is longer than the header, since its cells may then have shifted.
  absl::Status CheckWidth(size_t row) const;

 private:
  CsvTable(CsvRecords records, size_t header_record, char delimiter);

  CsvRecords records_;
  char delimiter_;
  std::vector<std::string> header_;
  // Indexes into `records_`.
  std::vector<size_t> rows_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_CSV_TABLE_H_
