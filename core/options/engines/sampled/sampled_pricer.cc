#include "core/options/engines/sampled/sampled_pricer.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/kernels/column_math.h"
#include "core/kernels/expansion_check.h"
#include "core/options/engines/sampled/holding_integral.h"
#include "core/options/engines/sampled/market_greeks.h"
#include "core/solvers/stopping_intervals.h"
#include "core/support/error_details.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Keeps a batch of any size in cache.
constexpr size_t kChunkRows = 256;
// In the log price, so that a spot typed at the very edge of the region is inside it.
constexpr double kEdgeTolerance = 1e-9;

// The work of a query, in samples of training: to read a fit at one row, to lay out a quadrature,
// to fit a band of time, and to follow one row's paths for vega and rho over one step.
constexpr double kSamplesPerReading = 4;
constexpr double kSamplesPerRule = 1e4;
constexpr double kSamplesPerBand = 2e6;
constexpr double kPathsPerRow = 1 << 14;

absl::Status NotThisModel(absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("the model does not fit its option: %s", why));
}

// Online TD's models and those of file format 1 have the basic set.
FeatureSet FeatureSetOf(const OptionProblem& problem, const KernelModel& model) {
  const size_t basic = BasketFeatures(problem, FeatureSet::kBasic).count();
  const bool more =
      !model.continuation.empty() && std::cmp_greater(model.continuation[0].feature_count, basic);
  return more ? FeatureSet::kFull : FeatureSet::kBasic;
}

// Every level rises with every spot, so a slope of the wrong sign is a fit's ripple about zero.
double WithSign(double slope, double sign) { return slope * sign < 0 ? 0 : slope; }

// From rows of prices to a column of logarithms for each asset.
Columns LogColumns(std::span<const double> spots, size_t assets) {
  Columns log_spots(assets, spots.size() / assets);
  for (size_t i = 0; i < assets; ++i) {
    for (size_t row = 0; row < log_spots.rows(); ++row) log_spots[i][row] = spots[row * assets + i];
    LogEach(log_spots[i], log_spots[i]);
  }
  return log_spots;
}

}  // namespace

absl::StatusOr<std::unique_ptr<const OptionPricer>> SampledPricer::Create(
    const OptionProblem& problem, const KernelModel& model) {
  KTD_RETURN_IF_ERROR(CheckSampledSize(problem));
  const Process::Shape shape = ShapeOf(problem, FeatureSetOf(problem, model));
  const size_t steps = *shape.horizon;
  if (model.continuation.size() != steps || model.regions.size() != steps + 1) {
    return NotThisModel("it needs a region for each date, and an expansion for all but the last");
  }
  for (const KernelExpansion& expansion : model.continuation) {
    KTD_RETURN_IF_ERROR(CheckExpansion(expansion));
    if (static_cast<size_t>(expansion.feature_count) != shape.feature_count ||
        expansion.output_count != 1) {
      return NotThisModel("an expansion has the wrong number of features or outputs");
    }
  }
  for (const Box& region : model.regions) {
    if (region.size() != shape.state_size || !std::ranges::all_of(region, [](Interval side) {
          return std::isfinite(side.width()) && side.width() >= 0;
        })) {
      return NotThisModel("a region needs one finite interval for each asset");
    }
  }
  return std::make_unique<const SampledPricer>(problem, model);
}

SampledPricer::SampledPricer(const OptionProblem& problem, const KernelModel& model)
    : continuation_(model.continuation),
      regions_(model.regions),
      process_(problem, FeatureSetOf(problem, model)),
      model_(model.continuation, Precision::kDouble),
      holding_(process_, model_, model.banded) {}

int SampledPricer::StepAt(double time) const {
  const std::vector<Milestone>& milestones = process_.milestones();
  const auto after =
      std::ranges::upper_bound(milestones, time + kTimeTolerance, {}, &Milestone::time);
  return static_cast<int>(after - milestones.begin()) - 1;
}

absl::Status SampledPricer::Price(const SchedulePosition& when, std::span<const double> spots,
                                  const PriceColumns& columns) const {
  const int step = StepAt(when.time);
  KTD_RETURN_IF_ERROR(CheckRegion(step, when.time, spots, columns.first_row));
  const size_t rows = columns.price.size();
  for (size_t first = 0; first < rows; first += kChunkRows) {
    KTD_RETURN_IF_ERROR(
        PriceRows(step, when, spots, first, std::min(kChunkRows, rows - first), columns));
  }
  if (columns.vega.empty() && columns.rho.empty()) return absl::OkStatus();
  return WriteMarketGreeks(step, when.time, spots, columns);
}

PricingCost SampledPricer::Cost(const SchedulePosition& when, WantedGreeks greeks,
                                size_t rows) const {
  const int step = StepAt(when.time);
  const int steps_left = *process_.shape().horizon - step;
  const double per_sample = SecondsPerSample(process_.problem(), process_.shape());
  PricingCost cost = {.row_seconds = kSamplesPerReading * per_sample};
  if (steps_left == 0) return cost;
  if (process_.IsPastStart(step, when.time) || greeks.gamma || greeks.theta) {
    const double bends = SecondsPerRowOfBends(process_);
    const double integral =
        greeks.gamma ? bends : bends / static_cast<double>(2 * process_.shape().state_size);
    // A large batch reads a band's fit, but integrates each row if the fit is rejected.
    cost.setup_seconds = (rows > kFewRows ? kSamplesPerBand : kSamplesPerRule) * per_sample;
    cost.row_seconds += rows > kFewRows ? integral / kFewRows : integral;
  }
  if (greeks.vega || greeks.rho) cost.row_seconds += kPathsPerRow * steps_left * per_sample;
  return cost;
}

absl::Status SampledPricer::WriteMarketGreeks(int step, double time, std::span<const double> spots,
                                              const PriceColumns& columns) const {
  const size_t assets = process_.shape().state_size;
  std::vector<double> log_spots(assets);
  for (size_t row = 0; row < columns.price.size(); ++row) {
    std::vector<double> vegas(assets);
    double rho = 0;
    if (!columns.exercise[row] && columns.continuation[row] > 0) {
      LogEach(spots.subspan(row * assets, assets), log_spots);
      KTD_RETURN_IF_ERROR(
          SampleMarketGreeks(process_, continuation_, step, time, log_spots, vegas, rho));
    }
    if (!columns.vega.empty()) std::ranges::copy(vegas, &columns.vega[row * assets]);
    if (!columns.rho.empty()) columns.rho[row] = rho;
  }
  return absl::OkStatus();
}

absl::Status SampledPricer::CheckRegion(int step, double time, std::span<const double> spots,
                                        size_t first_row) const {
  // At the expiry the payoff is the answer everywhere.
  if (step == *process_.shape().horizon) return absl::OkStatus();
  const bool between = process_.IsPastStart(step, time);
  const Box& before = regions_[step];
  const Box& after = regions_[between ? step + 1 : step];
  const double span = process_.milestones()[step + 1].time - process_.milestones()[step].time;
  const double share = between ? std::sqrt((time - process_.milestones()[step].time) / span) : 0;
  Box region;
  for (size_t i = 0; i < before.size(); ++i) {
    region.push_back(
        {std::lerp(std::exp(before[i].low), std::exp(after[i].low), share) * (1 - kEdgeTolerance),
         std::exp(std::lerp(before[i].high, after[i].high, share) + kEdgeTolerance)});
  }
  for (size_t row = 0; row * region.size() < spots.size(); ++row) {
    for (size_t asset = 0; asset < region.size(); ++asset) {
      const double spot = spots[row * region.size() + asset];
      if (region[asset].Contains(spot)) continue;
      return WithRow(
          absl::OutOfRangeError(absl::StrFormat(
              "spots: in row %d, asset %d is at %g, outside the trained region, which at %g years "
              "is "
              "[%g, %g] for that asset. Train with a larger spot_range, or at today's spots",
              first_row + row, asset, spot, time, region[asset].low, region[asset].high)),
          first_row + row);
    }
  }
  return absl::OkStatus();
}

absl::Status SampledPricer::PriceRows(int step, const SchedulePosition& when,
                                      std::span<const double> spots, size_t first, size_t rows,
                                      const PriceColumns& columns) const {
  const size_t assets = process_.shape().state_size;
  const Columns log_spots = LogColumns(spots.subspan(first * assets, rows * assets), assets);
  const HoldingGreeks greeks = {.slopes = !columns.delta.empty(),
                                .bends = !columns.gamma.empty(),
                                .thetas = !columns.theta.empty()};
  Holding holding{.values = Columns(1, rows)};
  if (step < *process_.shape().horizon) {
    const size_t batch_rows = std::max(columns.batch_rows, columns.price.size());
    KTD_RETURN_IF_ERROR(holding_.Compute(step, when.time, log_spots, greeks, batch_rows, holding));
  }

  const Contract& contract = process_.problem().contract;
  Columns elasticities;
  if (when.exercisable && greeks.slopes) process_.basket().Elasticities(log_spots, elasticities);
  for (size_t row = 0; row < rows; ++row) {
    const size_t out = first + row;
    const std::span<const double> prices = spots.subspan(out * assets, assets);
    const double level = process_.problem().Level(prices);
    // A fit can dip below zero, where an option cannot.
    const double continuation = std::max(holding.values[0][row], 0.0);
    const double intrinsic = contract.Payoff(level);
    const bool exercise = when.exercisable && intrinsic > 0 && intrinsic >= continuation;
    const bool held = !exercise && continuation > 0;
    columns.continuation[out] = continuation;
    columns.intrinsic[out] = intrinsic;
    columns.exercise[out] = exercise;
    columns.price[out] = exercise ? intrinsic : continuation;
    if (greeks.thetas) columns.theta[out] = held ? holding.thetas[0][row] : 0;
    for (size_t i = 0; greeks.slopes && i < assets; ++i) {
      const double unheld = exercise ? contract.sign() * level * elasticities[i][row] : 0;
      const double slope = held ? WithSign(holding.slopes[i][row], contract.sign()) : unheld;
      columns.delta[out * assets + i] = slope / prices[i];
    }
    for (size_t i = 0; greeks.bends && i < assets; ++i) {
      columns.gamma[out * assets + i] = held ? holding.bends[i][row] / prices[i] / prices[i] : 0;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RegionAtTime>> SampledPricer::ExerciseRegions() const {
  if (process_.shape().state_size > 1) {
    return absl::FailedPreconditionError(
        "exercise regions are for one asset: for a basket, Price gives the decision at any spots");
  }
  std::vector<RegionAtTime> regions;
  for (const double time : process_.problem().contract.exercise_times) {
    if (Interrupted()) return absl::CancelledError("the query was interrupted");
    KTD_ASSIGN_OR_RETURN(regions.emplace_back(time).spots, ExerciseRegion(StepAt(time)));
  }
  return regions;
}

absl::StatusOr<std::vector<Interval>> SampledPricer::ExerciseRegion(int step) const {
  const OptionProblem& problem = process_.problem();
  const double strike = problem.contract.strike;
  const bool put = problem.contract.right == Right::kPut;
  if (step == *process_.shape().horizon) {
    return std::vector{put ? Interval{0, strike} : Interval{strike, kInfinity}};
  }
  KTD_ASSIGN_OR_RETURN(std::vector<Interval> found,
                       StoppingIntervals(process_, step, *model_.at(step), regions_[step][0]));
  if (found.empty()) return found;
  const bool from_edge = found.front().low == regions_[step][0].low;
  const bool to_edge = found.back().high == regions_[step][0].high;
  for (Interval& interval : found) interval = {std::exp(interval.low), std::exp(interval.high)};
  // At a spot of zero a put pays the strike now or later, and far up a call pays the asset.
  const double now = process_.milestones()[step].time;
  const bool waiting_costs = std::ranges::all_of(problem.contract.exercise_times, [&](double time) {
    return time <= now || problem.market.rate.Accrued(now, time) >= 0;
  });
  if (put && from_edge && waiting_costs) found.front().low = 0;
  if (!put && to_edge && process_.hedge(step) <= 1) found.back().high = kInfinity;
  return found;
}

size_t SampledPricer::CacheBytes() const {
  const size_t assets = process_.shape().state_size;
  const size_t step_bytes =
      sizeof(MarketStep) + sizeof(TimedFeatures) + sizeof(double) * 3 * assets * (assets + 2);
  return holding_.bytes() + process_.milestones().size() * (sizeof(Milestone) + step_bytes);
}

}  // namespace kerneltd
