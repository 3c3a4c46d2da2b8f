#include "client/csv/columns.h"

#include <csv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/csv/text.h"

namespace kerneltd::cli {
namespace {

constexpr size_t kWriteBytes = 1 << 16;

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
    for (const std::string& text : std::get<Column::Texts>(column.cells)) {
      cells.push_back(Printable(text));
    }
  }
  const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
  for (std::string& cell : cells) cell.insert(numbers ? 0 : cell.size(), width - cell.size(), ' ');
  return cells;
}

// The Append functions end their cell with a comma, which EndRow takes back.

void AppendNumber(double number, std::string& out) {
  std::array<char, 32> digits;
  if (!std::isnan(number)) {
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  out += ',';
}

void AppendText(std::string_view text, std::string& out) {
  std::string guarded;
  if (!text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos &&
      !ParseNumber(text, DecimalMark::kPoint).ok()) {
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
    out += text;
  }
  out += ',';
}

void EndRow(std::string& out) { out.back() = '\n'; }

void AppendSourceHeader(const CsvTable& table, std::span<const Column> results, std::string& out) {
  for (std::string name : table.header()) {
    // A reader that goes by name must find the result, not a stale column of the input.
    if (std::ranges::count(results, PlainName(name), &Column::name) > 0) name.insert(0, "input_");
    AppendText(name, out);
  }
}

void AppendSourceRow(const CsvSource& source, size_t row, std::string& out) {
  for (size_t column = 0; column < source.table.header().size(); ++column) {
    const std::string_view cell = source.table.cell(row, column);
    // A number keeps its spelling unless that would be misread among decimal points.
    const bool foreign = source.decimal == DecimalMark::kComma || std::ranges::count(cell, ',') > 0;
    if (foreign && std::ranges::count(source.number_columns, column) > 0) {
      if (const auto number = ParseNumber(cell, source.decimal); number.ok()) {
        AppendNumber(*number, out);
        continue;
      }
    }
    AppendText(cell, out);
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
  std::string text;
  if (source != nullptr) AppendSourceHeader(source->table, columns, text);
  for (const Column& column : columns) AppendText(column.name, text);
  EndRow(text);
  for (size_t row = 0, rows = RowCount(columns); row < rows; ++row) {
    if (source != nullptr) AppendSourceRow(*source, row, text);
    for (const Column& column : columns) {
      if (const auto* numbers = std::get_if<Column::Numbers>(&column.cells)) {
        AppendNumber((*numbers)[row], text);
      } else {
        AppendText(std::get<Column::Texts>(column.cells)[row], text);
      }
    }
    EndRow(text);
    if (text.size() >= kWriteBytes) {
      out << text;
      text.clear();
    }
  }
  out << text;
}

std::string Printable(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

}  // namespace kerneltd::cli
