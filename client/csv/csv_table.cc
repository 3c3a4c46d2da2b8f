#include "client/csv/csv_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
  CsvTable::RequiredColumns missing;
};

HeaderCandidate FindHeader(std::string_view text, const CsvTable::RequiredColumns& required) {
  HeaderCandidate best{.missing = required};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const CsvRecords records(text.substr(0, kHeaderSearchBytes), delimiter);
    for (size_t record = 0; record < records.size(); ++record) {
      std::set<std::string> names;
      for (size_t column = 0; column < records.width(record); ++column) {
        names.insert(PlainName(records.cell(record, column)));
      }
      CsvTable::RequiredColumns missing;
      for (const std::vector<std::string>& choices : required) {
        const auto present = [&](const std::string& name) {
          return names.contains(PlainName(name));
        };
        if (std::ranges::none_of(choices, present)) missing.push_back(choices);
      }
      if (missing.size() >= best.missing.size()) continue;
      best = {delimiter, record, records.line(record), std::move(missing)};
      if (best.missing.empty()) return best;
    }
  }
  return best;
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
  return CsvTable(std::move(records), header.record, header.delimiter);
}

CsvTable::CsvTable(CsvRecords records, size_t header_record, char delimiter)
    : records_(std::move(records)), delimiter_(delimiter) {
  for (size_t column = 0; column < records_.width(header_record); ++column) {
    header_.emplace_back(records_.cell(header_record, column));
  }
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
