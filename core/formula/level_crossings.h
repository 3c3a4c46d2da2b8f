#ifndef CORE_FORMULA_LEVEL_CROSSINGS_H_
#define CORE_FORMULA_LEVEL_CROSSINGS_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace kerneltd {

// Either some ascending numbers, or every whole number plus an offset.
struct Levels {
  std::span<const double> listed;
  std::optional<double> whole_numbers_plus;
};

// A value of one variable, for one of a batch of functions of it.
struct RowPoint {
  uint32_t row = 0;
  double at = 0;

  friend auto operator<=>(const RowPoint&, const RowPoint&) = default;
};
using RowPoints = std::vector<RowPoint>;

// Gives each point's function there.
using RowFunction = absl::FunctionRef<std::vector<double>(const RowPoints&)>;

// Adds to `scan`, which ascends, points that close in on each peak and trough that it shows. Gives
// the functions at all of them.
std::vector<double> FollowTurns(RowFunction function, RowPoints& scan);

// Where the functions meet the levels, to the last few bits, in ascending order. It searches
// between the points of `scan`, which ascend, and follows each peak and trough that they show. So
// to miss nothing they should hold the functions' own kinks, and both sides of their jumps. Absent
// if there are more than `most`.
std::optional<RowPoints> FindCrossings(RowFunction function, RowPoints scan, const Levels& levels,
                                       size_t most);

// The same for the straight lines between the points of `scan`, which need no search.
RowPoints EstimateCrossings(const RowPoints& scan, std::span<const double> values,
                            std::span<const double> levels);

// The points of one row, for each of `rows`.
RowPoints ForEachRow(const RowPoints& points, size_t rows);

// Both are ascending, and `points` stays so, with no repeats.
void MergePoints(const RowPoints& more, RowPoints& points);

// Adds `crossings` to a scan, with the points `gap` to either side of each.
void AddBothSides(const RowPoints& crossings, double gap, RowPoints& scan);

}  // namespace kerneltd

#endif  // CORE_FORMULA_LEVEL_CROSSINGS_H_
