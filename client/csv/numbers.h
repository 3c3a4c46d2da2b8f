#ifndef CLIENT_CSV_NUMBERS_H_
#define CLIENT_CSV_NUMBERS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/csv/csv_table.h"

namespace kerneltd::cli {

// What is known of the way a file writes decimals. It settles only numbers such as 1,234 and 1.234,
// where the mark could as well group thousands; every other number speaks for itself.
enum class DecimalMark {
  kUnknown,
  // 1.234 is a decimal, but 1,234 is still in doubt.
  kLikelyPoint,
  // The user has said so, or the file's other numbers show it.
  kPoint,
  kComma,
};

// Judges by the delimiter and by the numbers in `columns`.
DecimalMark InferDecimalMark(const CsvTable& table, std::span<const size_t> columns);

// Reads a finite number: 0.2, 0,2, 2e-1, 20%, $1,234.50, 1.234,5, 1 234,5 or (0.2) for -0.2.
absl::StatusOr<double> ParseNumber(std::string_view text, DecimalMark mark);

// Whether ParseNumber reads it with either mark.
bool IsNumber(std::string_view text);

// ParseNumber without percentages: a strike of 95% or a dividend of 2% means a share of the spot.
absl::StatusOr<double> ParseAmount(std::string_view text, DecimalMark mark);

using NumberParser = absl::StatusOr<double> (*)(std::string_view text, DecimalMark mark);

// Reads a whole number from 0 to `most`.
absl::StatusOr<uint64_t> ParseCount(std::string_view text, DecimalMark mark, uint64_t most);

// Reads true, yes, 1 and their opposites, in any letter case. An empty cell is false.
absl::StatusOr<bool> ParseTruth(std::string_view text);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_NUMBERS_H_
