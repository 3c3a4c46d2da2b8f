#include "core/options/engines/american/american_sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/options/engines/american/dividend_step.h"
#include "core/options/engines/american/panel_step.h"
#include "core/options/engines/american/regions/region_changes.h"
#include "core/options/engines/american/regions/ruin.h"
#include "core/options/engines/american/values/compaction.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// The error to expect is this many times what the panels and the strips measure.
constexpr double kSafety = 2.5;
// Shares of the tolerance: for the edges, for all the strips together, and for a part of the region
// that is begun late or ended early.
constexpr double kEdgeShare = 0.78 / kSafety;
constexpr double kStripShare = 0.15 / kSafety;
constexpr double kNegligibleShare = 0.02;
// A knot may take a strip, to cut the region down or to compact the kernels.
constexpr double kKnotsPerStrip = 2;
// Below this a strip measures rounding.
constexpr double kLeastStripTolerance = 2e-11;

// A few milliseconds, and more for each dividend and knot. Past that the allowed error grows, and
// at kMostWork times as much the sweep gives up.
constexpr double kUsualWork = 2.5e5;
constexpr double kUsualWorkPerEvent = 1e4;
constexpr double kMostWork = 3;
// To search for a band's birth, for each block of kernels.
constexpr double kWorkOfBirth = 250;
// With less yearly variance, an edge is lost in the rounding of the drift.
constexpr double kLeastVariance = 1e-12;
// After a panel had to be shortened, each is up to this many times as long as the one before.
constexpr double kGrowth = 64;
// The first few failures are usually at one awkward time. After more, the length grows back slowly.
constexpr int kFreeFailures = 4;
constexpr double kSlowGrowth = 1.5;

// The log prices below the strike at which exercise earns a positive carry. It may be empty.
Interval Exercisable(Right right, const Stretch& stretch) {
  const auto [rate, yield, variance] = DiffusionOf(right, stretch.rates);
  if (stretch.is_exercisable && rate > 0)
    return {-kInfinity, yield > rate ? std::log(rate / yield) : 0};
  if (stretch.is_exercisable && yield < rate)
    return {rate == 0 ? -kInfinity : std::log(rate / yield), 0};
  return {0, 0};
}

template <typename Item>
double CountBetween(std::span<const Item> items, double from, double to) {
  const auto after = [&](double time) {
    return std::ranges::upper_bound(items, time + kTimeTolerance, {}, &Item::time);
  };
  return static_cast<double>(after(to) - after(from));
}

double DividendsBetween(const Asset& asset, double from, double to) {
  return CountBetween<Dividend>(asset.dividends, from, to) +
         CountBetween<Dividend>(asset.proportional_dividends, from, to);
}

double KnotsBetween(const Market& market, double from, double to) {
  const auto knots = [&](const ForwardCurve& curve) {
    return CountBetween(curve.points().first(curve.points().size() - 1), from, to);
  };
  return knots(market.rate) + knots(market.assets[0].variance) +
         knots(market.assets[0].dividend_yield);
}

bool HasNegativeYield(const Asset& asset, double expiry) {
  double start = 0;
  for (const CurvePoint& point : asset.dividend_yield.points()) {
    if (start < expiry && asset.dividend_yield.Forward(start) < 0) return true;
    start = point.time;
  }
  return false;
}

}  // namespace

AmericanSweep::AmericanSweep(const OptionProblem& problem, const Coverage& coverage,
                             double tolerance)
    : right_(problem.contract.right),
      may_ruin_(right_ == Right::kPut && coverage.IsRuinWithinReach(problem)),
      tolerance_(tolerance) {
  const Asset& asset = problem.market.assets[0];
  if (HasNegativeYield(asset, problem.contract.expiry())) band_edge_limit_ = may_ruin_ ? 2 : 1;
  const double dividends = DividendsBetween(asset, 0, problem.contract.expiry());
  const double knots = KnotsBetween(problem.market, 0, problem.contract.expiry());
  // The errors of many strips add up like independent ones.
  const auto each_of = [&](double strips) {
    return std::max(kStripShare * tolerance / std::sqrt(std::max(strips, 1.0)),
                    kLeastStripTolerance);
  };
  strip_tolerance_ = each_of(dividends + knots / kKnotsPerStrip);
  usual_work_ = kUsualWork + kUsualWorkPerEvent * (dividends + knots);
}

double AmericanSweep::StepBack(std::span<const Stretch> stretches, TimeValue& value,
                               std::vector<Checkpoint>* checkpoints) {
  absl::FixedArray<double, 16> ahead(stretches.size());
  double variance = 0;
  for (size_t index = 0; index < stretches.size(); ++index) {
    const Stretch& stretch = stretches[index];
    if (stretch.rates.variance < kLeastVariance) return kInfinity;
    ahead[index] = variance;
    variance = stretch.drop.is_none() ? variance + stretch.rates.variance * stretch.years() : 0;
  }
  for (size_t index = stretches.size(); index-- > 0;) {
    const Stretch& stretch = stretches[index];
    if (checkpoints != nullptr && !stretch.drop.is_none() && index + 1 < stretches.size()) {
      checkpoints->push_back({stretch.end, value});
    }
    if (!Enter(stretches.first(index + 1), ahead[index], value) ||
        !Cross(stretch, ahead[index], value)) {
      return kInfinity;
    }
    // An error grows with the discount factor.
    if (stretch.rates.interest < 0) {
      const double growth = std::exp(-stretch.rates.interest * stretch.years());
      value.edge_error *= growth;
      value.strip_error *= growth;
    }
  }
  return kSafety * std::hypot(value.edge_error, value.strip_error);
}

// Pays the stretch's dividend, and cuts the region down to where the stretch allows it.
bool AmericanSweep::Enter(std::span<const Stretch> stretches, double variance_ahead,
                          TimeValue& value) {
  const Stretch& stretch = stretches.back();
  const auto write_strip = [&](Drop drop) {
    const auto blocks = static_cast<double>(value.sum.blocks.size());
    StepBackOverDividend(
        {right_, drop, stretch.is_exercisable, may_ruin_,
         variance_ahead + stretch.rates.variance * stretch.years(), strip_tolerance_},
        value);
    work_ += blocks * static_cast<double>(value.sum.blocks.size());
  };
  if (!stretch.drop.is_none()) {
    write_strip(stretch.drop);
    if (may_ruin_) ForgetRuinOutOfReach(stretches, strip_tolerance_, value);
  } else {
    Compact(strip_tolerance_, value);
  }

  const Interval exercisable = Exercisable(right_, stretch);
  const auto region = value.ExerciseRegion();
  absl::InlinedVector<Interval, 2> kept;
  for (const auto [low, high] : region) {
    const Interval part = {std::max(low, exercisable.low), std::min(high, exercisable.high)};
    if (part.width() > 0) kept.push_back(part);
  }
  if (kept != region) {
    // The sum must now be right where the region was.
    if (value.smoothness > 0) write_strip({});
    value.SetExerciseRegion(kept);
  }
  return std::isfinite(value.strip_error);
}

bool AmericanSweep::Cross(const Stretch& stretch, double variance_ahead, TimeValue& value) {
  const Diffusion diffusion = DiffusionOf(right_, stretch.rates);
  const Interval exercisable = Exercisable(right_, stretch);
  double longest = kInfinity;
  double growth = kGrowth;
  int failures = 0;
  for (double left = stretch.years(); left > 0;) {
    if (!MayGoOn()) return false;
    const double allowed = AllowedEdgeError();
    const bool may_search = value.edges.size() < band_edge_limit_ && exercisable.width() > 0;
    work_ += static_cast<double>(value.sum.blocks.size()) * (may_search ? kWorkOfBirth : 1) + 1;
    const RegionChanges changes = {diffusion, exercisable, band_edge_limit_,
                                   kNegligibleShare * allowed / kEdgeShare};
    // A remnant would cost a panel of its own.
    double years = changes.Update(left < 1.2 * longest ? left : longest, value);
    if (years > left - kTimeTolerance) years = left;
    if (value.edges.empty()) {
      value.Hold(diffusion, years);
      longest = kInfinity;
    } else {
      PanelStep step(value, {right_, diffusion, exercisable, years,
                             variance_ahead + diffusion.variance * (left - years), allowed});
      work_ += step.work();
      if (step.error() > allowed) {
        longest = years * step.SmoothShare();
        if (++failures > kFreeFailures) growth = kSlowGrowth;
        continue;
      }
      value = std::move(step).End();
      longest = std::max(longest, growth * years);
      growth = std::min(growth * growth, kGrowth);
    }
    left -= years;
  }
  return true;
}

bool AmericanSweep::MayGoOn() const {
  // Most sweeps are over before it is worth asking.
  return work_ < kMostWork * usual_work_ && (work_ < kUsualWork / 4 || !Interrupted());
}

double AmericanSweep::AllowedEdgeError() const {
  const double excess = std::max(work_ / usual_work_, 1.0);
  return kEdgeShare * tolerance_ * excess * excess * excess * excess;
}

double AmericanSweepSeconds(const OptionProblem& problem, double from, double to) {
  constexpr double kSecondsPerPanel = 2e-5;
  constexpr double kSecondsPerEvent = 6e-5;
  return kSecondsPerPanel +
         kSecondsPerEvent * (KnotsBetween(problem.market, from, to) +
                             DividendsBetween(problem.market.assets[0], from, to));
}

}  // namespace kerneltd
