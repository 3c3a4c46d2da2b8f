#include "core/solvers/duality/stopping_intervals.h"

#include <cmath>

#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/support/bisection.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kCells = 1024;
constexpr int kBisections = 32;

}  // namespace

absl::StatusOr<std::vector<Interval>> StoppingIntervals(const Process& process, int step,
                                                        const ExpansionEvaluator& continuation,
                                                        Interval range) {
  const Lookahead lookahead(process);
  Columns grid(1, kCells + 1);
  for (size_t i = 0; i <= kCells; ++i) {
    grid[0][i] = std::lerp(range.low, range.high, static_cast<double>(i) / kCells);
  }
  GreedyValues on_grid;
  KTD_RETURN_IF_ERROR(lookahead.EvaluateGreedily(step, grid, &continuation, on_grid));

  std::vector<Interval> intervals;
  if (on_grid.choices[0] == kStop) intervals.push_back(range);
  Columns middle(1, 1);
  GreedyValues at_middle;
  for (size_t i = 1; i <= kCells; ++i) {
    const bool stops = on_grid.choices[i] == kStop;
    if (stops == (on_grid.choices[i - 1] == kStop)) continue;
    const auto has_switched = [&](double state) -> absl::StatusOr<bool> {
      middle[0][0] = state;
      KTD_RETURN_IF_ERROR(lookahead.EvaluateGreedily(step, middle, &continuation, at_middle));
      return (at_middle.choices[0] == kStop) == stops;
    };
    KTD_ASSIGN_OR_RETURN(const Interval cell,
                         Bisect({grid[0][i - 1], grid[0][i]}, kBisections, has_switched));
    if (stops) {
      intervals.push_back({cell.high, range.high});
    } else {
      intervals.back().high = cell.low;
    }
  }
  return intervals;
}

}  // namespace kerneltd
