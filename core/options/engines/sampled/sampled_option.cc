#include "core/options/engines/sampled/sampled_option.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/mdp/lookahead.h"
#include "core/options/engines/sampled/call_tails.h"
#include "core/options/engines/sampled/option_accuracy.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/engines/sampled/queries/holding_integral.h"
#include "core/options/engines/sampled/spot_spread.h"
#include "core/solvers/duality/bounded_sweep.h"
#include "core/solvers/least_squares/sweep_pass.h"
#include "core/solvers/online_td/online_td.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Half the interval's width, as a share of the strike.
constexpr double kDefaultHalfWidth = 1.5e-5;
// Below this LifeDeviation an option at the money is worth less in proportion, and the default
// width shrinks with it, as far as this share.
constexpr double kUsualDeviation = 0.15;
constexpr double kLeastShareOfWidth = 0.1;
// The default samples are a count that takes about this long, so that results are reproducible. A
// tolerance that was asked for is pursued further.
constexpr double kDefaultSeconds = 3;
constexpr double kSecondsForGivenTolerance = 30;
// However many dates there are, fewer samples on each would make a poor model.
constexpr uint64_t kLeastDefaultSamples = 1 << 14;

constexpr size_t kMostMeasuringNodes = 2048;

// Where the price is put between the bounds. The policy's loss is the smaller part of their gap.
constexpr double kShareOfGap = 0.25;
// Online TD's progress when it starts on its bounds, and the least samples a step they may use.
constexpr double kOnlineShare = 0.8;
constexpr uint64_t kLeastBoundsSamples = 1 << 16;

// Online TD has no trend to give the shares to, and no metric to learn for more features.
FeatureSet FeatureSetFor(const OptionProblem& problem, const SolverOptions& options) {
  return options.method == Method::kOnlineTd ? FeatureSet() : ChooseFeatures(problem);
}

uint64_t SampleLimit(const OptionProblem& problem, const Process::Shape& shape,
                     const SolverOptions& options) {
  const double seconds = options.tolerance ? kSecondsForGivenTolerance : kDefaultSeconds;
  const auto affordable =
      static_cast<uint64_t>(seconds / (kBoundedSweepOverhead *
                                       SecondsPerSample(problem, FeatureSetFor(problem, options)) *
                                       std::max(*shape.horizon, 1)));
  return std::min(options.samples.value_or(std::max(affordable, kLeastDefaultSamples)),
                  MostSamples(shape));
}

BoundsGoal GoalOf(const OptionProcess& process, const SolverOptions& options) {
  const OptionProblem& problem = process.problem();
  BoundsGoal goal{.tilts = TiltsOf(process),
                  .most_usual_value = MostUsualValue(process),
                  .tolerance = options.tolerance};
  for (const Asset& asset : problem.market.assets) goal.start.push_back(std::log(asset.spot));
  // Samples that were asked for, with no tolerance, are all used.
  if (!options.tolerance && !options.samples) {
    goal.tolerance = kDefaultHalfWidth * problem.Notional() *
                     std::clamp(LifeDeviation(problem) / kUsualDeviation, kLeastShareOfWidth, 1.0);
  }
  return goal;
}

void AddConstant(double constant, KernelExpansion& fit) {
  if (fit.trend.coefficients.empty()) fit.trend = {.degree = 0, .coefficients = {0}};
  fit.trend.coefficients[0] += constant;
}

// Today's value of holding on is an integral of the next event's fit, whose bias the bounds
// reveal. Adds a constant of at most `most` to that fit, to bring the integral at today's spots
// onto `target`, and returns the integral.
absl::StatusOr<double> RemoveBias(const OptionProcess& process, double target, double most,
                                  std::vector<KernelExpansion>& fits) {
  constexpr int kSecantSteps = 3;
  const auto never = [] { return false; };
  const InterruptionScope scope(never);
  double added = 0;
  double step = 0;
  double value = 0;
  for (int taken = 0;; ++taken) {
    Holding holding;
    KTD_RETURN_IF_ERROR(IntegrateHolding(process, {fits, Precision::kDouble},
                                         TimeBand::At(process, 0, 0), 0, process.TodaysStates(1),
                                         {}, holding));
    const double before = std::exchange(value, holding.values[0][0]);
    const double slope = taken == 0 ? 1 : (value - before) / step;
    if (fits.size() == 1 || taken == kSecantSteps || !(slope > 0)) return value;
    step = std::clamp((target - value) / slope, -most - added, most - added);
    if (step == 0) return value;
    AddConstant(step, fits[1]);
    added += step;
  }
}

// Fills the price and its interval, and moves the model's values at today's spots onto the price
// that the bounds give. Constants do that, which keep the model smooth.
absl::Status AdoptBounds(const OptionProcess& process, const BoundsGoal& goal,
                         const BoundsEstimate& bounds, Solution& solution) {
  Columns today(goal.start.size(), 1);
  std::ranges::copy(goal.start, today.data());
  KernelExpansion& first = solution.model.continuation[0];
  const ExpansionEvaluator evaluator(first);
  GreedyValues now;
  KTD_RETURN_IF_ERROR(Lookahead(process).EvaluateGreedily(0, today, &evaluator, now));
  TrainingSummary& summary = solution.summary;
  const double target = std::lerp(bounds.lower, bounds.upper, kShareOfGap);
  KTD_ASSIGN_OR_RETURN(const double holding, RemoveBias(process, target, summary.error_estimate,
                                                        solution.model.continuation));
  const double correction = holding - now.continuation[0][0] - now.observation.known_rewards[0][0];
  AddConstant(correction, first);

  const double least = std::max(now.observation.stop_values[0], 0.0);
  // With no volatility the bounds meet, and only rounding is left.
  const double rounding = 1e-10 * (process.problem().Notional() + std::abs(holding));
  const Interval interval = Hull(bounds.interval(), {holding, holding});
  summary.price = std::max(holding, least);
  summary.price_interval = {std::max(std::max(interval.low, least) - rounding, 0.0),
                            std::max(interval.high, least) + rounding};
  summary.error_estimate = std::max({summary.error_estimate, std::abs(correction),
                                     std::abs(holding - target), interval.width() / 2});
  return absl::OkStatus();
}

Termination TerminationOf(const BoundsEstimate& bounds, const BoundsGoal& goal, bool out_of_time) {
  if (bounds.interval().width() <= 2 * goal.tolerance.value_or(-1)) return Termination::kConverged;
  return out_of_time ? Termination::kTimeLimit : Termination::kSamplesUsed;
}

absl::StatusOr<Solution> TrainByLeastSquares(const OptionProcess& process,
                                             const SolverOptions& options,
                                             const TrainingContext& context) {
  BoundsGoal goal = GoalOf(process, options);
  goal.samples = SampleLimit(process.problem(), process.shape(), options);
  Solution solution{.summary = {.options = WithSweepDefaults(options)}};
  TrainingSummary& summary = solution.summary;
  summary.options.samples = goal.samples;
  summary.options.tolerance = goal.tolerance;

  ProgressMonitor monitor(context, kBoundedSweepOverhead * static_cast<double>(goal.samples) *
                                       *process.shape().horizon);
  KTD_ASSIGN_OR_RETURN(BoundedModel best, SweepWithBounds(process, summary.options, goal, monitor));
  summary.termination = TerminationOf(best.bounds, goal, monitor.out_of_time());
  // More nodes than the sweep had, so that the residuals are the model's and not the rules'.
  AccuracyEffort effort;
  if (!monitor.out_of_time()) {
    effort.nodes = std::clamp(2 * best.size.nodes, effort.nodes, kMostMeasuringNodes);
  }
  monitor.set_optional(false);
  KTD_ASSIGN_OR_RETURN(const Accuracy accuracy, MeasureOption(process, best.continuation, effort,
                                                              RandomStream(options.seed), monitor));
  if (!std::isfinite(accuracy.error)) {
    return absl::FailedPreconditionError("training diverged: the values are not finite");
  }
  summary.error_estimate = accuracy.error;
  solution.model.continuation = std::move(best.continuation);
  KTD_RETURN_IF_ERROR(AdoptBounds(process, goal, best.bounds, solution));
  return solution;
}

absl::StatusOr<Solution> TrainOnline(const OptionProcess& process, const SolverOptions& options,
                                     const TrainingContext& context) {
  Progress reached;
  TrainingContext learning = context;
  learning.report = [&](Progress progress) {
    progress.fraction_done *= kOnlineShare;
    reached = progress;
    return context.report(progress);
  };
  KTD_ASSIGN_OR_RETURN(Solution solution,
                       SolveByOnlineTd(process, options, learning,
                                       std::bind_front(MeasureOption, std::cref(process))));

  TrainingSummary& summary = solution.summary;
  BoundsGoal goal = GoalOf(process, options);
  // A sample of the bounds costs a fraction of an update.
  goal.samples = std::max(summary.options.samples.value_or(0), kLeastBoundsSamples);
  ProgressMonitor monitor(context, static_cast<double>(goal.samples) * *process.shape().horizon,
                          reached);
  KTD_ASSIGN_OR_RETURN(const BoundsEstimate bounds, BoundModel(process, solution.model.continuation,
                                                               goal, options.seed, monitor));
  summary.termination = TerminationOf(
      bounds, goal, monitor.out_of_time() || summary.termination == Termination::kTimeLimit);
  summary.options.tolerance = goal.tolerance;
  KTD_RETURN_IF_ERROR(AdoptBounds(process, goal, bounds, solution));
  return solution;
}

// There is nothing to learn.
Solution ExpiringToday(const OptionProcess& process, const SolverOptions& options) {
  const OptionProblem& problem = process.problem();
  const double payoff = problem.contract.Payoff(problem.Level(problem.TodaysSpots()));
  return {.summary = {
              .options = options.method == Method::kOnlineTd ? options : WithSweepDefaults(options),
              .price = payoff,
              .price_interval = Interval{payoff, payoff}}};
}

}  // namespace

absl::StatusOr<TrainingCost> PlanSampledTraining(const OptionProblem& problem,
                                                 const SolverOptions& options) {
  if (options.method == Method::kKbrl) {
    return absl::InvalidArgumentError(
        "solver.method is METHOD_KBRL, which is not for options: its averages blur the value at "
        "every date. Leave the method out, or use METHOD_LEAST_SQUARES_TD or METHOD_ONLINE_TD");
  }
  KTD_RETURN_IF_ERROR(CheckSampledSize(problem));
  KTD_RETURN_IF_ERROR(CheckTails(problem));
  const Process::Shape shape = ShapeOf(problem, FeatureSetFor(problem, options));
  if (options.bandwidth && shape.state_size > 1) {
    return absl::InvalidArgumentError(
        "solver.bandwidth is for one asset: a basket's kernels learn their own metric");
  }
  TrainingCost cost;
  if (options.method == Method::kOnlineTd) {
    KTD_ASSIGN_OR_RETURN(cost, PlanOnlineTd(shape, options));
    cost.core_seconds /= kOnlineShare;
  } else {
    KTD_RETURN_IF_ERROR(CheckSweepOptions(shape, options));
    cost = SweepCost(
        shape, SampleLimit(problem, shape, options),
        kBoundedSweepOverhead * SecondsPerSample(problem, FeatureSetFor(problem, options)));
  }
  cost.peak_bytes += sizeof(double) * 3 * shape.state_size * shape.state_size * *shape.horizon;
  return cost;
}

absl::StatusOr<Solution> TrainBySampling(const OptionProblem& problem, const SolverOptions& options,
                                         const TrainingContext& context) {
  const FeatureSet features = FeatureSetFor(problem, options);
  const OptionProcess process(problem, features);
  const auto train = options.method == Method::kOnlineTd ? TrainOnline : TrainByLeastSquares;
  KTD_ASSIGN_OR_RETURN(Solution solution, *process.shape().horizon == 0
                                              ? ExpiringToday(process, options)
                                              : train(process, options, context));
  solution.model.features = features;
  solution.model.regions = SpotSpread::Regions(problem);
  return solution;
}

}  // namespace kerneltd
