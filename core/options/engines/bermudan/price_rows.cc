#include "core/options/engines/bermudan/price_rows.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_math.h"
#include "core/options/engines/held_row.h"

namespace kerneltd {
namespace {

// Sets `logs` to each row's log moneyness, and makes or refills `table` for them.
void Tabulate(const PanelSum& continuation, std::span<const double> spots, const RowWriter& writer,
              std::span<double> logs, std::optional<PanelTable>& table) {
  std::ranges::transform(spots, logs.begin(), [&](double spot) { return writer.Moneyness(spot); });
  LogEach(logs, logs);
  const auto sum = [&](double x) { return continuation.At(x); };
  if (table) return table->Refill(sum);
  Interval span = {kInfinity, -kInfinity};
  for (const double x : logs) span = Hull(span, {x, x});
  table.emplace(sum, continuation.centres().bandwidth, span, spots.size());
}

}  // namespace

void PriceRows(const OptionProblem& problem, const SchedulePosition& when, const Event& event,
               const PanelSum& continuation, std::span<const double> spots,
               const PriceColumns& columns, std::span<double> bounded,
               std::optional<PanelTable>& table) {
  const double strike = problem.contract.strike;
  const RowWriter writer(problem, when, columns);
  // This column holds each row's log moneyness until the row is priced.
  const std::span<double> logs = bounded.empty() ? columns.continuation : bounded;
  Tabulate(continuation, spots, writer, logs, table);

  const PriceLine trend = continuation.trend();
  const double least_convexity = event.is_convex ? 0 : -kInfinity;
  for (size_t row = 0; row < spots.size(); ++row) {
    const double spot = spots[row];
    const Jet jet = table->At([&](double x) { return continuation.At(x); }, logs[row]);
    const double level = strike * (jet.value + trend.constant);
    if (!bounded.empty()) bounded[row] = level + trend.slope * std::min(spot, strike);
    if (columns.price.empty()) continue;
    writer.Write(row, spot,
                 {.value = level + trend.slope * spot,
                  .delta = jet.slope * (1 / writer.Moneyness(spot)) + trend.slope,
                  .convexity = std::max(jet.convexity, least_convexity),
                  .beats_exercise = !event.may_exercise});
  }
}

}  // namespace kerneltd
