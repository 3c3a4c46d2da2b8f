#include "client/csv/columns.h"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/csv/text.h"
#include "proto/text/decimal.h"

namespace kerneltd::cli {
namespace {

// Rows are formatted in blocks, by several threads. A block of this size stays in the cache.
constexpr size_t kBlockRows = 4096;
// Beyond this many the writing is what takes the time.
constexpr size_t kBlocksInFlight = 4;

// For a column that does not hold numbers.
std::string_view TextAt(const Column& column, size_t row) {
  const auto* choices = std::get_if<Column::Choices>(&column.cells);
  if (choices == nullptr) return std::get<Column::Texts>(column.cells)[row];
  const int index = choices->indexes[row];
  return index < 0 ? std::string_view() : choices->names.at(index);
}

size_t RowCount(std::span<const Column> columns) {
  if (columns.empty()) return 0;
  return std::visit([](const auto& cells) { return cells.size(); }, columns.front().cells);
}

// The column's name and cells, padded to one width: numbers to the right, text to the left.
std::vector<std::string> AlignedCells(const Column& column) {
  std::vector<std::string> cells = {Printable(column.name)};
  const auto* numbers = std::get_if<Column::Numbers>(&column.cells);
  if (numbers != nullptr) {
    for (const double number : *numbers) {
      cells.push_back(std::isnan(number) ? "" : absl::StrFormat("%.10g", number + 0.0));
    }
  } else {
    for (size_t row = 0; row < RowCount({&column, 1}); ++row) {
      cells.push_back(Printable(std::string(TextAt(column, row))));
    }
  }
  const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
  for (std::string& cell : cells) cell.insert(numbers ? 0 : cell.size(), width - cell.size(), ' ');
  return cells;
}

// The Append functions end their cell with a comma, which EndRow takes back.

void AppendNumber(double number, DecimalSpeller& speller, std::string& out) {
  if (!std::isnan(number)) out += speller.SpellForPeople(number);
  out += ',';
}

bool IsFormula(std::string_view text) {
  if (text.empty() || absl::ascii_isalnum(text.front())) return false;
  return std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos &&
         !ParseNumber(text, DecimalMark::kPoint).ok();
}

void AppendText(std::string_view text, std::string& out) {
  std::string guarded;
  if (IsFormula(text)) {
    guarded.append("'").append(text);
    text = guarded;
  }
  const auto needs_quotes = [](char c) {
    return c == ',' || c == ';' || c == '"' || (c < ' ' && c > 0);
  };
  if (std::ranges::any_of(text, needs_quotes)) {
    const size_t start = out.size();
    const size_t most = 2 * text.size() + 2;
    out.resize(start + most);
    out.resize(start + csv_write(out.data() + start, most, text.data(), text.size()));
  } else {
    out.append(text);
  }
  out.push_back(',');
}

void EndRow(std::string& out) { out.back() = '\n'; }

void AppendSourceHeader(const CsvTable& table, std::span<const Column> results, std::string& out) {
  for (std::string name : table.header()) {
    // A reader that goes by name must find the result, not a stale column of the input.
    if (std::ranges::count(results, PlainName(name), &Column::name) > 0) name.insert(0, "input_");
    AppendText(name, out);
  }
}

void AppendSourceRow(const CsvSource& source, size_t row, DecimalSpeller& speller,
                     std::string& out) {
  for (size_t column = 0; column < source.table.header().size(); ++column) {
    const std::string_view cell = source.table.cell(row, column);
    // A number keeps its spelling unless that would be misread among decimal points.
    const bool foreign = source.decimal == DecimalMark::kComma || std::ranges::count(cell, ',') > 0;
    if (foreign && std::ranges::count(source.number_columns, column) > 0) {
      if (const auto number = ParseNumber(cell, source.decimal); number.ok()) {
        AppendNumber(*number, speller, out);
        continue;
      }
    }
    AppendText(cell, out);
  }
}

// Replaces `out` with the rows from `first` up to `last`.
void FormatRows(const CsvSource* source, std::span<const Column> columns, size_t first, size_t last,
                std::string& out) {
  out.clear();
  DecimalSpeller speller;
  for (size_t row = first; row < last; ++row) {
    if (source != nullptr) AppendSourceRow(*source, row, speller, out);
    for (const Column& column : columns) {
      if (const auto* numbers = std::get_if<Column::Numbers>(&column.cells)) {
        AppendNumber((*numbers)[row], speller, out);
      } else {
        AppendText(TextAt(column, row), out);
      }
    }
    EndRow(out);
  }
}

}  // namespace

void WriteTable(std::span<const Column> columns, std::ostream& out) {
  std::vector<std::string> lines(RowCount(columns) + 1);
  for (const Column& column : columns) {
    const std::vector<std::string> cells = AlignedCells(column);
    for (size_t row = 0; row < lines.size(); ++row) lines[row].append(cells[row]).append("  ");
  }
  for (std::string& line : lines) {
    absl::StripTrailingAsciiWhitespace(&line);
    out << line << '\n';
  }
}

void WriteCsv(const CsvSource* source, std::span<const Column> columns, std::ostream& out) {
  std::string header;
  if (source != nullptr) AppendSourceHeader(source->table, columns, header);
  for (const Column& column : columns) AppendText(column.name, header);
  EndRow(header);
  out << header;

  const size_t rows = RowCount(columns);
  const size_t blocks = (rows + kBlockRows - 1) / kBlockRows;
  std::array<std::string, kBlocksInFlight> texts;
  std::array<std::future<void>, kBlocksInFlight> formatted;
  for (size_t block = 0; block < blocks + kBlocksInFlight; ++block) {
    const size_t slot = block % kBlocksInFlight;
    if (formatted[slot].valid()) {
      formatted[slot].get();
      out << texts[slot];
    }
    if (block >= blocks) continue;
    formatted[slot] = std::async(FormatRows, source, columns, block * kBlockRows,
                                 std::min((block + 1) * kBlockRows, rows), std::ref(texts[slot]));
  }
}

std::string Printable(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

}  // namespace kerneltd::cli
