#include "client/csv/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

// A number without the signs around it.
struct Figure {
  std::string_view digits;
  bool negative = false;
  bool percent = false;
};

void RemoveCurrency(std::string_view& text) {
  for (const std::string_view currency : {"$", "€", "£", "¥"}) {
    if (RemovePrefix(text, currency) || RemoveSuffix(text, currency)) break;
  }
  text = Trim(text);
}

Figure Undress(std::string_view text) {
  if (!text.empty() && absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back())) {
    return {.digits = text};
  }
  Figure figure;
  RemoveCurrency(text);
  if (text.starts_with('(') && text.ends_with(')')) {
    figure.negative = true;
    text = text.substr(1, text.size() - 2);
  } else if (!RemovePrefix(text, "+")) {
    figure.negative = RemovePrefix(text, "-") || RemovePrefix(text, "\u2212");
  }
  figure.percent = RemoveSuffix(text, "%");
  RemoveCurrency(text);
  figure.digits = text;
  return figure;
}

// Whether `digits` is like 12,345,678 with this separator.
bool IsGrouped(std::string_view digits, char separator) {
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits.front() == '0') return false;
  for (size_t i = 0; i < digits.size(); ++i) {
    const bool between_groups = (digits.size() - i) % 4 == 0;
    if (between_groups ? digits[i] != separator : !absl::ascii_isdigit(digits[i])) return false;
  }
  return true;
}

// Reads a finite number as programs write it.
std::optional<double> ReadPlain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Reads digits whose decimal mark, if they have one, is `mark`, and whose thousands may be grouped.
std::optional<double> ReadDigits(std::string_view digits, char mark) {
  if (digits.empty() || digits.front() == '-') return std::nullopt;
  if (mark == '.') {
    if (const std::optional<double> value = ReadPlain(digits)) return value;
  }
  std::string plain = absl::StrReplaceAll(std::string(digits), {{"\u00a0", " "}, {"\u202f", " "}});
  const std::string whole = plain.substr(0, plain.find(mark));
  for (const char separator : {',', '.', ' ', '\''}) {
    if (!IsGrouped(whole, separator)) continue;
    const auto whole_end = plain.begin() + std::ssize(whole);
    plain.erase(std::remove(plain.begin(), whole_end, separator), whole_end);
  }
  if (mark == ',' && plain.find('.') != kAbsent) return std::nullopt;
  std::ranges::replace(plain, mark, '.');
  return ReadPlain(plain);
}

// Returns the last comma or point of `digits`, or zero.
char LastMark(std::string_view digits) {
  const auto mark =
      std::find_if(digits.rbegin(), digits.rend(), [](char c) { return c == ',' || c == '.'; });
  return mark == digits.rend() ? '\0' : *mark;
}

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

}  // namespace

DecimalMark InferDecimalMark(const CsvTable& table, std::span<const size_t> columns) {
  bool points = false;
  bool commas = false;
  for (size_t row = 0; row < table.rows(); ++row) {
    for (const size_t column : columns) {
      const std::string_view cell = table.cell(row, column);
      const char mark = LastMark(cell);
      if (mark == '\0') continue;
      // A number has one decimal mark at most.
      const char decimal = std::ranges::count(cell, mark) > 1 ? OtherMark(mark) : mark;
      bool& seen = decimal == ',' ? commas : points;
      if (seen) continue;
      const std::string_view digits = Undress(cell).digits;
      seen = !IsGrouped(digits, decimal) && ReadDigits(digits, decimal).has_value();
    }
  }
  if (commas) return points ? DecimalMark::kUnknown : DecimalMark::kComma;
  if (points) return DecimalMark::kPoint;
  return table.delimiter() == ',' ? DecimalMark::kLikelyPoint : DecimalMark::kUnknown;
}

absl::StatusOr<double> ParseNumber(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::kPoint || mark == DecimalMark::kLikelyPoint) {
    if (const std::optional<double> plain = ReadPlain(text)) return *plain;
  }
  const Figure figure = Undress(text);
  const char last = LastMark(figure.digits);
  char decimal = last == '\0' ? '.' : last;
  if (mark == DecimalMark::kPoint || mark == DecimalMark::kComma) {
    decimal = mark == DecimalMark::kPoint ? '.' : ',';
  } else if (last != '\0' && IsGrouped(figure.digits, last)) {
    if (std::ranges::count(figure.digits, last) > 1) {
      decimal = OtherMark(last);
    } else if (last == ',' || mark != DecimalMark::kLikelyPoint) {
      return BadValue(text,
                      "is ambiguous: the mark may be a decimal one or a thousands separator; pass "
                      "--decimal=point or --decimal=comma");
    }
  }
  const std::optional<double> value = ReadDigits(figure.digits, decimal);
  if (!value) return BadValue(text, "is not a number");
  // Moving the point in the text makes 12.3% the very number that 0.123 is; dividing may not.
  const double size =
      figure.percent
          ? ReadDigits(std::string(figure.digits) + "e-2", decimal).value_or(*value / 100)
          : *value;
  return figure.negative ? -size : size;
}

bool IsNumber(std::string_view text) {
  return ParseNumber(text, DecimalMark::kPoint).ok() || ParseNumber(text, DecimalMark::kComma).ok();
}

absl::StatusOr<double> ParseAmount(std::string_view text, DecimalMark mark) {
  if (text.find('%') != kAbsent) return BadValue(text, "is a percentage; give the amount itself");
  return ParseNumber(text, mark);
}

absl::StatusOr<uint64_t> ParseCount(std::string_view text, DecimalMark mark, uint64_t most) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && end == text.data() + text.size() && count <= most) return count;
  KTD_ASSIGN_OR_RETURN(const double number, ParseAmount(text, mark));
  // Past 2^53 a double no longer holds every whole number.
  if (number < 0 || number != std::floor(number) ||
      number > std::min(static_cast<double>(most), 0x1p53)) {
    return BadValue(text, absl::StrCat("is not a whole number from 0 to ", most));
  }
  return static_cast<uint64_t>(number);
}

absl::StatusOr<bool> ParseTruth(std::string_view text) {
  bool truth = false;
  if (text.empty() || absl::SimpleAtob({text.data(), text.size()}, &truth)) return truth;
  const absl::StatusOr<uint64_t> number = ParseCount(text, DecimalMark::kUnknown, 1);
  if (number.ok()) return *number == 1;
  return BadValue(text, "is neither true nor false");
}

}  // namespace kerneltd::cli
