#include "core/options/engines/basket_row.h"

#include <algorithm>

namespace kerneltd {

bool WriteBasketRow(const OptionProblem& problem, const SchedulePosition& when,
                    std::span<const double> spots, double holding, size_t row,
                    const PriceColumns& columns) {
  // Kernels can dip below zero, where an option cannot.
  const double continuation = std::max(holding, 0.0);
  const double intrinsic = problem.contract.Payoff(problem.Level(spots));
  const bool exercise = when.exercisable && intrinsic > 0 && intrinsic >= continuation;
  columns.continuation[row] = continuation;
  columns.intrinsic[row] = intrinsic;
  columns.exercise[row] = exercise;
  columns.price[row] = exercise ? intrinsic : continuation;
  if (!exercise && continuation > 0) return true;

  const auto cells = [&](std::span<double> column) {
    const size_t width = column.size() / columns.price.size();
    return column.subspan(row * width, width);
  };
  for (const auto column : {columns.delta, columns.gamma, columns.cross_gamma, columns.theta}) {
    std::ranges::fill(cells(column), 0);
  }
  if (exercise && !columns.delta.empty()) {
    problem.LevelSlopes(spots, cells(columns.delta));
    // Adding zero takes the sign off a negative zero.
    for (double& delta : cells(columns.delta)) delta = problem.contract.sign() * delta + 0.0;
  }
  return false;
}

}  // namespace kerneltd
