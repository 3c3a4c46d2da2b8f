#ifndef CORE_MARKOV_CONTROLS_LINE_SEARCH_H_
#define CORE_MARKOV_CONTROLS_LINE_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/support/columns.h"

namespace kerneltd {

// Gives the values of a batch of functions of one number: that of each of `rows`, at its point.
using LineFunction = absl::FunctionRef<void(
    std::span<const uint32_t> rows, std::span<const double> points, std::span<double> values)>;

// Given a row and the marks of its line, it may add more.
using MarkFinder = absl::FunctionRef<void(uint32_t row, std::vector<double>& marks)>;

struct LineMaxima {
  std::vector<double> points;
  std::vector<double> values;
};

// Maximises a batch of functions, each over an interval of its own. It scans the interval, and then
// closes in on every peak that the scan shows. What it finds for one function
// does not depend on the others.
struct LineSearch {
  // `lines` has a row for each function: its low end, its high end, and then its marks: any points
  // at which it may jump or kink. Where there is no point, or none with a value above minus
  // infinity, that is the value, and the point is the low end.
  //
  // If the scan meets a NaN, that is the value, unless it may be due to rounding at an end or a
  // jump.
  LineMaxima Maximise(
      LineFunction function, const Columns& lines,
      MarkFinder find_marks = [](uint32_t, std::vector<double>&) {}) const;

  // Whether only whole numbers count. The ends must then be whole.
  bool whole = false;
  // Of the scan. Whole numbers are all scanned, unless there are more than `most_listed`.
  int cells = 0;
  int most_listed = 0;
  // The share of a peak's value that may be missed.
  double precision = 0;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_LINE_SEARCH_H_
