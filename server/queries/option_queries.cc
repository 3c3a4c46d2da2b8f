#include "server/queries/option_queries.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/support/error_details.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"
#include "server/messages/interruption_latch.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_calendar.h"
#include "server/messages/options/option_greeks.h"
#include "server/messages/options/option_smile.h"
#include "server/queries/batch_slices.h"

namespace kerneltd {
namespace {

constexpr int kMaxSpots = 10'000'000;
// Its product with any forward factor is finite.
constexpr double kLargestSpot = 1e100;
// The work in a slice of a batch.
constexpr double kSliceSeconds = 2e-3;

absl::Status NotAnOption(const v1::Model& description) {
  return absl::InvalidArgumentError(absl::StrCat("model is ", Quoted(description.name()),
                                                 ", but that is not an option; call Evaluate"));
}

absl::Status NeedsHeston(absl::string_view field) {
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is given, but the model's asset has no heston"));
}

absl::StatusOr<SchedulePosition> ParseWhen(const v1::PriceRequest& request,
                                           const v1::Market& market, const Contract& contract) {
  double time = 0;
  if (request.has_at()) {
    KTD_ASSIGN_OR_RETURN(const OptionCalendar calendar, OptionCalendar::Create(market));
    KTD_ASSIGN_OR_RETURN(time, calendar.Years(request.at(), {"at"}));
  } else if (request.has_exercise_index()) {
    if (request.exercise_index() >= contract.exercise_times.size()) {
      return absl::OutOfRangeError(absl::StrCat("exercise_index is ", request.exercise_index(),
                                                ", but the expiry is at index ",
                                                contract.exercise_times.size() - 1));
    }
    time = contract.exercise_times[request.exercise_index()];
  } else if (!market.valuation_date().empty()) {
    return MissingField("at",
                        absl::StrCat("the model has a valuation date, ", market.valuation_date(),
                                     ", so give the date to price at"));
  }
  absl::StatusOr<SchedulePosition> position = Locate(contract, time);
  if (position.ok() || !request.at().has_date()) return position;
  return absl::OutOfRangeError(
      absl::StrCat(position.status().message(), " (", Quoted(request.at().date()),
                   " against a valuation date of ", market.valuation_date(), ")"));
}

absl::Status CheckSpots(std::span<const double> spots, size_t assets) {
  if (spots.size() > kMaxSpots || spots.size() % assets != 0) {
    return absl::InvalidArgumentError(absl::StrCat("spots has ", spots.size(),
                                                   " entries, but must have whole rows of ", assets,
                                                   ", and at most ", kMaxSpots, " entries"));
  }
  const auto bad =
      std::ranges::find_if_not(spots, [](double spot) { return spot > 0 && spot <= kLargestSpot; });
  if (bad == spots.end()) return absl::OkStatus();
  const size_t index = bad - spots.begin();
  return WithRow(InvalidField(absl::StrCat("spots[", index, "] (row ", index / assets, ")"), *bad,
                              "must be positive and at most ", kLargestSpot),
                 index / assets);
}

absl::Status CheckVariances(std::span<const double> variances, size_t rows,
                            const OptionProblem& problem) {
  if (variances.empty()) return absl::OkStatus();
  if (!problem.market.assets[0].heston) return NeedsHeston("variances");
  if (variances.size() != rows) {
    return absl::InvalidArgumentError(absl::StrCat("variances has ", variances.size(),
                                                   " entries, but must have one for each of ", rows,
                                                   " spot(s)"));
  }
  for (size_t row = 0; row < rows; ++row) {
    const absl::Status status = CheckVariance(variances[row], {"variances", static_cast<int>(row)});
    if (!status.ok()) return WithRow(status, row);
  }
  return absl::OkStatus();
}

PriceColumns AllotColumns(GreekSet greeks, size_t rows, size_t spots, v1::PriceResponse& response) {
  PriceColumns columns = {.price = Allot(response.mutable_price(), rows),
                          .continuation = Allot(response.mutable_continuation(), rows),
                          .intrinsic = Allot(response.mutable_intrinsic(), rows),
                          .exercise = Allot(response.mutable_exercise(), rows)};
  if (greeks.Has(v1::GREEK_DELTA)) columns.delta = Allot(response.mutable_delta(), spots);
  if (greeks.Has(v1::GREEK_GAMMA)) columns.gamma = Allot(response.mutable_gamma(), spots);
  if (greeks.Has(v1::GREEK_THETA)) columns.theta = Allot(response.mutable_theta_per_year(), rows);
  if (greeks.Has(v1::GREEK_VEGA)) columns.vega = Allot(response.mutable_vega(), spots);
  if (greeks.Has(v1::GREEK_RHO)) columns.rho = Allot(response.mutable_rho(), rows);
  if (greeks.Has(v1::GREEK_CROSS_GAMMA))
    columns.cross_gamma = Allot(response.mutable_cross_gamma(), spots * (spots / rows));
  if (greeks.Has(v1::GREEK_CORRELATION))
    columns.correlation = Allot(response.mutable_correlation(), rows);
  return columns;
}

size_t ReplyBytesPerRow(GreekSet greeks, size_t assets) {
  const size_t per_asset = greeks.Has(v1::GREEK_DELTA) + greeks.Has(v1::GREEK_GAMMA) +
                           greeks.Has(v1::GREEK_VEGA) + greeks.Has(v1::GREEK_CROSS_GAMMA) * assets;
  const size_t per_row = 3 + greeks.Has(v1::GREEK_THETA) + greeks.Has(v1::GREEK_RHO) +
                         greeks.Has(v1::GREEK_CORRELATION);
  return sizeof(bool) + sizeof(double) * (per_row + per_asset * assets);
}

Effort EffortOf(const v1::PriceRequest& request) {
  return request.approximate() ? Effort::kApproximate : Effort::kFull;
}

size_t SliceRows(const PricingCost& cost) {
  return static_cast<size_t>(std::max(kSliceSeconds / cost.row_seconds, 1.0));
}

// Only an imported file that no training produced can fail this.
absl::Status CheckFinite(const PriceColumns& columns) {
  for (const std::span<const double> column :
       {columns.continuation, columns.delta, columns.gamma, columns.theta, columns.vega,
        columns.rho, columns.cross_gamma, columns.correlation}) {
    if (!std::ranges::all_of(column, [](double value) { return std::isfinite(value); })) {
      return absl::OutOfRangeError("the model has no finite answer at one of these spots");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AnswerPrice(const v1::Model& description, const Model& model,
                         const v1::PriceRequest& request, const Executor& executor,
                         absl::FunctionRef<absl::Status()> interruption,
                         v1::PriceResponse& response) {
  if (model.pricer() == nullptr) return NotAnOption(description);
  const auto& problem = std::get<OptionProblem>(model.problem());
  KTD_ASSIGN_OR_RETURN(const GreekSet greeks, GreekSet::Parse(request.greeks()));
  std::span<const double> spots(request.spots().data(), request.spots().size());
  std::vector<double> trained_spots;
  if (spots.empty()) {
    for (const Asset& asset : problem.market.assets) trained_spots.push_back(asset.spot);
    spots = trained_spots;
  }
  const size_t assets = problem.market.assets.size();
  KTD_RETURN_IF_ERROR(CheckSpots(spots, assets));
  const std::span<const double> variances(request.variances().data(), request.variances().size());
  KTD_RETURN_IF_ERROR(CheckVariances(variances, spots.size(), problem));
  if (assets == 1 && greeks.Has(v1::GREEK_CORRELATION)) {
    return InvalidField("an entry of greeks", "GREEK_CORRELATION", "the option is on one asset");
  }
  KTD_ASSIGN_OR_RETURN(const SchedulePosition when,
                       ParseWhen(request, description.option().market(), problem.contract));

  response.set_version(description.version());
  response.set_years(when.time);
  response.set_exercisable(when.exercisable);
  response.set_next_exercise_index(static_cast<uint32_t>(when.next_exercise));
  const InterruptionLatch interrupted(interruption);
  const absl::StatusOr<double> error = [&] {
    const InterruptionScope scope(interrupted);
    return model.pricer()->ErrorAtRows(when, spots, variances);
  }();
  if (!error.ok()) return interrupted.cause().ok() ? error.status() : interrupted.cause();
  response.set_error_estimate(std::max(*error, description.summary().error_estimate()));
  const PriceColumns columns = AllotColumns(greeks, spots.size() / assets, spots.size(), response);
  const size_t rows = columns.price.size();
  const auto answer = [&](const BatchSlice& slice) {
    const PriceColumns part = {slice.Of(columns.price),
                               slice.Of(columns.continuation),
                               slice.Of(columns.intrinsic),
                               slice.Of(columns.exercise),
                               slice.Of(columns.delta),
                               slice.Of(columns.gamma),
                               slice.Of(columns.theta),
                               slice.Of(columns.vega),
                               slice.Of(columns.rho),
                               slice.Of(columns.cross_gamma),
                               slice.Of(columns.correlation),
                               slice.first_row,
                               EffortOf(request),
                               slice.Of(variances)};
    // Stops long work within a slice, such as the sweeps behind vega and rho.
    const InterruptionScope scope(interrupted);
    KTD_RETURN_IF_ERROR(model.pricer()->Price(when, slice.Of(spots), part));
    return CheckFinite(part);
  };
  const PricingCost cost = model.pricer()->Cost(when, greeks.wanted(), EffortOf(request));
  const size_t slice_rows = SliceRows(cost);
  // One row goes ahead of a long setup, such as a band's fit, so that not every thread repeats it.
  const bool leads = rows > slice_rows && cost.setup_seconds > kSliceSeconds;
  absl::Status status = leads ? answer({0, 1, rows}) : absl::OkStatus();
  if (status.ok()) status = ForEachSlice(rows, slice_rows, executor, interruption, answer);
  return interrupted.cause().ok() ? status : interrupted.cause();
}

absl::Status AnswerExerciseRegions(const v1::Model& description, const Model& model,
                                   const v1::ExerciseRegionsRequest& request, const Executor&,
                                   absl::FunctionRef<absl::Status()> interruption,
                                   v1::ExerciseRegionsResponse& response) {
  if (model.pricer() == nullptr) return NotAnOption(description);
  const auto& problem = std::get<OptionProblem>(model.problem());
  if (problem.market.assets.size() > 1) {
    return InvalidField("model", Quoted(description.name()),
                        "that is a basket, whose exercise regions are not intervals; call Price");
  }
  if (request.has_variance()) {
    if (!problem.market.assets[0].heston) return NeedsHeston("variance");
    KTD_RETURN_IF_ERROR(CheckVariance(request.variance(), {"variance"}));
  }
  const InterruptionLatch interrupted(interruption);
  const InterruptionScope scope(interrupted);
  const auto regions = request.has_variance()
                           ? model.pricer()->ExerciseRegionsAt(request.variance())
                           : model.pricer()->ExerciseRegions();
  KTD_RETURN_IF_ERROR(interrupted.cause());
  KTD_RETURN_IF_ERROR(regions.status());
  response.set_version(description.version());
  for (const auto& [time, intervals] : *regions) {
    v1::ExerciseRegionsResponse::Region& region = *response.add_regions();
    region.set_years(time);
    for (const auto [low, high] : intervals) {
      v1::Interval& spots = *region.add_spots();
      spots.set_low(low);
      spots.set_high(high);
    }
  }
  return absl::OkStatus();
}

QueryCost CostOf(const v1::Model& description, const Model& model,
                 const v1::PriceRequest& request) {
  const absl::StatusOr<GreekSet> greeks = GreekSet::Parse(request.greeks());
  if (model.pricer() == nullptr || !greeks.ok() || request.spots_size() > kMaxSpots) return {};
  const auto& problem = std::get<OptionProblem>(model.problem());
  const absl::StatusOr<SchedulePosition> when =
      ParseWhen(request, description.option().market(), problem.contract);
  if (!when.ok()) return {};
  const size_t assets = problem.market.assets.size();
  const size_t rows = std::max<size_t>(request.spots_size() / assets, 1);
  // Other variances than today's may be solved for, and each is interpolated to.
  constexpr PricingCost kVariancesCost = {5e-3, 3e-6};
  const double more = request.variances().empty() ? 0 : kVariancesCost.Seconds(rows);
  return {model.pricer()->Cost(*when, greeks->wanted(), EffortOf(request)).Seconds(rows) + more,
          rows * ReplyBytesPerRow(*greeks, assets)};
}

QueryCost CostOf(const v1::Model&, const Model& model, const v1::ExerciseRegionsRequest&) {
  // A boundary is searched for at each time, and a sampled model's takes longest.
  constexpr double kSecondsPerTime = 1e-4;
  constexpr size_t kBytesPerTime = 200;
  if (model.pricer() == nullptr) return {};
  const auto& [contract, market, spot_range] = std::get<OptionProblem>(model.problem());
  const Asset& asset = market.assets[0];
  // As ExerciseRegionsResponse says.
  const size_t times =
      contract.american_from
          ? 101 + 2 * (asset.dividends.size() + asset.proportional_dividends.size())
          : contract.exercise_times.size();
  // Under a smile, each may be solved again.
  constexpr double kSecondsPerSmileTime = 1e-3;
  return {(asset.has_smile() ? kSecondsPerSmileTime : kSecondsPerTime) * static_cast<double>(times),
          kBytesPerTime * times};
}

}  // namespace kerneltd
