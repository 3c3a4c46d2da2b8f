#include "core/options/engines/bermudan/price_rows.h"

#include <algorithm>
#include <cmath>

#include "absl/container/fixed_array.h"
#include "core/linalg/column_math.h"
#include "core/options/engines/held_row.h"

namespace kerneltd {
namespace {

// Kernels are summed at fewer rows than this in less time than a table takes to make.
constexpr size_t kRowsToRepayTable = 400;
constexpr size_t kRowsAtOnce = 64;

Interval HullOf(std::span<const double> values) {
  Interval hull = {kInfinity, -kInfinity};
  for (const double value : values) hull = {std::min(value, hull.low), std::max(value, hull.high)};
  return hull;
}

// Makes `table` for the points `logs` if they repay it, or refills the one that there is.
void Tabulate(const PanelSum& continuation, std::span<const double> logs,
              std::optional<PanelTable>& table) {
  const auto sum = [&](double x) { return continuation.At(x); };
  if (table) return table->Refill(sum);
  const bool is_slow = continuation.centres().interpolating;
  const size_t points = is_slow || logs.size() >= kRowsToRepayTable ? logs.size() : 0;
  table.emplace(sum, continuation.centres().bandwidth, HullOf(logs.first(points)), points);
}

}  // namespace

Interval LogPricesRead(const Contract& contract, std::span<const double> spots,
                       const std::optional<PanelTable>& table) {
  // A table has samples beyond its points.
  if (table ? !table->empty() : spots.size() >= kRowsToRepayTable) return {-kInfinity, kInfinity};
  const Interval hull = HullOf(spots);
  return {std::log(RowWriter::Moneyness(hull.low, contract.strike)),
          std::log(RowWriter::Moneyness(hull.high, contract.strike))};
}

void PriceRows(const OptionProblem& problem, const SchedulePosition& when, const Event& event,
               const PanelSum& continuation, std::span<const double> spots,
               const PriceColumns& columns, std::span<double> bounded,
               std::optional<PanelTable>& table) {
  const double strike = problem.contract.strike;
  const RowWriter writer(problem, when, columns);
  // This column holds each row's log moneyness until the row is priced.
  const std::span<double> logs = bounded.empty() ? columns.continuation : bounded;
  std::ranges::transform(spots, logs.begin(), [&](double spot) { return writer.Moneyness(spot); });
  if (logs.size() == 1) {
    logs[0] = std::log(logs[0]);
  } else {
    LogEach(logs, logs);
  }
  Tabulate(continuation, logs, table);

  const PriceLine trend = continuation.trend();
  const double least_convexity = event.is_convex ? 0 : -kInfinity;
  const auto write = [&](size_t row, const Jet& jet) {
    const double spot = spots[row];
    const double level = strike * (jet.value + trend.constant);
    if (!bounded.empty()) bounded[row] = level + trend.slope * std::min(spot, strike);
    if (columns.price.empty()) return;
    writer.Write(row, spot,
                 {.value = level + trend.slope * spot,
                  .delta = jet.slope * (1 / writer.Moneyness(spot)) + trend.slope,
                  .convexity = std::max(jet.convexity, least_convexity),
                  .beats_exercise = !event.may_exercise});
  };
  absl::FixedArray<Jet, kRowsAtOnce> jets(std::min(spots.size(), kRowsAtOnce));
  for (size_t first = 0; first < spots.size(); first += kRowsAtOnce) {
    const auto points = logs.subspan(first, std::min(kRowsAtOnce, spots.size() - first));
    if (table->empty()) {
      continuation.AtEach(points, jets);
    } else {
      std::ranges::transform(points, jets.begin(), [&](double point) {
        return table->At([&](double x) { return continuation.At(x); }, point);
      });
    }
    for (size_t index = 0; index < points.size(); ++index) write(first + index, jets[index]);
  }
}

}  // namespace kerneltd
