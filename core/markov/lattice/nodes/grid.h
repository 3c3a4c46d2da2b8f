#ifndef CORE_MARKOV_LATTICE_NODES_GRID_H_
#define CORE_MARKOV_LATTICE_NODES_GRID_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "core/kernels/tents/tent_centres.h"
#include "core/markov/problem/markov_programs.h"
#include "core/support/columns.h"
#include "core/support/interval.h"
#include "core/support/whole_numbers.h"

namespace kerneltd::lattice {

// The coordinates of `count` nodes from `first` on. Each axis gets the column that `columns` gives
// it, or else its own.
Columns NodesOf(const TentCentres& centres, size_t first, size_t count,
                std::span<const size_t> columns = {});

// A number for each node: `combine` applied in turn to `start` and, along each axis, the entry of
// `by_axis` at the node's index.
template <typename T, typename Combine>
std::vector<T> OuterProduct(const std::vector<std::vector<T>>& by_axis, T start, Combine combine) {
  std::vector<T> product = {start};
  for (const std::vector<T>& factors : by_axis) {
    std::vector<T> longer;
    longer.reserve(product.size() * factors.size());
    for (const T& outer : product) {
      for (const T& factor : factors) longer.push_back(combine(outer, factor));
    }
    product = std::move(longer);
  }
  return product;
}

// From the low end of `range`, in steps of 1.
std::vector<double> WholeNumbers(Interval range);

// Those of the actions that go on, ascending and distinct. Never empty.
std::vector<double> ActionValues(const MarkovPrograms& programs);

// Cuts `count` things into parts that each have `size` of them, but for the last.
struct Batches {
  size_t parts() const { return (count + size - 1) / size; }
  size_t first(size_t part) const { return part * size; }
  size_t size_of(size_t part) const { return std::min(size, count - first(part)); }

  size_t count = 0;
  size_t size = 1;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_GRID_H_
