#include "core/options/engines/bermudan/expected_td.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kernels/panel_fit.h"
#include "core/options/engines/bermudan/expected_backup.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kMaxModelBytes = size_t{256} << 20;
// About a millisecond of the slowest kind of step.
constexpr size_t kBytesBetweenReports = size_t{64} << 10;

// In strikes. The first covers the truncated tails, which a path meets once, and the second each
// step's quadrature. tests/core/expected_td holds them against an independent solver.
constexpr double kTruncationError = 2e-9;
constexpr double kErrorPerStep = 5e-13;

size_t BytesOf(const KernelExpansion& expansion) {
  return expansion.weights.size() * sizeof(double) +
         std::get<PanelCentres>(expansion.centres).pieces.size() * sizeof(Piece);
}

absl::Status NoSuchSetting(absl::string_view field) {
  return absl::InvalidArgumentError(
      absl::StrCat("solver.", field,
                   " is set, but METHOD_EXPECTED_TD integrates with the step's own Gaussian kernel "
                   "and samples nothing; leave it out, or choose METHOD_ONLINE_TD"));
}

}  // namespace

absl::StatusOr<std::vector<KernelExpansion>> SweepBackward(const OptionProblem& problem,
                                                           Coverage coverage,
                                                           std::span<const Event> events,
                                                           const TrainingContext& context) {
  const size_t steps = events.size() - 1;
  // For today's price, two expansions take turns.
  const bool keeps_all = coverage == Coverage::kEverySpotAndTime;
  const size_t kept = keeps_all ? steps : std::min<size_t>(steps, 2);
  std::vector<KernelExpansion> continuation(kept, WorthlessExpansion());
  const KernelExpansion* after = &WorthlessExpansion();
  ExpectedBackup backup(problem.contract.sign());
  size_t bytes = 0;
  size_t next_report = kBytesBetweenReports;
  for (size_t end = steps; end > 0; --end) {
    KernelExpansion& before = continuation[keeps_all ? end - 1 : (end - 1) % 2];
    const GaussianStep step = StepBetween(problem.market, events[end - 1].time, events[end].time);
    KTD_RETURN_IF_ERROR(backup.Apply(SumOf(*after), events[end], step, before));
    after = &before;

    bytes += BytesOf(before);
    if (bytes < next_report) continue;
    next_report = bytes + kBytesBetweenReports;
    if (bytes > kMaxModelBytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the model would pass the limit of ", kMaxModelBytes >> 20,
                       " MB: with so little volatility each exercise time leaves a kink, so give "
                       "fewer of them"));
    }
    const double fraction_done = 1 - static_cast<double>(end) / static_cast<double>(steps);
    if (context.report({.fraction_done = fraction_done}) == Directive::kCancel) {
      return absl::CancelledError("training was cancelled");
    }
  }
  if (!keeps_all && kept == 2) continuation.pop_back();
  return continuation;
}

absl::StatusOr<Quote> QuoteOnce(const OptionProblem& problem, CostlyGreeks greeks,
                                const TrainingContext& context) {
  std::vector<Event> events = TimelineOf(problem, Coverage::kTodaysPrice);
  KTD_ASSIGN_OR_RETURN(const auto continuation,
                       SweepBackward(problem, Coverage::kTodaysPrice, events, context));
  return PanelPricer(problem, Coverage::kTodaysPrice, std::move(events), continuation)
      .QuoteToday(greeks);
}

double ExpectedTdError(const OptionProblem& problem) {
  const Contract& contract = problem.contract;
  // The error is relative to what is tabulated: the strike, with a call's dividends, at any
  // negative interest.
  double size = contract.strike;
  if (contract.right == Right::kCall) {
    for (const Dividend& dividend : problem.market.assets[0].dividends) {
      if (dividend.time <= contract.expiry() + kTimeTolerance) size += dividend.amount;
    }
  }
  const double interest = problem.market.rate.Accrued(0, contract.expiry());
  if (interest < 0) size *= std::exp(-interest);
  return size *
         (kTruncationError + kErrorPerStep * static_cast<double>(contract.exercise_times.size()));
}

absl::StatusOr<TrainingCost> PlanExpectedTd(const OptionProblem& problem,
                                            const SolverOptions& options) {
  if (problem.market.assets.size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.method is METHOD_EXPECTED_TD, but that takes one asset, not ",
                     problem.market.assets.size()));
  }
  if (options.samples) return NoSuchSetting("samples");
  if (options.step_size) return NoSuchSetting("step_size");
  if (options.bandwidth) return NoSuchSetting("bandwidth");
  if (options.sampling) return NoSuchSetting("sampling");
  if (options.kernel && options.kernel != KernelShape::kGaussian) return NoSuchSetting("kernel");
  if (const double error = ExpectedTdError(problem); options.tolerance.value_or(error) < error) {
    return absl::InvalidArgumentError(absl::StrCat("solver.tolerance is ", *options.tolerance,
                                                   ", but METHOD_EXPECTED_TD can only promise ",
                                                   error, " for this option"));
  }
  // The value spreads over a number of panels that grows with the root of the number of steps.
  const auto steps = static_cast<double>(problem.contract.exercise_times.size() +
                                         problem.market.assets[0].dividends.size());
  const double panels = steps * std::min<double>(2 * std::sqrt(steps), kMaxEqualPanels);
  constexpr double kSecondsPerPanel = 5e-8;
  return TrainingCost{static_cast<uint64_t>(panels) * sizeof(PanelValues),
                      panels * kSecondsPerPanel};
}

absl::StatusOr<Solution> TrainByExpectedTd(const OptionProblem& problem,
                                           const SolverOptions& options,
                                           const TrainingContext& context) {
  std::vector<Event> events = TimelineOf(problem, Coverage::kEverySpotAndTime);
  Solution solution;
  KTD_ASSIGN_OR_RETURN(solution.model.continuation,
                       SweepBackward(problem, Coverage::kEverySpotAndTime, events, context));
  TrainingSummary& summary = solution.summary;
  summary.error_estimate = ExpectedTdError(problem);
  summary.options = options;
  summary.options.method = Method::kExpectedTd;
  summary.options.kernel = KernelShape::kGaussian;
  summary.options.tolerance = options.tolerance.value_or(summary.error_estimate);
  const PanelPricer pricer(problem, Coverage::kEverySpotAndTime, std::move(events),
                           solution.model.continuation);
  KTD_ASSIGN_OR_RETURN(const Quote today, pricer.QuoteToday({}));
  summary.price = today.price;
  return solution;
}

}  // namespace kerneltd
