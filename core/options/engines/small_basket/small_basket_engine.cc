#include "core/options/engines/small_basket/small_basket_engine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/options/engines/expected_td_options.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/spot_spread.h"
#include "core/options/engines/small_basket/lattice_option.h"
#include "core/options/engines/small_basket/probes.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using small_basket::kMostAssets;
using small_basket::LatticeOption;
using small_basket::LatticeValue;
using small_basket::Region;
using small_basket::RowsAtTime;

constexpr double kDefaultSpotRange = 0.5;

// By the count of assets: the first density that may be kept, and the default tolerance as a share
// of the notional, which that density meets for most baskets.
constexpr std::array<double, kMostAssets + 1> kFirstDensity = {0, 0, 3, 2, 1.5};
constexpr std::array<double, kMostAssets + 1> kDefaultTolerance = {0, 0, 1e-5, 6e-5, 4e-4};
// Each density is this much above the last, and has about half its error.
constexpr double kRefinement = 4.0 / 3;
constexpr double kMostDensity = 32;
// Short steps have small errors, and so do averages, whose kinks never meet. For those, and beyond
// this many dates, it starts one density lower. Much below the least, kernels miss their nodes.
constexpr double kLeastDensity = 1.25;
constexpr size_t kManyDates = 32;
// The worst error in the region, over the worst change at the probes from the density before.
constexpr double kErrorPerChange = 2;
// And this much more if the lattices MayAgreeByChance.
constexpr double kAllowanceForChance = 1.5;
// The kernels' tails are cut off, whatever the density. As a share of the notional.
constexpr double kTruncationError = 2e-7;

// Leaves an asset's lattice no finer than rounding allows.
constexpr double kLeastVariance = 1e-8;
// Over the option's life. With more, a price changes too much from one node to the next.
constexpr double kMostVariance = 9;
// In years. A probe must fit between two exercise times.
constexpr double kLeastGap = 10 * kTimeTolerance;
// Planning takes time for each date, and for each pair of them between two exercise dates.
constexpr size_t kMostDates = 2000;

// Two assets' errors arise at about one point on each date. With so few dates, two lattices would
// agree by chance one time in twenty, so a third is compared too.
bool MayAgreeByChance(const OptionProblem& problem) {
  constexpr size_t kFewDates = 5;
  return problem.market.assets.size() == 2 && problem.contract.exercise_times.size() <= kFewDates;
}

double WorstChange(const std::vector<double>& before, const std::vector<double>& after) {
  double worst = 0;
  for (size_t i = 0; i < after.size(); ++i) worst = std::max(worst, std::abs(after[i] - before[i]));
  return worst;
}

double FirstDensity(const OptionProblem& problem) {
  const size_t assets = problem.market.assets.size();
  if (MayAgreeByChance(problem)) return kFirstDensity[assets];
  const bool starts_lower =
      problem.contract.exercise_times.size() > kManyDates || !IsExtreme(problem.contract.basket);
  return std::max(kFirstDensity[assets] / (starts_lower ? kRefinement : 1), kLeastDensity);
}

std::vector<Box> RegionsOf(OptionProblem problem) {
  problem.spot_range = problem.spot_range.value_or(kDefaultSpotRange);
  return SpotSpread::Regions(problem);
}

// Whether a LatticeOption may be made of it.
bool HasLattice(const OptionProblem& problem) {
  const std::vector<Asset>& assets = problem.market.assets;
  if (assets.size() < 2 || assets.size() > kMostAssets) return false;
  const double expiry = problem.contract.expiry();
  size_t dates = problem.contract.exercise_times.size();
  for (const Asset& asset : assets) {
    if (asset.variance.Accrued(0, expiry) > kMostVariance) return false;
    dates += asset.dividends.size() + asset.proportional_dividends.size();
    double time = 0;
    for (const CurvePoint& point : asset.variance.points()) {
      if (time < expiry && asset.variance.Forward(time) < kLeastVariance) return false;
      time = point.time;
      ++dates;
    }
  }
  double before = 0;
  for (const double time : problem.contract.exercise_times) {
    if (time > 0 && time - std::exchange(before, time) < kLeastGap) return false;
  }
  return dates <= kMostDates && expiry > 0;
}

std::vector<RowsAtTime> ProbesFor(const LatticeOption& option) {
  const std::optional<Region> shared = option.value().shared_region();
  return ProbesOf(option.timeline(), shared.value_or(option.todays_region()),
                  shared ? 0 : option.value().SweepNodes());
}

// What no density removes.
double LeastError(const LatticeOption& option) {
  return kTruncationError * option.timeline().problem().Notional() +
         option.timeline().Bias(option.todays_region().low);
}

// Sweeps at rising densities, until the last two agree to the tolerance or the next is too dear.
class Refinement {
 public:
  Refinement(const OptionProblem& problem, double tolerance, const TrainingContext& context)
      : problem_(problem), tolerance_(tolerance), context_(context) {}

  absl::StatusOr<Solution> Run() && {
    const auto stops = [&] {
      if (directive_ != Directive::kCancel)
        directive_ = std::max(directive_, context_.report(progress_));
      return directive_ == Directive::kCancel || (directive_ == Directive::kFinish && has_model());
    };
    const InterruptionScope scope(stops);
    const absl::Status status = Refine();
    if (directive_ == Directive::kCancel) return absl::CancelledError("training was cancelled");
    if (absl::IsCancelled(status) && has_model()) {
      solution_.summary.termination = Termination::kTimeLimit;
    } else {
      KTD_RETURN_IF_ERROR(status);
    }
    return std::move(solution_);
  }

 private:
  bool has_model() const { return solution_.model.density > 0; }

  absl::Status Refine() {
    const std::vector<Box>& regions = solution_.model.regions = RegionsOf(problem_);
    const double first = FirstDensity(problem_);
    const LatticeOption planned(problem_, regions, first);
    const std::optional<Region> shared = planned.value().shared_region();
    const std::vector<RowsAtTime> probes = ProbesFor(planned);
    const auto values_at = [&](double density) {
      return LatticeOption(problem_, regions, density).value().HoldOnce(probes);
    };
    KTD_ASSIGN_OR_RETURN(std::vector<double> coarse, values_at(first / kRefinement));
    solution_.summary.termination = Termination::kSamplesUsed;
    for (double density = first; density <= kMostDensity; density *= kRefinement) {
      const LatticeOption option(problem_, regions, density);
      // Rows that each had a sweep of their own would be thousands of times slower.
      if (!option.value().IsAffordable() || option.value().shared_region() != shared) break;
      KTD_ASSIGN_OR_RETURN(std::vector<double> fine, option.value().HoldOnce(probes));
      if (!std::ranges::all_of(fine, [](double value) { return std::isfinite(value); })) {
        return absl::FailedPreconditionError("the values are not finite");
      }
      // There is little to gain below the error that no density removes.
      const double goal = LeastError(option) < tolerance_ ? tolerance_ - LeastError(option)
                                                          : LeastError(option) / 2;
      double change = WorstChange(coarse, fine);
      if (MayAgreeByChance(problem_)) {
        KTD_ASSIGN_OR_RETURN(const auto between, values_at(density / std::sqrt(kRefinement)));
        change = kAllowanceForChance * std::max(change, WorstChange(between, fine));
      }
      Adopt(density, fine[0], kErrorPerChange * change + LeastError(option));
      if (solution_.summary.error_estimate <= tolerance_) {
        solution_.summary.termination = Termination::kConverged;
      }
      if (kErrorPerChange * change <= goal) break;
      coarse = std::move(fine);
    }
    return absl::OkStatus();
  }

  void Adopt(double density, double holding, double error) {
    solution_.model.density = density;
    const bool is_exercisable = Locate(problem_.contract, 0)->exercisable;
    const double least =
        is_exercisable ? problem_.contract.Payoff(problem_.Level(problem_.TodaysSpots())) : 0;
    TrainingSummary& summary = solution_.summary;
    summary.price = std::max(holding, least);
    summary.price_interval = {std::max(*summary.price - error, 0.0), *summary.price + error};
    summary.error_estimate = error;
    progress_ = {.fraction_done = (1 + progress_.fraction_done) / 2, .error_estimate = error};
  }

  const OptionProblem& problem_;
  const double tolerance_;
  const TrainingContext& context_;
  Solution solution_ = {.model = {.engine = EngineKind::kSmallBasket}};
  Progress progress_;
  Directive directive_ = Directive::kContinue;
};

}  // namespace

bool FitsLattice(const OptionProblem& problem) {
  if (!HasLattice(problem)) return false;
  const std::vector<Box> regions = RegionsOf(problem);
  return LatticeOption(problem, regions, FirstDensity(problem)).value().IsAffordable();
}

absl::StatusOr<TrainingCost> PlanSmallBasket(const OptionProblem& problem,
                                             const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckExpectedTdOptions(options));
  if (!FitsLattice(problem)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "solver.method is METHOD_EXPECTED_TD, but the lattice of these ",
        problem.market.assets.size(), " assets would be too large: it takes up to ", kMostAssets,
        ", on fewer dates the more they are, and each needs a volatility that is neither zero nor "
        "huge. Leave the method out"));
  }
  const std::vector<Box> regions = RegionsOf(problem);
  const LatticeOption option(problem, regions, FirstDensity(problem));
  const LatticeValue& value = option.value();
  // With room for one refinement, and for a tolerance that asks for more.
  const double growth =
      std::pow(kRefinement, problem.market.assets.size() * (options.tolerance ? 2 : 1));
  double sweeps = value.shares_layers() ? 1 : 0;
  if (!value.shares_layers()) {
    for (const RowsAtTime& batch : ProbesFor(option)) {
      sweeps += static_cast<double>(batch.log_prices.size());
    }
  }
  return TrainingCost{.peak_bytes = std::min(
                          static_cast<size_t>(growth * static_cast<double>(value.WorkingBytes())),
                          LatticeValue::kMostBytes),
                      .core_seconds = growth * sweeps * value.SweepSeconds()};
}

absl::StatusOr<Solution> TrainSmallBasket(const OptionProblem& problem,
                                          const SolverOptions& options,
                                          const TrainingContext& context) {
  const double usual = kDefaultTolerance[problem.market.assets.size()] *
                       std::max(problem.Notional(), problem.Level(problem.TodaysSpots()));
  const double tolerance = options.tolerance.value_or(usual);
  KTD_ASSIGN_OR_RETURN(Solution solution, Refinement(problem, tolerance, context).Run());
  solution.summary.options = WithExpectedTdDefaults(options, tolerance);
  return solution;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenSmallBasket(const OptionProblem& problem,
                                                                    const KernelModel& model) {
  const auto mismatch = [] {
    return absl::InvalidArgumentError("the model is not of this option");
  };
  if (!HasLattice(problem) || !model.continuation.empty() ||
      !(model.density >= 1 && model.density <= kMostDensity)) {
    return mismatch();
  }
  KTD_RETURN_IF_ERROR(TrainedRegion::Validate(problem, model.regions));
  auto option = std::make_unique<const LatticeOption>(problem, model.regions, model.density);
  if (!option->value().IsAffordable()) return mismatch();
  return option;
}

}  // namespace kerneltd
