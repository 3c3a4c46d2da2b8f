#include "core/markov/lattice/nodes/grid.h"

#include <algorithm>
#include <numeric>

#include "core/support/sort_unique.h"

namespace kerneltd::lattice {

Columns NodesOf(const TentCentres& centres, size_t first, size_t count,
                std::span<const size_t> columns) {
  Columns nodes(centres.axes.size(), count);
  for (size_t axis = 0; axis < centres.axes.size(); ++axis) {
    const std::vector<double>& own = centres.axes[axis].nodes;
    const size_t stride = centres.Stride(axis);
    size_t index = first / stride % own.size();
    size_t left = stride - first % stride;
    for (double& coordinate : nodes[columns.empty() ? axis : columns[axis]]) {
      coordinate = own[index];
      if (--left > 0) continue;
      left = stride;
      if (++index == own.size()) index = 0;
    }
  }
  return nodes;
}

std::vector<double> WholeNumbers(Interval range) {
  std::vector<double> numbers(static_cast<size_t>(range.width()) + 1);
  std::iota(numbers.begin(), numbers.end(), range.low);
  return numbers;
}

std::vector<double> ActionValues(const MarkovPrograms& programs) {
  std::vector<double> values;
  for (size_t action : programs.going_on) values.push_back(programs.actions[action].value);
  if (values.empty()) values.push_back(programs.actions[0].value);
  SortUnique(values);
  return values;
}

}  // namespace kerneltd::lattice
