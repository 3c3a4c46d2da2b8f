#include "core/options/engines/bermudan/bermudan_option.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/kernels/expansion_check.h"
#include "core/options/engines/bermudan/bermudan_engine.h"
#include "core/options/engines/bermudan/bermudan_sweep.h"
#include "core/options/engines/bermudan/expected_backup.h"
#include "core/options/engines/bermudan/price_rows.h"
#include "core/options/engines/bermudan/sweep_cost.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr double kSecondsPerRow = 3e-8;
// To solve again the step that holds a time between two events.
constexpr double kSecondsPerKernel = 5e-8;

}  // namespace

absl::StatusOr<std::unique_ptr<const SolvedOption>> BermudanOption::Solve(
    const OptionProblem& problem, const Coverage& coverage) {
  auto option = std::make_unique<BermudanOption>(problem, coverage, TimelineOf(problem, coverage),
                                                 std::span<const KernelExpansion>());
  KTD_ASSIGN_OR_RETURN(option->own_continuation_,
                       SweepBackward(problem, coverage, option->events_));
  option->continuation_ = option->own_continuation_;
  return option;
}

BermudanOption::BermudanOption(const OptionProblem& problem, const Coverage& coverage,
                               std::vector<Event> events,
                               std::span<const KernelExpansion> continuation)
    : problem_(problem),
      coverage_(coverage),
      events_(std::move(events)),
      continuation_(continuation) {}

absl::Status BermudanOption::Price(const SchedulePosition& when, std::span<const double> spots,
                                   const PriceColumns& columns,
                                   std::span<const Neighbour> neighbours) const {
  std::optional<PanelTable> table;
  absl::FixedArray<double> bounded(neighbours.empty() ? 0 : spots.size());
  KTD_RETURN_IF_ERROR(WriteRows(when, spots, columns, bounded, table));
  for (const auto& [option, changes] : neighbours) {
    KTD_RETURN_IF_ERROR(
        static_cast<const BermudanOption*>(option)->WriteRows(when, spots, {}, changes, table));
    std::ranges::transform(changes, bounded, changes.begin(), std::minus());
  }
  return absl::OkStatus();
}

absl::Status BermudanOption::WriteRows(const SchedulePosition& when, std::span<const double> spots,
                                       const PriceColumns& columns, std::span<double> bounded,
                                       std::optional<PanelTable>& table) const {
  const size_t index = EventAt(when.time);
  const Event& event = events_[index];
  if (when.time <= event.time + kTimeTolerance) {
    PriceRows(problem_, when, event, SumOf(ContinuationAfter(index)), spots, columns, bounded,
              table);
    return absl::OkStatus();
  }
  // Between events, the stored nodes are too far apart for the shorter step's narrower kernel.
  const Event& next = events_[index + 1];
  KernelExpansion between = WorthlessExpansion();
  ExpectedBackup backup(problem_.contract.sign());
  backup.ExpectBoundaryOf(ContinuationAfter(index));
  KTD_RETURN_IF_ERROR(backup.Apply(SumOf(ContinuationAfter(index + 1)), next,
                                   StepBetween(problem_.market, when.time, next.time), between,
                                   LogPricesRead(problem_.contract, spots, table)));
  PriceRows(problem_, when, event, SumOf(between), spots, columns, bounded, table);
  return absl::OkStatus();
}

absl::StatusOr<double> BermudanOption::ErrorAt(const SchedulePosition& /*when*/) const {
  return BermudanError(problem_);
}

PricingCost BermudanOption::Cost(const SchedulePosition& when) const {
  const size_t index = EventAt(when.time);
  const bool is_between = when.time > events_[index].time + kTimeTolerance;
  const size_t kernels = is_between ? ContinuationAfter(index).weights.size() : 0;
  return {kSecondsPerKernel * static_cast<double>(kernels), kSecondsPerRow};
}

absl::StatusOr<std::vector<RegionAtTime>> BermudanOption::ExerciseRegions() const {
  const Contract& contract = problem_.contract;
  std::vector<RegionAtTime> regions;
  PanelCoupling coupling;
  Outline outline;
  ExerciseRegion region;
  RegionSearch search = {.sign = contract.sign()};
  for (const double time : contract.exercise_times) {
    if (Interrupted()) return absl::CancelledError("the query was interrupted");
    std::vector<Interval>& spots = regions.emplace_back(time).spots;
    const size_t index = EventAt(time);
    if (!events_[index].may_exercise) continue;
    const PanelSum continuation = SumOf(ContinuationAfter(index));
    search.is_convex = events_[index].is_convex;
    FindOutline(continuation, outline);
    KTD_RETURN_IF_ERROR(FindExerciseRegion(continuation, outline, search, coupling, region));
    for (const auto [low, high] : region) {
      spots.push_back({contract.strike * std::exp(low), contract.strike * std::exp(high)});
      search.guess = contract.right == Right::kCall ? low : high;
    }
  }
  return regions;
}

// A volatility of zero leaves lines, and the least shift of it a curve between each two.
TrainingCost BermudanOption::CostOfNearby() const {
  OptionProblem nearby = problem_;
  ForwardCurve& variance = nearby.market.assets[0].variance;
  variance = variance.Shifted(nearby_shift());
  return BermudanSweepCost(nearby);
}

size_t BermudanOption::SolveBytes() const {
  size_t bytes = events_.size() * sizeof(Event);
  for (const KernelExpansion& expansion : continuation_) bytes += ExpansionBytes(expansion);
  return std::max<size_t>(bytes, CostOfNearby().peak_bytes);
}

size_t BermudanOption::EventAt(double time) const {
  return std::ranges::upper_bound(events_, time + kTimeTolerance, {}, &Event::time) -
         events_.begin() - 1;
}

const KernelExpansion& BermudanOption::ContinuationAfter(size_t event) const {
  return event < continuation_.size() ? continuation_[event] : WorthlessExpansion();
}

}  // namespace kerneltd
