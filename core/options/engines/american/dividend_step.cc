#include "core/options/engines/american/dividend_step.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/options/engines/american/regions/dips.h"
#include "core/options/engines/american/strip.h"

namespace kerneltd {
namespace {

using Region = absl::InlinedVector<Interval, 2>;

// A coefficient of a line that is no larger is a zero, which decides where the option is exercised.
constexpr double kRounding = 1e-12;

double WithoutRounding(double coefficient) {
  return std::abs(coefficient) < kRounding ? 0 : coefficient;
}

// Where `gain` first stops being positive, going from `inside` in steps that start at `step`. The
// value's error is the gain's slope times this one's.
template <typename Gain>
double EndOfGain(const Gain& gain, double inside, double step) {
  double inside_gain = gain(inside);
  if (!(inside_gain > 0)) return inside;
  for (; std::abs(inside) < kMaxLogPrice; step *= 2) {
    const double outside = inside + step;
    const double outside_gain = gain(outside);
    if (outside_gain <= 0) {
      const auto is_close = [](double first, double second) {
        return std::abs(first - second) < 1e-10;
      };
      std::uintmax_t most_steps = 100;
      using boost::math::tools::toms748_solve;
      return step > 0 ? toms748_solve(gain, inside, outside, inside_gain, outside_gain, is_close,
                                      most_steps)
                            .first
                      : toms748_solve(gain, outside, inside, outside_gain, inside_gain, is_close,
                                      most_steps)
                            .second;
    }
    if (std::isnan(outside_gain)) break;
    inside = outside;
    inside_gain = outside_gain;
  }
  return std::copysign(kInfinity, step);
}

// The prices just after a dividend at which a call is exercised just before it, for `payoff`. Its
// value is convex, so they are one interval.
Region CallsExercise(const TimeValue& value, PriceLine payoff) {
  const auto gain = [&](double log_price) {
    const double price = std::exp(log_price);
    const double excess =
        payoff.constant + payoff.slope * price - PutValueAt(value.sum, log_price, price).value;
    return std::abs(excess) < kRounding ? 0 : excess;
  };
  const double step = std::max(std::sqrt(value.smoothness), 1e-3);
  // The time value less what exercise gains over the plain payoff.
  const PriceLine line = value.sum.line - (payoff - PriceLine{1, -1});
  const double at_zero = WithoutRounding(line.constant);
  const bool reaches_zero = value.is_exercised_at_zero || at_zero < 0 ||
                            (at_zero == 0 && WithoutRounding(line.slope) < 0);
  double inside = 0;
  if (!value.edges.empty()) {
    inside = value.edges.back().log_price;
  } else if (reaches_zero) {
    for (double back = step; gain(inside) <= 0; back *= 2) {
      if (inside == kLowestCurvedLogPrice) return {};
      inside = std::max(inside - back, kLowestCurvedLogPrice);
    }
  } else if (payoff.slope < 0) {
    const GapSum net = {line, value.sum.blocks};
    const double worthless = std::log(-payoff.constant / payoff.slope);
    const std::optional<Dip> dip = FindDip(net, {}, 0, {-kInfinity, worthless});
    if (!dip || dip->time_value >= 0) return {};
    inside = dip->log_price;
  } else {
    for (double on = step; gain(inside) <= 0 && inside < kMaxLogPrice; on *= 2) inside += on;
  }
  // A dividend above the strike makes exercise pay at any spot that is left after it.
  const double top = payoff.slope >= 0 ? kInfinity : EndOfGain(gain, inside, step);
  if (reaches_zero) return {{-kInfinity, top}};
  return {{EndOfGain(gain, value.edges.empty() ? inside : value.edges[0].log_price, -step), top}};
}

// The option that pays before the drop what `after` pays after it.
Vanilla BeforeDrop(Right right, Drop drop, Vanilla after) {
  if (right == Right::kPut) {
    return {after.weight * drop.kept, (after.strike + drop.cash) / drop.kept, after.variance};
  }
  const double growth = 1 + drop.cash * after.strike;
  return {after.weight * growth, drop.kept * after.strike / growth, after.variance};
}

}  // namespace

void StepBackOverDividend(const DividendStep& step, TimeValue& value) {
  const auto [cash, kept] = step.drop;
  const bool may_exercise =
      step.right == Right::kCall && step.is_exercisable && !step.drop.is_none();
  const PriceLine payoff = may_exercise ? PriceLine{1 / kept, cash / kept - 1} : PriceLine{1, -1};
  Region region = may_exercise ? CallsExercise(value, payoff) : value.ExerciseRegion();
  Strip strip = StripOf(value.sum, region, payoff,
                        {value.smoothness, step.variance_ahead, step.tolerance, value.edge_error});

  double total_weight = 0;
  for (Vanilla& option : strip.options) {
    option = BeforeDrop(step.right, step.drop, option);
    total_weight += option.weight;
  }
  if (!region.empty() && region.back().high == kInfinity) strip.options.push_back({1, 1});
  // A put is worth no more at a spot below the dividend than at the dividend.
  if (step.right == Right::kPut && step.may_ruin && cash > 0) {
    strip.options.push_back({-total_weight, cash / kept});
  }
  const auto before = [&](double log_price) {
    if (std::isinf(log_price)) return std::min(log_price, 0.0);
    return std::log(BeforeDrop(step.right, step.drop, {.strike = std::exp(log_price)}).strike);
  };
  // A put is never exercised just before the spot falls.
  if (!may_exercise && !step.drop.is_none()) region.clear();
  for (Interval& span : region) span = {before(span.low), before(span.high)};
  value.sum = SumOfVanillas(strip.options);
  value.sum.line = {WithoutRounding(value.sum.line.constant),
                    WithoutRounding(value.sum.line.slope)};
  value.SetExerciseRegion(region);
  value.smoothness = 0;
  value.bend = before(strip.bend);
  value.strip_error = std::hypot(value.strip_error, strip.error);
}

}  // namespace kerneltd
