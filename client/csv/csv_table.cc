#include "client/csv/csv_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/csv/numbers.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The header is looked for in this much of the file, once with each delimiter.
constexpr size_t kHeaderSearchBytes = 1 << 16;

// The record that comes nearest to being the header.
struct HeaderCandidate {
  char delimiter = ',';
  size_t record = 0;
  size_t line = 0;
  std::vector<std::string> names;
  CsvTable::RequiredColumns missing;
  // Whether a required column has a number in the next record. A title such as "Spot,100" has none.
  bool heads_a_number = false;
};

HeaderCandidate Examine(const CsvRecords& records, size_t record, char delimiter,
                        const CsvTable::RequiredColumns& required) {
  HeaderCandidate candidate{.delimiter = delimiter, .record = record, .line = records.line(record)};
  std::vector<std::string>& names = candidate.names;
  for (size_t column = 0; column < records.width(record); ++column) {
    names.push_back(PlainName(records.cell(record, column)));
  }
  for (const std::vector<std::string>& choices : required) {
    const auto found = std::ranges::find_first_of(names, choices, {}, {}, PlainName);
    if (found == names.end()) {
      candidate.missing.push_back(choices);
    } else if (record + 1 < records.size()) {
      const std::string_view below = records.cell(record + 1, found - names.begin());
      candidate.heads_a_number |= ParseNumber(below, DecimalMark::kPoint).ok() ||
                                  ParseNumber(below, DecimalMark::kComma).ok();
    }
  }
  return candidate;
}

HeaderCandidate FindHeader(std::string_view text, const CsvTable::RequiredColumns& required) {
  HeaderCandidate best{.missing = required};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const CsvRecords records(text.substr(0, kHeaderSearchBytes), delimiter);
    for (size_t record = 0; record < records.size(); ++record) {
      HeaderCandidate candidate = Examine(records, record, delimiter, required);
      if (candidate.missing.empty() && candidate.heads_a_number) {
        // A repeat of the header must not hide the rows under the first.
        return candidate.names == best.names ? best : candidate;
      }
      if (candidate.missing.size() < best.missing.size()) best = std::move(candidate);
    }
  }
  return best;
}

// Where commas are decimal marks, a spreadsheet saves a lone column with no delimiter or quotes.
bool IsOneColumnWithDecimalCommas(const CsvRecords& records, size_t header) {
  if (records.width(header) > 1) return false;
  size_t widest = 1;
  for (size_t record = header; record < records.size(); ++record) {
    widest = std::max(widest, records.width(record));
  }
  return widest == 2;
}

absl::Status NoHeader(const HeaderCandidate& nearest) {
  const std::string names = absl::StrJoin(
      nearest.missing, "; ",
      [](std::string* out, const auto& choices) { *out += absl::StrJoin(choices, " or "); });
  if (nearest.line == 0) {
    return absl::InvalidArgumentError("found no header line with these columns: " + names);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("line ", nearest.line, ": the header lacks these columns: ", names));
}

}  // namespace

absl::StatusOr<CsvTable> CsvTable::Parse(std::string_view text, const RequiredColumns& required) {
  const HeaderCandidate header = FindHeader(text, required);
  if (!header.missing.empty()) return NoHeader(header);
  CsvRecords records(text, header.delimiter);
  KTD_RETURN_IF_ERROR(records.quoting());
  if (header.delimiter == ',' && IsOneColumnWithDecimalCommas(records, header.record)) {
    CsvRecords whole(text, ';');
    // Otherwise the commas are delimiters after all, as in a header that ends with one.
    if (whole.size() == records.size() &&
        whole.cell(header.record, 0) == records.cell(header.record, 0)) {
      return CsvTable(std::move(whole), header.record, ';');
    }
  }
  return CsvTable(std::move(records), header.record, header.delimiter);
}

CsvTable::CsvTable(CsvRecords records, size_t header_record, char delimiter)
    : records_(std::move(records)), delimiter_(delimiter) {
  for (size_t column = 0; column < records_.width(header_record); ++column) {
    header_.emplace_back(records_.cell(header_record, column));
  }
  rows_.reserve(records_.size());
  for (size_t record = header_record + 1; record < records_.size(); ++record) {
    size_t same = 0;
    while (same < header_.size() && records_.cell(record, same) == header_[same]) ++same;
    if (same < header_.size()) rows_.push_back(record);
  }
}

absl::StatusOr<std::optional<size_t>> CsvTable::FindColumn(std::string_view name) const {
  const bool exact = std::ranges::count(header_, name) > 0;
  std::optional<size_t> found;
  for (size_t column = 0; column < header_.size(); ++column) {
    if (exact ? header_[column] != name : PlainName(header_[column]) != PlainName(name)) continue;
    if (found) return BadValue(name, "names two columns; remove or rename one");
    found = column;
  }
  return found;
}

absl::Status CsvTable::CheckWidth(size_t row) const {
  const size_t width = records_.width(rows_[row]);
  if (width <= header_.size()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the row has ", width, " cells and the header has ", header_.size(),
                   "; name every column, and quote a cell that holds the delimiter"));
}

}  // namespace kerneltd::cli
