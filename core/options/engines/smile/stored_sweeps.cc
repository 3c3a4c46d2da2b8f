#include "core/options/engines/smile/stored_sweeps.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"

// A file holds values at the nodes. Modes would depend on the signs that an eigensolver happens to
// give.

namespace kerneltd {
namespace {

// These bound the work of opening a file. No grid that is laid comes near the last three.
constexpr size_t kMostPriceNodes = 640;
constexpr size_t kMostVarianceNodes = 48;
constexpr Interval kWindowWidths = {1e-9, 400};
constexpr Interval kExponents = {-0.99999, 50};
constexpr Interval kTicksInLife = {1, 1 << 16};

absl::Status Require(bool holds, absl::string_view fault) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the model has ", fault));
}

bool IsSound(const PriceLayout& prices) {
  return prices.nodes > 0 && prices.nodes <= kMostPriceNodes &&
         prices.nodes % (2 * kModeBlock) == 0 && prices.crowding >= 0 &&
         prices.crowding <= kMostCrowding && kWindowWidths.Contains(prices.window.width()) &&
         prices.window.Contains(prices.centre);
}

bool IsSound(const VarianceLayout& variances) {
  return variances.nodes > 0 && variances.nodes <= kMostVarianceNodes &&
         variances.nodes % kOrderBlock == 0 && variances.offset > 0 && variances.range.low >= 0 &&
         variances.range.width() > 0 && kExponents.Contains(variances.low_exponent) &&
         kExponents.Contains(variances.high_exponent);
}

bool IsSound(const OptionProblem& problem, const SmileGrid& grid) {
  return IsSound(grid.prices) && kTicksInLife.Contains(problem.contract.expiry() / grid.tick) &&
         grid.start == 0 &&
         (problem.market.assets[0].heston ? IsSound(grid.variances) : grid.variances.nodes == 1);
}

KernelExpansion ToExpansion(const SmileNodes& nodes, double time, SmileValue value) {
  std::vector<double> scratch(value.rows.size());
  nodes.prices().ToValues(value.rows, scratch);
  return {.feature_count = nodes.variances() ? 2 : 1,
          .centres = SincCentres{nodes.grid(), time, value.left, value.right},
          .weights = std::move(value.rows)};
}

absl::StatusOr<DatedValue> ValueOf(const SmileNodes& nodes, const KernelExpansion& expansion) {
  const auto& centres = std::get<SincCentres>(expansion.centres);
  KTD_RETURN_IF_ERROR(
      Require(centres.grid == nodes.grid() && expansion.weights.size() == nodes.spots().size(),
              "kernels that do not fit their grid"));
  double size = std::abs(AtSpot(centres.left, 1)) + std::abs(AtSpot(centres.right, 1));
  for (const double weight : expansion.weights) size += std::abs(weight);
  KTD_RETURN_IF_ERROR(Require(std::isfinite(size), "a number that is not finite"));
  DatedValue dated = {centres.time, {centres.left, centres.right, expansion.weights}};
  std::vector<double> scratch(expansion.weights.size());
  nodes.prices().ToModes(dated.value.rows, scratch);
  return dated;
}

// An American option keeps none. Any other keeps its expiry, and perhaps earlier events in turn.
bool AreKeptDates(const OptionProblem& problem, const SmileGrid& grid,
                  std::span<const DatedValue> dates) {
  if (problem.contract.american_from) return dates.empty();
  const std::vector<SmileEvent> events = ScheduleOf(problem, grid).events;
  auto event = events.rbegin();
  for (const DatedValue& date : dates) {
    event = std::ranges::find(event, events.rend(), date.time, &SmileEvent::time);
    if (event == events.rend()) return false;
    ++event;
  }
  return !dates.empty() && dates[0].time == events.back().time;
}

absl::StatusOr<std::shared_ptr<const SmileSweep>> SweepOf(
    const OptionProblem& problem, std::span<const KernelExpansion> expansions) {
  const SmileGrid& grid = std::get<SincCentres>(expansions[0].centres).grid;
  KTD_RETURN_IF_ERROR(Require(IsSound(problem, grid), "an unsound grid"));
  const auto nodes = std::make_shared<SmileNodes>(grid);
  KTD_ASSIGN_OR_RETURN(DatedValue today, ValueOf(*nodes, expansions[0]));
  std::vector<DatedValue> dates;
  for (const KernelExpansion& expansion : expansions.subspan(1)) {
    KTD_ASSIGN_OR_RETURN(dates.emplace_back(), ValueOf(*nodes, expansion));
  }
  KTD_RETURN_IF_ERROR(
      Require(AreKeptDates(problem, grid, dates), "dates that are not the option's"));
  return std::make_shared<SmileSweep>(problem, SmileHolding{nodes, std::move(today.value)},
                                      std::move(dates));
}

}  // namespace

std::vector<KernelExpansion> ToExpansions(const RefinedSweep& sweeps) {
  std::vector<KernelExpansion> expansions;
  for (const SmileSweep* sweep : {&sweeps.coarse(), &sweeps.fine()}) {
    const SmileHolding& today = sweep->holding();
    expansions.push_back(ToExpansion(*today.nodes, today.time, today.value));
    for (const auto& [time, value] : sweep->dates())
      expansions.push_back(ToExpansion(*today.nodes, time, value));
  }
  return expansions;
}

absl::StatusOr<RefinedSweep> SweepsOf(const OptionProblem& problem, const SmileFocus& focus,
                                      const SmileGoal& goal,
                                      std::span<const KernelExpansion> expansions) {
  std::vector<size_t> starts;
  for (size_t index = 0; index < expansions.size(); ++index) {
    const auto* centres = std::get_if<SincCentres>(&expansions[index].centres);
    KTD_RETURN_IF_ERROR(Require(centres != nullptr, "kernels that are not a smile's"));
    if (centres->time == 0) starts.push_back(index);
  }
  KTD_RETURN_IF_ERROR(Require(starts.size() == 2 && starts[0] == 0, "other than two sweeps"));
  KTD_ASSIGN_OR_RETURN(auto coarse, SweepOf(problem, expansions.first(starts[1])));
  KTD_ASSIGN_OR_RETURN(auto fine, SweepOf(problem, expansions.subspan(starts[1])));
  RefinedSweep sweeps(problem, focus, goal, std::move(coarse), std::move(fine));
  KTD_RETURN_IF_ERROR(Require(sweeps.error() < 1, "sweeps that disagree"));
  return sweeps;
}

}  // namespace kerneltd
