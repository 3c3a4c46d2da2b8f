#include "core/options/calibration/smile_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/options/calibration/european_smile.h"
#include "core/options/calibration/least_squares.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

// The search runs on European options, which have a closed form. Early exercise and cash dividends
// move an implied volatility only a little, and by nearly the same for nearby parameters. So
// between searches sweeps measure that move for each quote, and the next search allows for it:
// defect correction.

namespace kerneltd {
namespace {

// In strikes. A sweep's error is usually far below its tolerance.
constexpr double kSweepTolerance = 1e-4;
constexpr double kInversionTolerance = 1e-6;
// The corrections have settled when they move by less, as a weighted root mean square of
// volatilities.
constexpr double kSettled = 1e-4;
constexpr int kMostCorrections = 8;
// A quote counts for half where its vega is this share of the strike times the root of its life,
// which is about a tenth of the vega at the money.
constexpr double kHalfWeightVega = 0.04;
// The pull towards the start, which only decides what the quotes leave open, as one expiry does.
constexpr double kRidge = 1e-5;
// It grows by this share of the misfit, so that a slightly better fit to noise does not draw the
// parameters to their bounds. Quotes that the model can match feel none of it.
constexpr double kRidgePerMisfit = 0.025;
// Corrections cannot make up for a minimum that is this many times worse than another.
constexpr double kHopelessMisfit = 1.5;
// Searches whose misfits are within this share found one minimum, which is corrected once.
constexpr double kSameMisfit = 0.01;

struct Target {
  const OptionProblem* problem = nullptr;
  double years = 0;
  // Of the European option that stands in for it.
  double log_strike = 0;
  double volatility = 0;
  double weight = 0;
  // The model's volatility for the quote itself, less that for the stand-in.
  double correction = 0;
};

double Norm(std::span<const double> values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

double LogStrikeOverForward(const OptionProblem& problem) {
  const Asset& asset = problem.market.assets[0];
  const auto growth = [&](double time) {
    const LognormalStep step = problem.market.Step(0, 0, time);
    return std::exp(step.interest - step.payout);
  };
  double spot = asset.spot;
  for (const auto& [time, amount] : asset.dividends) {
    if (time <= problem.contract.expiry() + kTimeTolerance) spot -= amount / growth(time);
  }
  return std::log(problem.contract.strike /
                  (std::max(spot, 0.01 * asset.spot) * growth(problem.contract.expiry())));
}

// It has no weight if the quote has no implied volatility.
Target TargetOf(const MarketQuote& quote) {
  const Contract& contract = quote.problem.contract;
  const double tolerance = kInversionTolerance * contract.strike;
  const absl::StatusOr<double> volatility =
      quote.price ? ImpliedVolatility(quote.problem, *quote.price, tolerance)
                  : std::sqrt(quote.problem.market.assets[0].variance.Forward(0));
  if (!volatility.ok() || contract.expiry() <= kTimeTolerance) return {};
  OptionProblem flat = quote.problem;
  flat.market.assets[0].SetDynamics({.variance = ForwardCurve::FlatVolatility(*volatility)});
  const double vega = QuoteOnce(flat, {.vega = true}, tolerance).value_or(Quote{}).vega;
  return {.problem = &quote.problem,
          .years = contract.expiry(),
          .log_strike = LogStrikeOverForward(quote.problem),
          .volatility = *volatility,
          .weight = vega / (std::abs(vega) +
                            kHalfWeightVega * contract.strike * std::sqrt(contract.expiry()))};
}

// The targets are in order of expiry.
void StandInVolatilities(const Asset& dynamics, std::span<const Target> targets,
                         std::span<double> volatilities) {
  std::vector<double> log_strikes;
  for (size_t first = 0; first < targets.size() && !Interrupted(); first += log_strikes.size()) {
    log_strikes.clear();
    for (size_t i = first; i < targets.size() && targets[i].years == targets[first].years; ++i) {
      log_strikes.push_back(targets[i].log_strike);
    }
    EuropeanSmile(dynamics, targets[first].years, log_strikes,
                  volatilities.subspan(first, log_strikes.size()));
  }
}

// Writes a residual for each target, and then one for each coordinate's distance from the anchor.
void WriteResiduals(SmileModel model, std::span<const Target> targets,
                    std::span<const double> anchor, std::span<const double> point,
                    std::span<double> residuals) {
  StandInVolatilities(DynamicsAt(model, point), targets, residuals);
  for (size_t i = 0; i < targets.size(); ++i) {
    residuals[i] =
        targets[i].weight * (residuals[i] + targets[i].correction - targets[i].volatility);
  }
  const double ridge = std::hypot(kRidge, kRidgePerMisfit * Norm(residuals.first(targets.size())));
  for (size_t i = 0; i < point.size(); ++i)
    residuals[targets.size() + i] = ridge * (point[i] - anchor[i]);
}

LeastSquares Search(SmileModel model, std::span<const Target> targets,
                    std::span<const double> anchor, std::span<const double> start) {
  const auto write = [&](std::span<const double> point, std::span<double> residuals) {
    WriteResiduals(model, targets, anchor, point, residuals);
  };
  return MinimiseSquares(write, targets.size() + start.size(), start);
}

// Nothing if the stand-in is the option itself, or the model's price has no volatility.
std::optional<double> SweptVolatility(const Asset& dynamics, OptionProblem problem) {
  const Contract& contract = problem.contract;
  Asset& asset = problem.market.assets[0];
  if (!contract.american_from && contract.exercise_times.size() == 1 && asset.dividends.empty())
    return {};
  asset.SetDynamics(dynamics);
  const absl::StatusOr<Quote> quote = QuoteOnce(problem, {}, kSweepTolerance * contract.strike);
  if (!quote.ok()) return {};
  const absl::StatusOr<double> volatility =
      ImpliedVolatility(problem, quote->price, kInversionTolerance * contract.strike);
  return volatility.ok() ? std::optional(*volatility) : std::nullopt;
}

// Runs tasks on the caller's threads, each of which can be interrupted.
struct Workers {
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const {
    executor.ForEach(count, [&](size_t index) {
      const InterruptionScope scope(cancelled);
      if (!Interrupted()) task(index);
    });
    return cancelled() ? absl::CancelledError("the calibration was cancelled") : absl::OkStatus();
  }

  const Executor& executor;
  absl::FunctionRef<bool()> cancelled;
};

// Measures the corrections again, and returns how far they moved.
absl::StatusOr<double> Correct(const Asset& dynamics, std::span<Target> targets,
                               const Workers& workers) {
  std::vector<double> stand_ins(targets.size());
  StandInVolatilities(dynamics, targets, stand_ins);
  std::vector<double> moves(targets.size());
  KTD_RETURN_IF_ERROR(workers.ForEach(targets.size(), [&](size_t i) {
    const std::optional<double> swept = SweptVolatility(dynamics, *targets[i].problem);
    if (!swept) return;
    moves[i] = targets[i].weight * (*swept - stand_ins[i] - targets[i].correction);
    targets[i].correction = *swept - stand_ins[i];
  }));
  return Norm(moves) / std::sqrt(static_cast<double>(targets.size()));
}

// Corrects and searches in turn from a minimum, until the corrections settle or the true misfit
// stops falling.
absl::StatusOr<LeastSquares> Settle(SmileModel model, std::vector<Target> targets,
                                    std::span<const double> anchor, LeastSquares latest,
                                    const Workers& workers) {
  std::vector<double> residuals(targets.size() + anchor.size());
  LeastSquares best = {latest.point, kInfinity};
  for (int count = 0; count < kMostCorrections; ++count) {
    KTD_ASSIGN_OR_RETURN(const double move,
                         Correct(DynamicsAt(model, latest.point), targets, workers));
    if (move <= kSettled) return Search(model, targets, anchor, latest.point);
    WriteResiduals(model, targets, anchor, latest.point, residuals);
    latest.norm = Norm(residuals);
    if (!(latest.norm < best.norm)) return best;
    best = latest;
    latest = Search(model, targets, anchor, best.point);
  }
  best.converged = false;
  return best;
}

}  // namespace

absl::StatusOr<SmileFit> FitSmile(SmileModel model, std::span<const MarketQuote> quotes,
                                  const Executor& executor, absl::FunctionRef<bool()> cancelled) {
  const InterruptionScope scope(cancelled);
  const Workers workers = {executor, cancelled};
  std::vector<Target> targets(quotes.size());
  KTD_RETURN_IF_ERROR(
      workers.ForEach(quotes.size(), [&](size_t i) { targets[i] = TargetOf(quotes[i]); }));
  std::erase_if(targets, [](const Target& target) { return !(target.weight > 0); });
  std::ranges::stable_sort(targets, {}, &Target::years);
  const double typical =
      targets.empty() ? 1 : std::ranges::max(targets, {}, &Target::weight).volatility;
  const std::vector<std::vector<double>> starts = StartingPoints(model, typical);
  if (targets.size() < starts[0].size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "only ", targets.size(), " quote(s) have an implied volatility, but the model has ",
        starts[0].size(), " parameters to fit"));
  }

  std::vector<LeastSquares> minima(starts.size());
  KTD_RETURN_IF_ERROR(workers.ForEach(
      starts.size(), [&](size_t i) { minima[i] = Search(model, targets, starts[i], starts[i]); }));
  const double least = std::ranges::min(minima, {}, &LeastSquares::norm).norm;
  std::vector<double> settled_from;
  for (size_t i = 0; i < starts.size(); ++i) {
    const double norm = minima[i].norm;
    const auto is_same = [&](double other) { return std::abs(norm - other) < kSameMisfit * norm; };
    if (norm > kHopelessMisfit * least || std::ranges::any_of(settled_from, is_same)) {
      minima[i].norm = kInfinity;
      continue;
    }
    settled_from.push_back(norm);
    KTD_ASSIGN_OR_RETURN(minima[i], Settle(model, targets, starts[i], minima[i], workers));
  }
  const auto best = std::ranges::min_element(minima, {}, &LeastSquares::norm);
  if (Interrupted()) return absl::CancelledError("the calibration was cancelled");
  return SmileFit{DynamicsAt(model, best->point), targets.size(), best->converged};
}

}  // namespace kerneltd
