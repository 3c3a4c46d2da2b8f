#include "core/options/engines/american/american_sweep.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>

#include "core/options/engines/american/dips.h"
#include "core/options/engines/american/dividend_step.h"
#include "core/options/engines/american/ruin.h"
#include "core/support/interruption.h"

double Tune(const char* name, double value);
int g_rounds, g_trace, g_panels, g_rejects;
namespace kerneltd {
namespace {

// Shares of the tolerance: for the edges, for all the strips together, and for a part of the region
// that is begun late or ended early.
const double kEdgeShare = Tune("EDGE", 0.6);
const double kStripShare = Tune("STRIP", 0.1);
constexpr double kNeglectShare = 0.03;

// About 3 ms, and 0.1 ms more for each dividend. Past that the allowed error grows, and at
// kMostWork times as much the sweep gives up.
const double kUsualWork = Tune("WORK", 4e5);
constexpr double kUsualWorkPerDividend = 1.5e4;
constexpr double kMostWork = 3;
// With less yearly variance, an edge is lost in the rounding of the drift.
constexpr double kLeastVariance = 1e-12;
// A panel is up to this many times as long as the one before it, if that had to be shortened.
const double kGrowth = Tune("GROW", 64);
// A panel covers this share of the time until two edges are expected to meet.
constexpr double kShareOfLife = 0.8;

Diffusion DiffusionOf(Right right, const LognormalStep& rates) {
  return right == Right::kPut ? Diffusion{rates.interest, rates.payout, rates.variance}
                              : Diffusion{rates.payout, rates.interest, rates.variance};
}

// The log prices below the strike at which the carry is positive. Its width may be negative.
Interval PositiveCarry(const Diffusion& diffusion) {
  const auto [rate, yield, variance] = diffusion;
  if (rate > 0) return {-kInfinity, yield > rate ? std::log(rate / yield) : 0};
  if (yield < rate) return {rate == 0 ? -kInfinity : std::log(rate / yield), 0};
  return {0, -1};
}

void Hold(const Diffusion& diffusion, double years, TimeValue& value) {
  const PriceLine line = HeldLine(value.sum.line, diffusion, years);
  value.sum.Age(diffusion, years);
  value.sum.line = line;
  value.bend -= diffusion.drift() * years;
  value.smoothness += diffusion.variance * years;
}

// Where the last strip was straight an edge runs quickly, and it slows where the strip bends. How
// soon, within `years`, a lone edge gets there.
double YearsToBend(const Diffusion& diffusion, double years, const TimeValue& value) {
  static const double kBendDeviations = Tune("BEND", 2), kSoon = Tune("SOON", 2e-3);
  if (value.edges.size() != 1 || value.sum.line.slope < 1e-11) return kInfinity;
  const auto place = [&](double time) {
    return value.bend - diffusion.drift() * time - kBendDeviations * std::sqrt(value.smoothness + diffusion.variance * time);
  };
  if (value.edges[0].log_price > place(0) - 0.3 * std::sqrt(value.smoothness) - 0.02) return kInfinity;
  const auto held = [&](double time) {
    GapBlock::Column points, values;
    points.fill(place(time));
    HeldTimeValues(value.sum, diffusion, time, points, values);
    return values[0];
  };
  const double soon = kSoon * years;
  const double early = held(soon);
  if (early <= 0) return kInfinity;
  const double late = held(years);
  if (late >= 0) return kInfinity;
  std::uintmax_t most_steps = 20;
  return boost::math::tools::toms748_solve(held, soon, years, early, late, boost::math::tools::eps_tolerance<double>(16), most_steps).second;
}

}  // namespace

AmericanSweep::AmericanSweep(const OptionProblem& problem, const Coverage& coverage, double tolerance)
    : right_(problem.contract.right),
      may_ruin_(right_ == Right::kPut && coverage.IsRuinWithinReach(problem)),
      tolerance_(tolerance) {
  const Asset& asset = problem.market.assets[0];
  const double expiry = problem.contract.expiry();
  double start = 0;
  for (const CurvePoint& point : asset.dividend_yield.points()) {
    may_dip_ |= start < expiry && asset.dividend_yield.Forward(start) < 0;
    start = point.time;
  }
  const auto count = [&](const std::vector<Dividend>& dividends) {
    return std::ranges::upper_bound(dividends, expiry + kTimeTolerance, {}, &Dividend::time) - dividends.begin();
  };
  const auto dividends = static_cast<double>(count(asset.dividends) + count(asset.proportional_dividends));
  strip_tolerance_ = std::max(kStripShare * tolerance / std::sqrt(std::max(dividends, 1.0)), 2e-11);
  usual_work_ = kUsualWork + kUsualWorkPerDividend * dividends;
}

bool AmericanSweep::StepBack(std::span<const Stretch> stretches, TimeValue& value) {
  // From the start of each stretch back to the dividend before it, or to the start of them all.
  absl::FixedArray<double> ahead(stretches.size());
  for (size_t index = 0; index < stretches.size(); ++index) {
    if (stretches[index].rates.variance < kLeastVariance) return false;
    const bool is_first = index == 0 || !stretches[index - 1].drop.is_none();
    ahead[index] = is_first ? 0 : ahead[index - 1] + stretches[index - 1].rates.variance * stretches[index - 1].years();
  }
  for (size_t index = stretches.size(); index-- > 0;) {
    if (!CrossStretch(stretches.first(index + 1), ahead[index], value)) return false;
  }
  return std::isfinite(value.error());
}

bool AmericanSweep::CrossStretch(std::span<const Stretch> stretches, double variance_ahead, TimeValue& value) {
  const Stretch& stretch = stretches.back();
  PanelGoal goal = {.right = right_, .diffusion = DiffusionOf(right_, stretch.rates)};
  goal.exercisable = stretch.is_exercisable ? PositiveCarry(goal.diffusion) : Interval{0, -1};
  const auto write_strip = [&](Drop drop) {
    const auto blocks = static_cast<double>(value.sum.blocks.size());
    StepBackOverDividend({right_, drop, stretch.is_exercisable, may_ruin_,
                          variance_ahead + stretch.rates.variance * stretch.years(), strip_tolerance_},
                         value);
    work_ += blocks * static_cast<double>(value.sum.blocks.size());
    if (g_trace) printf(" strip %zu err %.2g bend %.4f\n", value.sum.blocks.size() * 8, value.strip_error, value.bend);
  };
  if (g_trace) printf("stretch %.4f %.4f r %.4f q %.4f vol %.4f drop %.4f %.4f\n", stretch.start, stretch.end, goal.diffusion.rate, goal.diffusion.yield, sqrt(goal.diffusion.variance), stretch.drop.cash, stretch.drop.kept);
  if (!stretch.drop.is_none()) write_strip(stretch.drop);
  if (!stretch.drop.is_none() && may_ruin_) ForgetRuinOutOfReach(stretches, strip_tolerance_, value);

  const auto region = value.ExerciseRegion();
  absl::InlinedVector<Interval, 2> kept;
  for (const auto [low, high] : region) {
    const Interval part = {std::max(low, goal.exercisable.low), std::min(high, goal.exercisable.high)};
    if (goal.exercisable.width() > 0 && part.width() > 0) kept.push_back(part);
  }
  if (kept != region) {
    if (value.smoothness > 0) write_strip({});
    value.SetExerciseRegion(kept);
  }

  double longest = kInfinity;
  for (double left = stretch.years(); left > 0;) {
    if (work_ > kMostWork * usual_work_ || (work_ > usual_work_ / 4 && Interrupted())) return false;
    goal.years = UpdateRegion(goal, value.edges.empty() || left < 1.2 * longest ? left : longest, value);
    if (goal.years > left - kTimeTolerance) goal.years = left;
    if (value.edges.empty()) {
      Hold(goal.diffusion, goal.years, value);
      left -= goal.years;
      longest = kInfinity;
      work_ += 100;
      continue;
    }
    goal.variance_ahead = variance_ahead + goal.diffusion.variance * (left - goal.years);
    goal.tolerance = AllowedError();
    PanelStep step(value, goal);
    work_ += step.work();
    ++g_panels;
    if (step.error() > goal.tolerance) {
      ++g_rejects;
      longest = goal.years * step.SmoothShare();
      continue;
    }
    value = std::move(step).End();
    left -= goal.years;
    longest = std::max(longest, kGrowth * goal.years);
  }
  // An error grows with the discount factor.
  const double growth = std::exp(-stretch.rates.interest * stretch.years());
  if (growth > 1) {
    value.edge_error *= growth;
    value.strip_error *= growth;
  }
  return true;
}

double AmericanSweep::AllowedError() const {
  const double excess = std::max(work_ / usual_work_, 1.0);
  return kEdgeShare * tolerance_ * excess * excess * excess * excess;
}

double AmericanSweep::UpdateRegion(const PanelGoal& goal, double years, TimeValue& value) {
  if (goal.exercisable.width() <= 0) return years;
  years = std::min(years, UpdateClosings(goal.diffusion, value));
  if (goal.exercisable.low == -kInfinity) years = std::min(years, UpdateZero(goal.diffusion, value));
  years = std::min(years, UpdateBand(goal, years, value));
  return std::min(years, YearsToBend(goal.diffusion, years, value));
}

// Near a price of zero the time value is its line, which the carry wears down.
double AmericanSweep::UpdateZero(const Diffusion& diffusion, TimeValue& value) const {
  if (value.is_exercised_at_zero) return kInfinity;
  constexpr double kRounding = 1e-11;
  const auto [constant, slope] = value.sum.line;
  double years = kInfinity;
  if (diffusion.rate > 0) {
    // A band's lower edge is followed only while it is still above zero.
    const double least = value.edges.empty() ? 0 : kNeglectShare * tolerance_;
    years = constant > 2 * least + kRounding ? std::log1p(constant - least) / diffusion.rate : 0;
  } else if (constant <= kRounding && slope < 1) {
    years = slope > kRounding ? std::log1p(-slope) / diffusion.yield : 0;
  }
  if (years > kTimeTolerance) return years;
  value.is_exercised_at_zero = true;
  if (value.edges.empty() || slope > kRounding) {
    value.edges.insert(value.edges.begin(), {-kInfinity});
  } else {
    // A band has spread down to zero.
    value.edges.erase(value.edges.begin());
  }
  return kInfinity;
}

// A band closes, or two parts of the region join, when two edges meet.
double AmericanSweep::UpdateClosings(const Diffusion& diffusion, TimeValue& value) const {
  double years = kInfinity;
  for (size_t upper = value.edges.size(); upper-- > 1;) {
    const Edge& low = value.edges[upper - 1];
    const Edge& high = value.edges[upper];
    if (low.panel_years == 0 || high.panel_years == 0) continue;
    const double width = high.log_price - low.log_price;
    const double closing = (low.slope - high.slope) / (2 * high.panel_years);
    if (width > 0 && closing <= 0) continue;
    const double life = width > 0 ? width / closing : 0;
    const double carry = std::abs(diffusion.Carry(std::exp(high.log_price)));
    const double neglected = carry * std::min(life, width * std::sqrt(life / diffusion.variance));
    if (neglected < kNeglectShare * AllowedError()) {
      value.edges.erase(&low, &high + 1);
      value.edge_error = std::max(value.edge_error, neglected);
      return kInfinity;
    }
    years = std::min(years, kShareOfLife * life);
  }
  return years;
}

double AmericanSweep::UpdateBand(const PanelGoal& goal, double years, TimeValue& value) {
  // A convex value has one region. Ruin is what keeps it from being convex.
  if (!may_dip_ || value.edges.size() > (may_ruin_ ? 1 : 0)) return kInfinity;
  Interval range = goal.exercisable;
  if (!value.edges.empty()) range.low = std::max(range.low, value.edges[0].log_price);
  if (range.width() <= 0) return kInfinity;
  const double depth = kNeglectShare * AllowedError();
  const double birth = YearsToDip(value.sum, goal.diffusion, years, range, depth);
  work_ += 30.0 * kGapBlock * static_cast<double>(value.sum.blocks.size());
  if (birth > 0) return std::max(birth, kTimeTolerance);
  const Dip dip = *FindDip(value.sum, goal.diffusion, 0, range);
  value.edges.insert(value.edges.end(), 2, {dip.log_price});
  value.edge_error = std::max(value.edge_error, -dip.time_value);
  return kInfinity;
}

}  // namespace kerneltd
