#include "client/csv/csv_table.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/csv/numbers.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The header is looked for in this much of the file, once with each delimiter.
constexpr size_t kHeaderSearchBytes = 1 << 16;

constexpr std::array kDelimiters = {',', ';', '\t', '|'};

// The record that comes nearest to being the header.
struct HeaderCandidate {
  char delimiter = ',';
  size_t record = 0;
  size_t line = 0;
  std::vector<std::string> headings;
  CsvTable::RequiredColumns missing;
  // How many of its columns are ours.
  size_t known = 0;
  // Whether a required column has a number in the next record. A title such as "Spot,100" has none.
  bool heads_a_number = false;
};

std::vector<std::string> CellsOf(const CsvRecords& records, size_t record) {
  std::vector<std::string> cells;
  for (size_t column = 0; column < records.width(record); ++column) {
    cells.emplace_back(records.cell(record, column));
  }
  return cells;
}

HeaderCandidate Examine(const CsvRecords& records, size_t record, char delimiter,
                        const CsvTable::RequiredColumns& required, const ColumnNamer& namer) {
  HeaderCandidate candidate{.delimiter = delimiter,
                            .record = record,
                            .line = records.line(record),
                            .headings = CellsOf(records, record)};
  const std::vector<std::string> names = namer.Name(candidate.headings);
  for (const std::string& name : names) candidate.known += std::ranges::count(namer.ours(), name);
  for (const std::vector<std::string>& choices : required) {
    bool found = false;
    for (size_t column = 0; column < names.size(); ++column) {
      if (std::ranges::count(choices, HeadingKey(names[column]), HeadingKey) == 0) continue;
      found = true;
      candidate.heads_a_number |=
          record + 1 < records.size() && IsNumber(records.cell(record + 1, column));
    }
    if (!found) candidate.missing.push_back(choices);
  }
  return candidate;
}

HeaderCandidate FindHeader(std::string_view text, const CsvTable::RequiredColumns& required,
                           const ColumnNamer& namer) {
  HeaderCandidate best{.missing = required};
  for (const char delimiter : kDelimiters) {
    const CsvRecords records(text.substr(0, kHeaderSearchBytes), delimiter);
    for (size_t record = 0; record < records.size(); ++record) {
      HeaderCandidate candidate = Examine(records, record, delimiter, required, namer);
      if (candidate.missing.empty() && candidate.heads_a_number) {
        // A repeat of the header must not hide the rows under the first.
        const bool repeats =
            std::ranges::equal(candidate.headings, best.headings, {}, HeadingKey, HeadingKey);
        return repeats ? best : candidate;
      }
      if (std::pair(candidate.missing.size(), best.known) <
          std::pair(best.missing.size(), candidate.known)) {
        best = std::move(candidate);
      }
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
  const std::string lack =
      nearest.line == 0 ? "found no header line with these columns: "
                        : absl::StrCat("line ", nearest.line, ": the header lacks these columns: ");
  return absl::InvalidArgumentError(absl::StrCat(
      lack, names, ". If one has another name, pass --column=", nearest.missing[0][0], "=NAME"));
}

}  // namespace

absl::StatusOr<CsvTable> CsvTable::Parse(std::string_view text, const RequiredColumns& required,
                                         const ColumnNamer& namer) {
  HeaderCandidate header = FindHeader(text, required, namer);
  if (!header.missing.empty()) return NoHeader(header);
  CsvRecords records(text, header.delimiter);
  KTD_RETURN_IF_ERROR(records.quoting());
  if (header.delimiter == ',' && IsOneColumnWithDecimalCommas(records, header.record)) {
    CsvRecords whole(text, ';');
    // Otherwise the commas are delimiters after all, as in a header that ends with one.
    if (whole.size() == records.size() &&
        whole.cell(header.record, 0) == records.cell(header.record, 0)) {
      records = std::move(whole);
      header.delimiter = ';';
    }
  }
  std::vector<std::string> headings = CellsOf(records, header.record);
  return CsvTable(std::move(records), std::move(headings), header.record + 1, header.delimiter,
                  namer);
}

std::optional<CsvTable> CsvTable::ParsePairs(std::string_view text, const std::string& first,
                                             const std::string& second, const ColumnNamer& namer) {
  // Commas come last, since "1Y;4,5" is a pair at either mark.
  for (const char delimiter : std::views::reverse(kDelimiters)) {
    CsvRecords records(text, delimiter);
    size_t start = 0;
    while (start < records.size() &&
           !(records.width(start) == 2 && IsNumber(records.cell(start, 1)))) {
      ++start;
    }
    if (start == records.size() || !records.quoting().ok()) continue;
    const std::vector<std::string> ours = {first, second};
    std::vector<std::string> header = ours;
    // A line such as "3M,n/a" is a bad row, which must not vanish as a header.
    const auto is_row = [&](size_t record) {
      const std::string_view cell = records.cell(record, 0);
      return !cell.empty() && absl::ascii_isdigit(cell.front());
    };
    while (start > 0 && is_row(start - 1)) --start;
    if (start > 0 && records.width(start - 1) == 2) header = CellsOf(records, start - 1);
    CsvTable table(std::move(records), std::move(header), start, delimiter, namer);
    for (size_t column = 0; column < ours.size(); ++column) {
      std::string& name = table.names_[column];
      const bool is_another = name != ours[column] && std::ranges::count(namer.ours(), name) > 0;
      if (is_another) return std::nullopt;
      name = ours[column];
    }
    return table;
  }
  return std::nullopt;
}

CsvTable::CsvTable(CsvRecords records, std::vector<std::string> header, size_t first_record,
                   char delimiter, const ColumnNamer& namer)
    : records_(std::move(records)),
      delimiter_(delimiter),
      header_(std::move(header)),
      names_(namer.Name(header_)),
      width_(header_.size()) {
  for (size_t record = 0; record + 1 < first_record; ++record) {
    title_.push_back(CellsOf(records_, record));
  }
  rows_.reserve(records_.size());
  for (size_t record = first_record; record < records_.size(); ++record) {
    size_t same = 0;
    while (same < header_.size() && records_.cell(record, same) == header_[same]) ++same;
    if (same < header_.size()) rows_.push_back(record);
  }
}

void CsvTable::Stack(std::vector<std::string> header, std::vector<std::vector<size_t>> parts,
                     const ColumnNamer& namer) {
  header_ = std::move(header);
  names_ = namer.Name(header_);
  parts_ = std::move(parts);
  for (const size_t record : std::exchange(rows_, {})) {
    rows_.insert(rows_.end(), parts_.size(), record);
  }
}

absl::StatusOr<std::optional<size_t>> CsvTable::FindColumn(std::string_view name) const {
  const bool exact = std::ranges::count(names_, name) > 0;
  const std::string key = HeadingKey(name);
  std::optional<size_t> found;
  for (size_t column = 0; column < names_.size(); ++column) {
    if (exact ? names_[column] != name : HeadingKey(names_[column]) != key) continue;
    if (found) return BadValue(name, "names two columns; remove or rename one");
    found = column;
  }
  return found;
}

absl::Status CsvTable::CheckWidth(size_t row) const {
  const size_t width = records_.width(rows_[row]);
  if (width <= width_) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the row has ", width, " cells and the header has ", width_,
                   "; name every column, and quote a cell that holds the delimiter"));
}

}  // namespace kerneltd::cli
