#include "core/options/engines/sampled/queries/sampled_pricer.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/kernels/expansion_check.h"
#include "core/linalg/column_math.h"
#include "core/options/engines/basket_row.h"
#include "core/options/engines/sampled/queries/holding_integral.h"
#include "core/options/engines/sampled/queries/market_greeks.h"
#include "core/solvers/duality/stopping_intervals.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Keeps a batch of any size in cache.
constexpr size_t kChunkRows = 256;

// The work of a query, in samples of training: to read a fit at one row, to lay out a quadrature,
// to fit a band of time, and to follow one row's paths for vega and rho over one step.
constexpr double kSamplesPerReading = 4;
constexpr double kSamplesPerRule = 1e4;
constexpr double kSamplesPerBand = 2e6;
constexpr double kPathsPerRow = 1 << 14;
// A band whose fit was rejected integrates each row.
constexpr double kChanceOfNoFit = 0.03;

absl::Status NotThisModel(absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("the model does not fit its option: %s", why));
}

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
  if (!model.features) return NotThisModel("it names no features");
  const Process::Shape shape = ShapeOf(problem, *model.features);
  const size_t steps = *shape.horizon;
  KTD_RETURN_IF_ERROR(TrainedRegion::Validate(problem, model.regions));
  if (model.continuation.size() != steps)
    return NotThisModel("it needs an expansion for each date but the last");
  for (const KernelExpansion& expansion : model.continuation) {
    KTD_RETURN_IF_ERROR(CheckExpansion(expansion));
    if (static_cast<size_t>(expansion.feature_count) != shape.feature_count ||
        expansion.output_count != 1) {
      return NotThisModel("an expansion has the wrong number of features or outputs");
    }
  }
  return std::make_unique<const SampledPricer>(problem, model, *model.features);
}

SampledPricer::SampledPricer(const OptionProblem& problem, const KernelModel& model,
                             FeatureSet features)
    : continuation_(model.continuation),
      regions_(model.regions),
      trained_(problem, model.regions),
      process_(problem, features),
      model_(model.continuation, Precision::kDouble),
      holding_(process_, model_),
      seconds_per_sample_(SecondsPerSample(problem, features)) {}

absl::Status SampledPricer::Price(const SchedulePosition& when, std::span<const double> spots,
                                  const PriceColumns& columns) const {
  const int step = trained_.StepAt(when.time);
  KTD_RETURN_IF_ERROR(trained_.Check(when.time, spots, columns.first_row));
  const size_t rows = columns.price.size();
  for (size_t first = 0; first < rows; first += kChunkRows) {
    KTD_RETURN_IF_ERROR(
        PriceRows(step, when, spots, first, std::min(kChunkRows, rows - first), columns));
  }
  if (columns.vega.empty() && columns.rho.empty() && columns.correlation.empty())
    return absl::OkStatus();
  return WriteMarketGreeks(step, when.time, spots, columns);
}

PricingCost SampledPricer::Cost(const SchedulePosition& when, WantedGreeks greeks,
                                Effort effort) const {
  const int step = trained_.StepAt(when.time);
  const int steps_left = *process_.shape().horizon - step;
  PricingCost cost = {.row_seconds = kSamplesPerReading * seconds_per_sample_};
  if (steps_left == 0) return cost;
  const auto assets = static_cast<double>(process_.shape().state_size);
  const double readings = 1 + (greeks.theta ? 1 : 0) + (greeks.gamma ? 2 * assets : 0) +
                          (greeks.cross_gamma ? 4 * assets : 0);
  const double integral = static_cast<double>(NodesPerIntegral(process_)) * seconds_per_sample_;
  if (effort == Effort::kFull) {
    cost = {kSamplesPerRule * seconds_per_sample_, readings * integral};
  } else if (process_.IsPastStart(step, when.time) || readings > 1) {
    cost = {kSamplesPerBand * seconds_per_sample_,
            readings * (cost.row_seconds + kChanceOfNoFit * integral)};
  }
  if (greeks.vega || greeks.rho || greeks.correlation)
    cost.row_seconds += kPathsPerRow * steps_left * seconds_per_sample_;
  return cost;
}

absl::Status SampledPricer::WriteMarketGreeks(int step, double time, std::span<const double> spots,
                                              const PriceColumns& columns) const {
  const size_t assets = process_.shape().state_size;
  std::vector<double> log_spots(assets);
  for (size_t row = 0; row < columns.price.size(); ++row) {
    MarketGreeks greeks = {.vegas = std::vector<double>(assets)};
    if (!columns.exercise[row] && columns.continuation[row] > 0) {
      LogEach(spots.subspan(row * assets, assets), log_spots);
      KTD_ASSIGN_OR_RETURN(greeks, SampleMarketGreeks(process_, continuation_, step, time,
                                                      log_spots, !columns.correlation.empty()));
    }
    if (!columns.vega.empty()) std::ranges::copy(greeks.vegas, &columns.vega[row * assets]);
    if (!columns.rho.empty()) columns.rho[row] = greeks.rho;
    if (!columns.correlation.empty()) columns.correlation[row] = greeks.correlation;
  }
  return absl::OkStatus();
}

absl::Status SampledPricer::PriceRows(int step, const SchedulePosition& when,
                                      std::span<const double> spots, size_t first, size_t rows,
                                      const PriceColumns& columns) const {
  const size_t assets = process_.shape().state_size;
  const Columns log_spots = LogColumns(spots.subspan(first * assets, rows * assets), assets);
  const bool crosses = !columns.cross_gamma.empty();
  const HoldingGreeks greeks = {.slopes = !columns.delta.empty(),
                                .bends = crosses || !columns.gamma.empty(),
                                .thetas = !columns.theta.empty()};
  Holding holding{.values = Columns(1, rows)};
  Columns cross_bends;
  if (step < *process_.shape().horizon) {
    KTD_RETURN_IF_ERROR(
        holding_.Compute(step, when.time, log_spots, greeks, columns.effort, holding));
    if (crosses) {
      KTD_ASSIGN_OR_RETURN(cross_bends,
                           holding_.CrossBends(step, when.time, log_spots, columns.effort));
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    const size_t out = first + row;
    const std::span<const double> prices = spots.subspan(out * assets, assets);
    if (!WriteBasketRow(process_.problem(), when, prices, holding.values[0][row], out, columns))
      continue;
    if (greeks.thetas) columns.theta[out] = holding.thetas[0][row];
    for (size_t i = 0; i < assets; ++i) {
      const size_t cell = out * assets + i;
      if (greeks.slopes) columns.delta[cell] = holding.slopes[i][row] / prices[i];
      if (!columns.gamma.empty())
        columns.gamma[cell] = holding.bends[i][row] / (prices[i] * prices[i]);
      for (size_t j = 0; crosses && j < assets; ++j) {
        const double bend = i == j ? holding.bends[i][row] : cross_bends[i * assets + j][row];
        columns.cross_gamma[cell * assets + j] = bend / (prices[i] * prices[j]);
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RegionAtTime>> SampledPricer::ExerciseRegions() const {
  if (process_.shape().state_size > 1) return NoRegionsForBasket();
  std::vector<RegionAtTime> regions;
  for (const double time : process_.problem().contract.exercise_times) {
    if (Interrupted()) return absl::CancelledError("the query was interrupted");
    KTD_ASSIGN_OR_RETURN(regions.emplace_back(time).spots, ExerciseRegion(trained_.StepAt(time)));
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
  const double now = process_.events()[step].time;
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
  return holding_.bytes() + process_.events().size() * (sizeof(BasketEvent) + step_bytes);
}

}  // namespace kerneltd
