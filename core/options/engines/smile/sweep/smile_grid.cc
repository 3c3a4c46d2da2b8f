#include "core/options/engines/smile/sweep/smile_grid.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/kernels/spectral/crowded_modes.h"
#include "core/options/engines/smile/sweep/smile_schedule.h"
#include "core/options/smile_moments.h"

// The unnamed factors here were tuned on random markets, for the least error at a given size. They
// only decide how soon refinement meets a tolerance.

namespace kerneltd {
namespace {

// In log price, for each digit wanted. Wider tails would only starve the middle of nodes. It grows
// with the resolution so that the gap between two sweeps shows what they leave out.
constexpr double kLongestReachPerDigit = 8;
// With more, the log price may leave any window, and all sweeps err alike.
constexpr double kMostTotalVariance = 25;
// A call's value grows with the spot, and past this log price its rounding would show.
constexpr double kHighestCallNode = 16;

double Square(double value) { return value * value; }

// The variance that Heston's heads for within a few times the option's life.
double Destination(const Heston& heston, double variance, double years) {
  return std::lerp(heston.long_run_variance, variance,
                   std::exp(-4 * heston.mean_reversion * years));
}

// E[v]^2 / E[v^2] at the expiry: 1 for a steady variance, and near 0 for one that is mostly nil.
double Steadiness(const Heston& heston, double variance, double years) {
  const double kept = std::exp(-heston.mean_reversion * years);
  const double fresh = heston.long_run_variance * (1 - kept);
  const double spread = Square(heston.volatility_of_variance) * MemoryYears(heston, years) *
                        (variance * kept + 0.5 * fresh);
  return spread == 0 ? 1 : 1 / (1 + spread / Square(variance * kept + fresh));
}

// Chernoff's bound on how far the log price moves up, for a side of 1, or down, for -1, in all but
// a tail in which an option is worth 10^-digits.
double Reach(const OptionProblem& problem, const SmileFocus& focus, double side, double move,
             double digits) {
  const Asset& asset = problem.market.assets[0];
  const double years = problem.contract.expiry() - focus.time;
  const LognormalStep step = problem.market.Step(0, focus.time, problem.contract.expiry());
  Heston heston = asset.heston.value_or(Heston{});
  heston.variance =
      std::max(focus.variances.high, Destination(heston, focus.variances.high, years));
  const double longest = kLongestReachPerDigit * digits;
  double least = longest;
  for (double rate = 6 / move; rate > 0.1; rate *= 0.75) {  // NOLINT(cert-flp30-c)
    const double power = side > 0 ? 1 + rate : -rate;
    if (asset.heston && !HasMoment(heston, power, years)) continue;
    double log_moment = 0.5 * step.variance * power * (power - 1) +
                        std::max(0.0, power * (step.interest - step.payout));
    if (asset.jumps) log_moment += years * LogMomentRate(*asset.jumps, power).real();
    if (asset.heston) log_moment += LogMoment(heston, power, years).real();
    const double reach = (log_moment + digits * std::numbers::ln10 - std::log1p(rate) - 2) / rate;
    if (reach < least) {
      least = reach;
    } else if (least < longest) {
      break;
    }
  }
  return std::max(least, move);
}

// The log price, deep in the money, at which exercise starts or stops paying: where the interest on
// the strike equals the yield on the spot. If that moves with time, it may be at any spot that
// those of the focus can reach.
std::optional<double> FarthestTurn(const OptionProblem& problem, const SmileFocus& focus,
                                   double move, double digits) {
  const Asset& asset = problem.market.assets[0];
  const LognormalStep step = problem.market.Step(0, focus.time, problem.contract.expiry());
  if (step.payout == 0 || !MayExerciseEarly(problem, focus.time)) return std::nullopt;
  const bool is_put = problem.contract.right == Right::kPut;
  const double cash = CashToCome(problem, focus.time);
  const auto is_ahead = [&](const auto& point) {
    return point.time > focus.time + kTimeTolerance &&
           point.time < problem.contract.expiry() - kTimeTolerance;
  };
  const auto bends = [&](const ForwardCurve& curve) {
    return std::ranges::any_of(curve.points(), [&](const CurvePoint& point) {
      return is_ahead(point) && curve.Forward(point.time) != curve.Forward(focus.time);
    });
  };
  const bool moves = (is_put && cash > 0) ||
                     std::ranges::any_of(asset.proportional_dividends, is_ahead) ||
                     bends(asset.dividend_yield) || bends(problem.market.rate);
  const auto deepest = [&] {
    // Early exercise is worth about a hundredth of the strike.
    const double reach = Reach(problem, focus, problem.contract.sign(), move, digits - 2);
    return is_put ? std::max(focus.spots.low * std::exp(-reach) - cash, 0.0)
                  : focus.spots.high * std::exp(reach);
  };
  const double spot = moves ? deepest() : step.interest / step.payout;
  if ((!moves && spot <= 0) || is_put != (spot < 1)) return std::nullopt;
  return std::clamp(std::log(spot), -kFarthestTurn, kFarthestTurn);
}

Interval WindowOf(const OptionProblem& problem, const SmileFocus& focus, double move,
                  double digits) {
  const double rise = Reach(problem, focus, 1, move, digits);
  const double fall = Reach(problem, focus, -1, move, digits);
  const double cash = CashToCome(problem, focus.time);
  Interval window = {-rise, fall + std::log1p(cash)};
  // The value also bends, by up to their sum, where the dividends could use up the spot. The window
  // takes in all of that bend or none, since an end that is not a line would show at the other end.
  if (cash > 0) {
    const double fewer_digits = std::max(digits + std::log10(cash), 2.0);
    const double lowest =
        focus.spots.low * std::exp(-Reach(problem, focus, -1, move, fewer_digits));
    if (std::min(lowest, 0.5 * std::exp(window.low)) < cash) {
      const auto count = static_cast<double>(problem.market.assets[0].dividends.size());
      window.low = std::min(
          window.low, std::log(cash / count) - Reach(problem, focus, 1, move, fewer_digits) - move);
    }
  }
  if (const std::optional<double> turn = FarthestTurn(problem, focus, move, digits))
    window = Hull(window, {*turn - rise, *turn + fall});
  if (problem.contract.right == Right::kCall && window.high > kHighestCallNode) {
    window = {kHighestCallNode - window.width(), kHighestCallNode};
  }
  return window;
}

VarianceLayout LayVariances(const Heston& heston, Interval variances, double years,
                            SmileResolution resolution) {
  const double anchor = std::midpoint(variances.low, variances.high);
  const double destination = Destination(heston, anchor, years);
  const Interval likely = Hull(variances, {destination, destination});
  // The root of the variance has a constant volatility. Even a sure variance needs some range.
  const double wander = std::max(0.68 * heston.volatility_of_variance *
                                     std::sqrt(resolution.digits * MemoryYears(heston, years)),
                                 0.2 * std::sqrt(likely.high) + 1e-4);
  VarianceLayout layout = {
      .nodes = resolution.variance_nodes,
      .range = {Square(std::max(0.0, std::sqrt(likely.low) - wander)),
                Square(std::sqrt(likely.high) + wander)},
      .offset = 0.5 * std::max({likely.low + destination, 0.5 * likely.high, 1e-6}),
      .anchor = anchor};
  const auto place = [&](double variance) {
    const double base = layout.range.low + layout.offset;
    return std::log((variance + layout.offset) / base) /
           std::log((layout.range.high + layout.offset) / base);
  };
  // The weight thins the nodes in each tail. Large exponents on many nodes are unstable, above all
  // with a correlation near -1.
  const double thinning =
      std::pow(std::min(1.0, 16.0 / static_cast<double>(resolution.variance_nodes)), 3);
  layout.low_exponent = 24 * thinning * Square(place(likely.low));
  layout.high_exponent = 11 * thinning * Square(1 - place(likely.high));
  if (layout.range.low == 0 && heston.volatility_of_variance > 0) {
    // At zero it follows the variance's own density.
    const double feller_ratio = 2 * heston.mean_reversion * heston.long_run_variance /
                                Square(heston.volatility_of_variance);
    layout.low_exponent = std::clamp(feller_ratio - 1, -0.9999, 3.5 + layout.low_exponent);
  }
  return layout;
}

}  // namespace

double CashToCome(const OptionProblem& problem, double time) {
  double cash = 0;
  for (const Dividend& dividend : problem.market.assets[0].dividends) {
    if (dividend.time > problem.contract.expiry() + kTimeTolerance) break;
    if (dividend.time > time + kTimeTolerance) cash += dividend.amount;
  }
  return cash / problem.contract.strike;
}

double TypicalMove(const OptionProblem& problem, const SmileFocus& focus) {
  const Asset& asset = problem.market.assets[0];
  const double years = problem.contract.expiry() - focus.time;
  const LognormalStep step = problem.market.Step(0, focus.time, problem.contract.expiry());
  double variance = step.variance;
  double drift = step.interest - step.payout;
  if (asset.heston) {
    const double start = std::midpoint(focus.variances.low, focus.variances.high);
    variance += years * std::midpoint(start, Destination(*asset.heston, start, years));
  }
  if (asset.jumps) drift -= years * asset.jumps->intensity * asset.jumps->log_mean;
  // With little variance, it is the drift that carries the payoff's kink over the nodes.
  return std::max({std::sqrt(variance), 0.25 * std::abs(drift), 1e-6});
}

// The measure is twice the expected fall in the log of spot over forward, which is the total
// variance where there are no jumps.
absl::Status CheckTotalVariance(const OptionProblem& problem, const SmileFocus& focus) {
  const Asset& asset = problem.market.assets[0];
  const double years = problem.contract.expiry() - focus.time;
  double total = asset.variance.Accrued(focus.time, problem.contract.expiry());
  if (const auto& heston = asset.heston) {
    total += heston->long_run_variance * years +
             (focus.variances.low - heston->long_run_variance) * MemoryYears(*heston, years);
  }
  if (const auto& jumps = asset.jumps) {
    total += 2 * years * jumps->intensity *
             (std::expm1(jumps->log_mean + 0.5 * Square(jumps->log_deviation)) - jumps->log_mean);
  }
  if (total <= kMostTotalVariance) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the expected total variance to the expiry is ", total,
                   ", but with heston or jumps it must be at most ", kMostTotalVariance,
                   ", which is a volatility of 100% for 25 years"));
}

SmileGrid LayGrid(const OptionProblem& problem, const SmileFocus& focus,
                  SmileResolution resolution) {
  const std::optional<Heston>& heston = problem.market.assets[0].heston;
  const double years = problem.contract.expiry() - focus.time;
  const double move = TypicalMove(problem, focus);
  SmileGrid grid = {.prices = {.nodes = resolution.price_nodes,
                               .window = WindowOf(problem, focus, move, resolution.digits)},
                    .start = focus.time,
                    .tick = TickOf(problem, focus.time, resolution)};
  double steadiness = 1;
  if (heston) {
    grid.variances = LayVariances(*heston, focus.variances, years, resolution);
    steadiness = Steadiness(*heston, grid.variances.anchor, years);
  }
  // Spots that the dividends could soon use up need nodes far below the strike too.
  const double cash = CashToCome(problem, focus.time);
  if (focus.spots.low < 2 * cash) return grid;

  // The value bends most at the exercise boundary, which is this far in the money. Before a
  // dividend a call's is near the strike.
  const LognormalStep step = problem.market.Step(0, focus.time, problem.contract.expiry());
  const double depth = !MayExerciseEarly(problem, focus.time)
                           ? 0
                           : problem.contract.sign() * move /
                                 (1 + std::abs(step.interest - step.payout) / (2 * move));
  const double share = cash > 0 && problem.contract.right == Right::kCall ? 0.5 : 1;
  // A strong correlation moves the payoff's own kink with the variance, for as long as that is
  // remembered.
  const double lean = heston
                          ? heston->correlation * std::abs(heston->correlation) * (1 - steadiness) *
                                move * std::sqrt(MemoryYears(*heston, years) / years)
                          : 0;
  grid.prices.centre = std::clamp(
      focus.far_boundary + 0.7 * share * share * depth * std::pow(steadiness, 0.4) + 0.35 * lean,
      grid.prices.window.low, grid.prices.window.high);
  grid.variances.shear = 0.5 * (share * depth * std::pow(steadiness, 0.3) + lean);
  // Nodes that crowd at a far boundary must leave some for the strike.
  const double width = std::max(move, 2 * std::sqrt(move * std::abs(focus.far_boundary)));
  const double squeeze =
      1.1 * std::pow(steadiness, 0.2) * std::cbrt(Square(width / grid.prices.window.width()));
  grid.prices.crowding =
      static_cast<int>(std::clamp<double>(std::round(-2 * std::log2(squeeze)), 0, kMostCrowding));
  return grid;
}

}  // namespace kerneltd
