#ifndef CORE_KERNELS_LINES_LINE_CHOICE_H_
#define CORE_KERNELS_LINES_LINE_CHOICE_H_

#include <array>
#include <cstdint>
#include <span>

namespace kerneltd {

// Two choices at each node of a line: between a ramp, slope * shape + offset, and a constant; and
// then the greater of that and a rival.
struct LineChoice {
  double slope = 0;
  double offset = 0;
  double constant = 0;
  // Whether the first choice is of the greater, and not the less.
  bool takes_greater = true;
  // By whether the rival lost, and then by whether the constant did. The ramp loses a tie to the
  // constant, and both to the rival.
  std::array<std::array<uint8_t, 2>, 2> labels = {};
};

// Writes each node's chosen value and its label. Every array is as long as `shape`, and none
// overlaps another.
void ChooseAlongLine(const LineChoice& choice, std::span<const double> shape, const double* rivals,
                     double* values, uint8_t* labels);

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_LINE_CHOICE_H_
