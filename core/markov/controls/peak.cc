#include "core/markov/controls/peak.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/support/interval.h"

namespace kerneltd {
namespace {

constexpr double kGoldenShare = 2 - std::numbers::phi;
// The first step away from an end, as a share of the cell. It shows whether the function rises.
constexpr double kFirstStep = 1e-7;
// A peak is given up if it stays below another with this many times what concavity would allow it.
constexpr double kDoubt = 4;
// Beside a kink, one side bends by less than this share of what the top does.
constexpr double kStraight = 0.1;

}  // namespace

Peak::Peak(uint32_t row, const std::array<Sample, 5>& around, double least_step, double precision)
    : row_(row),
      best_(around[2]),
      sides_{Side{around[1], around[0]}, Side{around[3], around[4]}},
      second_(around[1]),
      third_(around[3]),
      least_step_(least_step),
      last_step_(around[3].at - around[1].at),
      earlier_step_(last_step_) {
  if (second_.value < third_.value) std::swap(second_, third_);
  const double fall = best_.value - third_.value;
  tolerance_ = precision * (std::abs(best_.value) + (std::isfinite(fall) ? fall : 0));
  Measure();
}

void Peak::Measure() {
  for (Side& side : sides_) {
    side.width = std::abs(side.near.at - best_.at);
    side.slope = (best_.value - side.near.value) / side.width;
    side.outer_slope = (side.near.value - side.far.value) / std::abs(side.far.at - side.near.at);
  }
  for (int index : {0, 1}) {
    Side& side = sides_[index];
    // Where the function is not concave, the outer chord bounds nothing.
    if (!(side.outer_slope >= side.slope - tolerance_ / side.width)) side.outer_slope = kInfinity;
    const double share =
        (side.outer_slope - side.slope) / (side.outer_slope + sides_[1 - index].slope);
    side.reach = side.width * (share < 1 ? std::max(share, 0.0) : 1);
  }
}

bool Peak::IsDone(double rival) const {
  const auto [narrow, wide] = std::minmax(sides_[0].width, sides_[1].width);
  if (wide < 2 * least_step_) return true;
  if (narrow == 0) return tried_;
  const double gain = Gain(0) + Gain(1);
  return gain <= tolerance_ || best_.value + kDoubt * gain < rival;
}

bool Peak::IsKink() const {
  const double top = (sides_[0].slope + sides_[1].slope) / (sides_[0].width + sides_[1].width);
  const bool known = std::max(sides_[0].outer_slope, sides_[1].outer_slope) < kInfinity;
  return known && std::ranges::any_of(sides_, [&](const Side& side) {
           return side.outer_slope - side.slope <
                  kStraight * top * std::abs(side.far.at - best_.at);
         });
}

// To the top of the parabola through the three highest points.
double Peak::ParabolicStep() const {
  const double near = second_.at - best_.at;
  const double far = third_.at - best_.at;
  const double near_term = (best_.value - second_.value) * far;
  const double far_term = (best_.value - third_.value) * near;
  return (near_term * far - far_term * near) / (2 * (near_term - far_term));
}

double Peak::Propose(bool whole) {
  const double below = sides_[0].width;
  const double above = sides_[1].width;
  const double wider = above > below ? above : -below;
  const double golden = kGoldenShare * wider;
  double step = kFirstStep * wider;
  if (below > 0 && above > 0) {
    const bool kink = IsKink();
    step = !kink ? ParabolicStep() : Gain(1) > Gain(0) ? sides_[1].reach : -sides_[0].reach;
    // A step from a smooth top that loses a tenth of the tolerance.
    const double least = std::max(least_step_, std::sqrt(0.1 * tolerance_ * (below + above) /
                                                         (sides_[0].slope + sides_[1].slope)));
    if (std::abs(step) < (kink ? least_step_ : least)) {
      // The top is here, and it remains to close the bracket. If that only creeps uphill, it is
      // not.
      crept_ = !crept_;
      step = crept_ && least < std::abs(golden) ? std::copysign(least, wider) : golden;
    } else if (!(std::abs(step) < earlier_step_ / 2 && step > least_step_ - below &&
                 step < above - least_step_)) {
      step = golden;
    }
  }
  earlier_step_ = step == golden ? std::abs(wider) : last_step_;
  last_step_ = std::abs(step);
  step = std::copysign(std::max(last_step_, least_step_), step);
  return best_.at + (whole ? std::round(step) : step);
}

void Peak::Take(Sample sample) {
  tried_ = true;
  const int index = sample.at > best_.at ? 1 : 0;
  if (sample.value > best_.value) {
    Side& behind = sides_[1 - index];
    behind.far = std::exchange(behind.near, best_);
    if (second_.at != best_.at) third_ = second_;
    second_ = std::exchange(best_, sample);
  } else {
    crept_ = false;
    if (std::isnan(sample.value)) sample.value = -kInfinity;
    sides_[index].far = std::exchange(sides_[index].near, sample);
    if (sample.value >= second_.value) {
      third_ = std::exchange(second_, sample);
    } else if (sample.value >= third_.value) {
      third_ = sample;
    }
  }
  Measure();
}

}  // namespace kerneltd
