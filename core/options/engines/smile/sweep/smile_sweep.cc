#include "core/options/engines/smile/sweep/smile_sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/smile/sweep/node_events.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// Weekly dates for a year are all kept. This bounds a model's file.
constexpr size_t kMostKeptValues = 64;

}  // namespace

SmileSweep::SmileSweep(const OptionProblem& problem, SmileHolding holding,
                       std::vector<DatedValue> dates)
    : right_(problem.contract.right),
      schedule_(ScheduleOf(problem, holding.nodes->grid())),
      holding_{std::move(holding.nodes), std::move(holding.value), grid().start,
               schedule_.first_step, schedule_.events[0].time},
      expectation_(problem.market, *holding_.nodes, schedule_.longest_step),
      dates_(std::move(dates)) {}

SmileSweep::SmileSweep(const OptionProblem& problem, const SmileGrid& grid, bool keeps_dates)
    : SmileSweep(problem, {.nodes = std::make_shared<SmileNodes>(grid)}, {}) {
  const SmileNodes& nodes = *holding_.nodes;
  SmileValue& value = holding_.value;
  value.rows.resize(nodes.spots().size());
  std::vector<double> scratch(value.rows.size());
  ApplyEvent(nodes, right_, schedule_.events.back(), {}, value, scratch);
  nodes.ToModes(value, scratch);
  SweepBack(schedule_.events.size() - 1, grid.start, value, keeps_dates ? &dates_ : nullptr);
}

void SmileSweep::SweepBack(size_t event, double time, SmileValue& value,
                           std::vector<DatedValue>* kept) const {
  const std::vector<SmileEvent>& events = schedule_.events;
  const SmileNodes& nodes = *holding_.nodes;
  const size_t stride = 1 + events.size() / kMostKeptValues;
  SmileExpectation::Workspace workspace;
  for (;; --event) {
    if (kept != nullptr && (events.size() - 1 - event) % stride == 0)
      kept->push_back({events[event].time, value});
    if (Interrupted()) return;
    const bool is_last = event == 0 || events[event - 1].time <= time + kTimeTolerance;
    expectation_.StepBack(is_last ? time : events[event - 1].time, events[event].time, value,
                          workspace);
    if (is_last) return;
    nodes.ToValues(value, workspace.scratch);
    // Only an American option's steps follow each other closely, and they weigh more than a date.
    std::span<const double> blurs;
    if (events[event - 1].exercise_weight > 1) blurs = workspace.blurs;
    ApplyEvent(nodes, right_, events[event - 1], blurs, value, workspace.scratch);
    nodes.ToModes(value, workspace.scratch);
  }
}

SmileHolding SmileSweep::HoldingAt(double time) const {
  if (time == holding_.time) return holding_;
  const DatedValue& next = *std::ranges::upper_bound(dates_.rbegin(), dates_.rend(),
                                                     time + kTimeTolerance, {}, &DatedValue::time);
  const std::vector<SmileEvent>& events = schedule_.events;
  const auto event = std::ranges::lower_bound(events, next.time, {}, &SmileEvent::time);
  const auto first = std::ranges::upper_bound(events, time + kTimeTolerance, {}, &SmileEvent::time);
  SmileHolding holding = {
      .nodes = holding_.nodes, .value = next.value, .time = time, .next_event = first->time};
  SweepBack(event - events.begin(), time, holding.value, nullptr);
  return holding;
}

size_t SmileSweep::bytes() const {
  const double doublings = 2 + std::log2(std::max(1.0, schedule_.longest_step / grid().tick));
  const size_t row_sets =
      dates_.size() + 2 + grid().variances.nodes * static_cast<size_t>(doublings);
  return sizeof(double) * holding_.value.rows.size() * row_sets +
         sizeof(SmileEvent) * schedule_.events.size();
}

double SmileSweepSeconds(const OptionProblem& problem, const SmileGrid& grid) {
  constexpr double kSecondsPerProduct = 1e-10;
  // As many products of Heston's matrices as building them takes.
  constexpr double kMatrixProducts = 8;
  const Contract& contract = problem.contract;
  const auto nodes = static_cast<double>(grid.prices.nodes);
  const auto rows = static_cast<double>(grid.variances.nodes);
  const double steps =
      static_cast<double>(contract.exercise_times.size() +
                          4 * problem.market.assets[0].dividends.size()) +
      (contract.american_from ? (contract.expiry() - *contract.american_from) / (3 * grid.tick)
                              : 0);
  return kSecondsPerProduct * nodes * rows *
         (steps * (nodes + 2 * rows + 50) + 2 * kMatrixProducts * rows * rows);
}

}  // namespace kerneltd
