#include "core/options/risk/implied_volatility.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/options/engines/engine_choice.h"
#include "core/options/risk/black_formula.h"
#include "core/options/risk/quote.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr double kVolatilityTolerance = 2e-9;
// Bisection alone reaches the tolerance in fewer.
constexpr int kMaxTrials = 60;
// The first trials of an American option may err by this share of the strike, which is quicker, and
// go on until the volatility is this close.
constexpr double kRoughTolerance = 1e-5;
constexpr double kRoughVolatilityTolerance = 1e-4;

// What holding on is worth, in strikes, with no volatility and with unbounded volatility.
struct ValueBounds {
  double floor = 0;
  double ceiling = 0;
  // The expected spot at the expiry, if it cannot be driven to zero.
  double forward = 0;
};

// Over the listed times. An American option's floor may lie between them.
ValueBounds BoundsOf(const OptionProblem& problem) {
  const Contract& contract = problem.contract;
  const Asset& asset = problem.market.assets[0];
  const double spot = asset.spot / contract.strike;
  ValueBounds bounds;
  // The spot less the cash dividends so far, all discounted at the rate of carry.
  double stripped = spot;
  auto dividend = asset.dividends.begin();
  const auto add = [&](double time) {
    for (; dividend != asset.dividends.end() && dividend->time <= time + kTimeTolerance;
         ++dividend) {
      const LognormalStep until = problem.market.Step(0, 0, dividend->time);
      stripped -= dividend->amount / contract.strike * std::exp(until.payout - until.interest);
    }
    const double discount = std::exp(-problem.market.rate.Accrued(0, time));
    const double retention = std::exp(-asset.Payout(0, time));
    bounds.forward = std::max(stripped, 0.0) * retention / discount;
    bounds.floor = std::max(bounds.floor, contract.sign() * (bounds.forward - 1) * discount);
    bounds.ceiling =
        std::max(bounds.ceiling, contract.right == Right::kPut ? discount : spot * retention);
  };
  if (contract.american_from) add(*contract.american_from);
  for (const double time : contract.exercise_times) {
    if (time > 0) add(time);
  }
  return bounds;
}

// A European option whose value runs between the same bounds. Its implied volatility is nearly
// proportional to the Bermudan's, so in those terms the search is nearly linear.
class EuropeanProxy {
 public:
  EuropeanProxy(const ValueBounds& bounds, double expiry)
      : bounds_(bounds),
        root_expiry_(std::sqrt(expiry)),
        distance_(bounds.floor > 0 ? -std::log1p(-bounds.floor / bounds.ceiling)
                                   : std::abs(std::log(std::max(bounds.forward, 0.01)))) {}

  double VolatilityOf(double value) const {
    return BlackDeviation((value - bounds_.floor) / (bounds_.ceiling - bounds_.floor), distance_) /
           root_expiry_;
  }

 private:
  ValueBounds bounds_;
  double root_expiry_;
  // From the strike to the forward, in log price.
  double distance_;
};

struct Trial {
  double volatility;
  // How far the proxy's volatility is above the quote's.
  double excess;
};

// Where the polynomial through the last three trials, or fewer, puts the root.
double Interpolate(std::span<const Trial> trials, double wanted) {
  trials = trials.last(std::min<size_t>(trials.size(), 3));
  if (trials.size() == 1) return trials[0].volatility * wanted / (wanted + trials[0].excess);
  double root = 0;
  for (const Trial& trial : trials) {
    double term = trial.volatility;
    for (const Trial& other : trials) {
      if (&other != &trial) term *= other.excess / (other.excess - trial.excess);
    }
    root += term;
  }
  return root;
}

// Within the pricer's error of a bound, a whole range of volatilities fits.
absl::Status BrokenBound(const OptionProblem& problem, double price, absl::string_view side,
                         double bound, absl::string_view meaning) {
  return WithReason(absl::OutOfRangeError(absl::StrFormat(
                        "market_price is %.10g, but a single volatility gives it only if it is %s "
                        "%.10g, %s, by more than the pricer's error of %.1g",
                        price, side, bound, meaning, DefaultTolerance(problem))),
                    side == "above" ? "price_too_low" : "price_too_high");
}

absl::StatusOr<double> HoldingValue(OptionProblem& problem, double volatility,
                                    std::optional<double> tolerance) {
  problem.market.assets[0].variance = ForwardCurve::FlatVolatility(volatility);
  KTD_ASSIGN_OR_RETURN(const Quote quote, QuoteOnce(problem, {}, tolerance));
  return quote.continuation;
}

// A put on a spot that its dividends could use up first loses value with volatility, then regains
// it. So a price below `floor`, the value at zero volatility, can still have one volatility.
absl::StatusOr<double> VolatilityBelowFloor(OptionProblem& problem, double price, double floor,
                                            std::optional<double> tolerance) {
  // Dividends only add to a put, and without them it is far quicker to price.
  OptionProblem plain = problem;
  plain.market.assets[0].dividends.clear();
  KTD_ASSIGN_OR_RETURN(double at_most, HoldingValue(plain, kMaxVolatility, tolerance));
  if (at_most < price) {
    KTD_ASSIGN_OR_RETURN(at_most, HoldingValue(problem, kMaxVolatility, tolerance));
  }
  if (at_most >= price) {
    return WithReason(
        absl::OutOfRangeError(absl::StrFormat(
            "market_price is %.10g, but no volatility gives it, or two do: it is below "
            "%.10g, the value at zero volatility",
            price, floor)),
        "price_too_low");
  }
  Interval bracket = {0, kMaxVolatility};
  while (bracket.width() > kVolatilityTolerance) {
    const double middle = std::midpoint(bracket.low, bracket.high);
    KTD_ASSIGN_OR_RETURN(const double value, HoldingValue(problem, middle, tolerance));
    (value > price ? bracket.low : bracket.high) = middle;
  }
  return bracket.low;
}

// Inverse interpolation in the proxy's terms, within a bracket.
class Search {
 public:
  Search(OptionProblem& problem, double price, const ValueBounds& bounds)
      : problem_(problem),
        price_(price),
        proxy_(bounds, problem.contract.expiry()),
        wanted_(proxy_.VolatilityOf(price / problem.contract.strike)),
        volatility_(std::min(wanted_, kMaxVolatility)) {}

  // Goes on until the volatility is within `precision`, or the price well within the pricer's
  // error. The trials of an earlier run, at a looser tolerance, still give the slope.
  absl::Status Run(std::optional<double> tolerance, double precision) {
    const double close_enough = tolerance.value_or(DefaultTolerance(problem_)) / 100;
    Interval bracket = {0, kInfinity};
    for (int count = 0; count < kMaxTrials; ++count) {
      KTD_ASSIGN_OR_RETURN(const double value, HoldingValue(problem_, volatility_, tolerance));
      if (value == price_) break;
      if (volatility_ == kMaxVolatility && value < price_) {
        return BrokenBound(problem_, price_, "below", value, "the value at a volatility of 500%");
      }
      (value < price_ ? bracket.low : bracket.high) = volatility_;
      const double excess = proxy_.VolatilityOf(value / problem_.contract.strike) - wanted_;
      // They put the root here, so this is their bias.
      for (size_t earlier = 0; count == 0 && earlier < trials_.size(); ++earlier) {
        trials_[earlier].excess += excess;
      }
      trials_.push_back({volatility_, excess});
      const double tried = volatility_;
      const double share_left = Step(bracket, precision);
      if (share_left * std::abs(value - price_) > close_enough) continue;
      // A bisection would only lead away.
      if (share_left == 1) volatility_ = tried;
      break;
    }
    return absl::OkStatus();
  }

  double volatility() const { return volatility_; }

 private:
  // Moves to the next trial, and returns about the share of the last one's error that is left, or
  // zero if that is within `precision`.
  double Step(Interval bracket, double precision) {
    double next = Interpolate(trials_, wanted_);
    const bool is_interpolated = bracket.Contains(next) && next < 4 * volatility_;
    if (!is_interpolated)
      next = std::min(std::midpoint(bracket.low, bracket.high), 2 * volatility_);
    const double move = std::abs(next - volatility_);
    volatility_ = std::min(next, kMaxVolatility);
    // The moves shrink faster than geometrically, so this overstates what is left.
    const double share = is_interpolated && move < last_move_ ? move / last_move_ : 1;
    last_move_ = is_interpolated ? move : 0;
    return share * move < precision ? 0 : share;
  }

  OptionProblem& problem_;
  const double price_;
  const EuropeanProxy proxy_;
  const double wanted_;
  double volatility_;
  double last_move_ = 0;
  std::vector<Trial> trials_;
};

}  // namespace

absl::StatusOr<double> ImpliedVolatility(OptionProblem problem, double price,
                                         std::optional<double> tolerance) {
  const Contract& contract = problem.contract;
  const double strike = contract.strike;

  problem.market.assets[0].SetDynamics({});
  ValueBounds bounds = BoundsOf(problem);
  if (contract.american_from) {
    KTD_ASSIGN_OR_RETURN(const double still, HoldingValue(problem, 0, tolerance));
    bounds.floor = std::max(bounds.floor, still / strike);
  }
  const double margin = DefaultTolerance(problem);
  const double intrinsic = contract.Payoff(problem.market.assets[0].spot);
  if (contract.expiry() == 0) {
    return WithReason(
        absl::OutOfRangeError(absl::StrFormat("market_price is %.10g, but the option expires now "
                                              "and is worth %.10g at any volatility",
                                              price, intrinsic)),
        "expires_now");
  }
  if (Locate(contract, 0)->exercisable && price <= intrinsic + margin) {
    return BrokenBound(problem, price, "above", intrinsic, "the intrinsic value");
  }
  if (price < bounds.floor * strike - margin && contract.right == Right::kPut &&
      !problem.market.assets[0].dividends.empty()) {
    return VolatilityBelowFloor(problem, price, bounds.floor * strike, tolerance);
  }
  if (price <= bounds.floor * strike + margin) {
    return BrokenBound(problem, price, "above", bounds.floor * strike,
                       "the value at zero volatility");
  }
  if (price >= bounds.ceiling * strike - margin) {
    return BrokenBound(problem, price, "below", bounds.ceiling * strike,
                       "the most at any volatility");
  }

  Search search(problem, price, bounds);
  if (contract.american_from && tolerance.value_or(0) < kRoughTolerance * strike) {
    KTD_RETURN_IF_ERROR(search.Run(kRoughTolerance * strike, kRoughVolatilityTolerance));
  }
  KTD_RETURN_IF_ERROR(search.Run(tolerance, kVolatilityTolerance));
  return search.volatility();
}

}  // namespace kerneltd
