#include "core/markov/lattice_alignment.h"

#include <algorithm>
#include <cmath>

#include "core/markov/markov_spec.h"
#include "core/markov/round_numbers.h"
#include "core/markov/strides.h"

namespace kerneltd {
namespace {

// Spacings from one round number to the next. Aligning to them costs one in this many points.
constexpr double kFewestSpacingsPerUnit = 4;
// A coarser axis cannot spare any.
constexpr int kFewestAlignedPoints = 16;
// What an aligned axis must keep for the kernels to fit a curve.
constexpr int kFewestSpacings = 3;
// What one axis of two keeps if it gives points to the other.
constexpr int kFewestLeftPoints = 24;
// Forgives an end that is on a point but for rounding. In spacings.
constexpr double kSlack = 1e-6;

}  // namespace

LatticeAlignment::LatticeAlignment(const FormulaProcess& process)
    : process_(process),
      strides_(FindStrides(process)),
      // Continuous noise takes a process off the round numbers.
      wants_round_numbers_(ContinuousDraws(process.shape()) == 0 &&
                           MayJumpAtRoundNumbers(process)) {}

void LatticeAlignment::MakeRoomForStrides(std::vector<int>& counts) const {
  if (counts.size() != 2) return;
  for (size_t i = 0, feature = 0; i < strides_.size(); ++i) {
    if (process_.axes()[i].levelled) continue;
    int& count = counts[feature];
    int& other = counts[1 - feature++];
    const double needed = std::ceil(process_.axes()[i].range.width() / strides_[i]) + 2;
    const double left = 1.0 * count * other / needed;
    if (process_.axes()[i].scale > 0 || needed <= count || left < kFewestLeftPoints) continue;
    count = static_cast<int>(needed);
    other = static_cast<int>(left);
    return;
  }
}

bool LatticeAlignment::Apply(Box& box, std::vector<int>& counts) const {
  MakeRoomForStrides(counts);
  bool changed = false;
  for (size_t i = 0, feature = 0; i < strides_.size(); ++i) {
    const StateAxis& axis = process_.axes()[i];
    if (axis.levelled) continue;
    Interval& side = box[feature];
    int& count = counts[feature++];
    if (axis.scale > 0) continue;
    const double finest = axis.range.width() / (count - 1);
    const double round = std::pow(10, std::ceil(std::log10(kFewestSpacingsPerUnit * finest)));
    const bool by_stride = strides_[i] >= finest;
    if (!by_stride && !(wants_round_numbers_ && count >= kFewestAlignedPoints)) continue;
    double unit = by_stride ? strides_[i] : round;
    // Paths start from the ends of the box and from round numbers too, if there are points enough.
    const Interval own = process_.problem().spec().state[i].box;
    for (const double start : {round, own.low, own.high}) {
      const double finer = CommonDivisor(unit, start, axis.range);
      if (finer >= finest) unit = finer;
    }
    const double spacing = unit / std::floor(unit / finest);
    const double first = std::ceil(axis.range.low / spacing - kSlack);
    const double last = std::floor(axis.range.high / spacing + kSlack);
    // Far enough from zero, whole spacings cannot be counted.
    if (last - first >= count || last - first < std::max(count / 4, kFewestSpacings)) continue;
    side = {first * spacing - axis.centre, last * spacing - axis.centre};
    count = static_cast<int>(last - first) + 1;
    changed = true;
  }
  return changed;
}

}  // namespace kerneltd
