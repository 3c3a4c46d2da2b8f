#include "client/csv/csv_records.h"

#include <csv.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/csv/text.h"

namespace kerneltd::cli {

CsvRecords::CsvRecords(std::string_view text, char delimiter) {
  // A stray quote, as in 5" pipe, is harmless unless it makes a cell run past its line.
  Split(text, delimiter, /*strict=*/false);
  if (!has_cell_of_several_lines_ || Split(text, delimiter, /*strict=*/true)) return;
  quoting_ = absl::InvalidArgumentError(absl::StrCat(
      "line ", open_record_.line, ": a quote is not closed, or is not doubled inside a cell"));
}

bool CsvRecords::Split(std::string_view text, char delimiter, bool strict) {
  cells_.clear();
  cells_.reserve(text.size());
  cell_starts_.assign(1, 0);
  records_.clear();
  // Growing these would copy them, and touch twice the memory.
  const size_t lines = std::ranges::count(text, '\n') + 1;
  records_.reserve(lines);
  cell_starts_.reserve(lines + std::ranges::count(text, delimiter) + 1);
  open_record_ = {};
  line_ = 1;
  after_carriage_return_ = false;

  const auto on_cell = [](void* data, size_t size, void* self) {
    static_cast<CsvRecords*>(self)->AddCell({static_cast<const char*>(data), size});
  };
  const auto on_record = [](int terminator, void* self) {
    static_cast<CsvRecords*>(self)->EndRecord(terminator);
  };
  csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL | (strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
  csv_set_delim(&parser, delimiter);
  // libcsv's buffer grows by a fixed step, which by default makes one huge cell quadratic.
  csv_set_blk_size(&parser, text.size() / 16 + 128);
  const bool complete =
      csv_parse(&parser, text.data(), text.size(), on_cell, on_record, this) == text.size() &&
      csv_fini(&parser, on_cell, on_record, this) == 0;
  csv_free(&parser);
  return complete;
}

void CsvRecords::AddCell(std::string_view cell) {
  after_carriage_return_ = false;
  if (std::ranges::any_of(cell, [](char c) { return c == '\n' || c == '\r'; })) {
    line_ += std::max(std::ranges::count(cell, '\n'), std::ranges::count(cell, '\r'));
    has_cell_of_several_lines_ = true;
  }
  cell = Trim(cell);
  cells_ += cell;
  cell_starts_.push_back(cells_.size());
  if (!cell.empty()) open_record_.width = cell_starts_.size() - 1 - open_record_.first_cell;
}

void CsvRecords::EndRecord(int terminator) {
  if (open_record_.width > 0) records_.push_back(open_record_);
  if (terminator != '\n' || !after_carriage_return_) ++line_;
  after_carriage_return_ = terminator == '\r';
  open_record_ = {.first_cell = cell_starts_.size() - 1, .line = line_};
}

}  // namespace kerneltd::cli
