#ifndef CLIENT_CSV_CSV_RECORDS_H_
#define CLIENT_CSV_CSV_RECORDS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace kerneltd::cli {

// CSV text split by libcsv into trimmed cells. Blank records and empty last cells are left out.
class CsvRecords {
 public:
  CsvRecords(std::string_view text, char delimiter);

  // An error, naming the line, if a quote left open has swallowed the lines after it.
  const absl::Status& quoting() const { return quoting_; }

  size_t size() const { return records_.size(); }
  size_t width(size_t record) const { return records_[record].width; }
  // Where the record starts in the text, counting from 1.
  size_t line(size_t record) const { return records_[record].line; }
  // Empty past the record's width.
  std::string_view cell(size_t record, size_t column) const {
    if (column >= width(record)) return {};
    const size_t index = records_[record].first_cell + column;
    return {cells_.data() + cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]};
  }

 private:
  struct Record {
    size_t first_cell = 0;
    size_t width = 0;
    size_t line = 1;
  };

  // Returns false at a misplaced quote, which only `strict` minds.
  bool Split(std::string_view text, char delimiter, bool strict);
  void AddCell(std::string_view cell);
  void EndRecord(int terminator);

  // Every cell's text, back to back.
  std::string cells_;
  std::vector<size_t> cell_starts_;
  std::vector<Record> records_;
  absl::Status quoting_;

  // The state of Split.
  Record open_record_;
  size_t line_ = 1;
  bool after_carriage_return_ = false;
  bool has_cell_of_several_lines_ = false;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_CSV_RECORDS_H_
