#include <algorithm>
#include <cmath>

#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/value_at_time.h"

namespace kerneltd {
namespace {

class SurePath final : public ValueAtTime {
 public:
  SurePath(const OptionProblem& problem, double time)
      : right_(problem.contract.right),
        sign_(problem.contract.sign()),
        stretches_(StretchesBetween(problem, time, problem.contract.expiry())),
        error_(SurePathError(problem, time)) {}

  Reading At(double spot) const override {
    // The spot along the path, its derivative in the first spot's logarithm, and the discount.
    struct Point {
      double spot, slope, discount;
    };
    const auto after = [](Point point, const LognormalStep& rates, double years) {
      const double growth = std::exp((rates.interest - rates.payout) * years);
      return Point{point.spot * growth, point.slope * growth,
                   point.discount * std::exp(-rates.interest * years)};
    };
    Jet best;
    const auto offer = [&](Point point, double convexity_per_value = 0) {
      const double value = point.discount * sign_ * (point.spot - 1);
      if (value > best.value)
        best = {value, point.discount * sign_ * point.slope, value * convexity_per_value};
    };
    Point point = {spot, spot, 1};
    for (const Stretch& stretch : stretches_) {
      const auto [rate, yield, variance] = stretch.rates;
      const Point end = after(point, stretch.rates, stretch.years());
      if (stretch.is_exercisable) {
        if (&stretch != &stretches_.front()) offer(point);
        offer(end);
        // Within a stretch the payoff's present value is level only where the carry is zero.
        const double level = std::log(rate / (yield * point.spot)) / (rate - yield);
        if (level > 0 && level < stretch.years()) {
          const double power = rate / (rate - yield);
          const double elasticity = point.slope / point.spot;
          offer(after(point, stretch.rates, level), power * (power - 1) * elasticity * elasticity);
        }
      }
      const double left = end.spot * stretch.drop.kept - stretch.drop.cash;
      point = left > 0 ? Point{left, end.slope * stretch.drop.kept, end.discount}
                       : Point{0, 0, end.discount};
    }
    offer(point);
    const double intrinsic = sign_ * (spot - 1);
    return {best, stretches_.front().is_exercisable && intrinsic > 0 && intrinsic >= best.value};
  }

  std::vector<Interval> ExerciseRegion() const override {
    return ScanForRegion(right_, [&](double spot) { return At(spot).is_exercised; });
  }
  Method method() const override { return Method::kSurePath; }
  double error() const override { return error_; }
  size_t size() const override { return 16 * stretches_.size(); }

 private:
  const Right right_;
  const double sign_;
  const Stretches stretches_;
  const double error_;
};

}  // namespace

std::unique_ptr<const ValueAtTime> SurePathValue(const OptionProblem& problem, double time) {
  return std::make_unique<SurePath>(problem, time);
}

// By Doob's inequality a path strays from its mean by at most twice its last deviation, on average.
double SurePathError(const OptionProblem& problem, double time) {
  const LognormalStep rest = problem.market.Step(0, time, problem.contract.expiry());
  const double spot = problem.contract.right == Right::kCall ? kHighestMeasuredSpot : 2;
  return 2 * spot * std::sqrt(rest.variance) * std::exp(std::max(-rest.interest, 0.0));
}

}  // namespace kerneltd
