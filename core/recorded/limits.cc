#include "core/recorded/limits.h"

#include <cmath>
#include <cstddef>

#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// Nothing that the rows show can be trusted farther out.
constexpr double kOutwardWidths = 4;
// Steps pile up at an end if this many stop on it, or more than twice as many as on the next value
// in: whole or rounded numbers repeat a few times by chance.
constexpr size_t kTellingPile = 20;

bool PilesUp(const RecordedRows& rows, size_t axis, double end) {
  size_t pile = 0;
  double first_start = 0;
  // Steps that all start from one value may be those of a count that would have gone on.
  bool several_starts = false;
  double least_gap = kInfinity;
  size_t neighbours = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    const double gap = std::abs(rows.next_states[axis][row] - end);
    if (gap > least_gap || rows.terminal[row]) continue;
    if (gap > 0) {
      neighbours = gap < least_gap ? 1 : neighbours + 1;
      least_gap = gap;
      continue;
    }
    if (++pile == 1) first_start = rows.states[axis][row];
    several_starts |= rows.states[axis][row] != first_start;
  }
  return several_starts && (pile >= kTellingPile || pile > 2 * neighbours);
}

}  // namespace

Box FindLimits(const RecordedRows& rows, const Box& box) {
  Box limits = box;
  for (size_t axis = 0; axis < box.size() && !Interrupted(); ++axis) {
    const double outward = kOutwardWidths * box[axis].width();
    if (!PilesUp(rows, axis, box[axis].low)) limits[axis].low -= outward;
    if (!PilesUp(rows, axis, box[axis].high)) limits[axis].high += outward;
  }
  return limits;
}

}  // namespace kerneltd
