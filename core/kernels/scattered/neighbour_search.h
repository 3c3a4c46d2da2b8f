#ifndef CORE_KERNELS_SCATTERED_NEIGHBOUR_SEARCH_H_
#define CORE_KERNELS_SCATTERED_NEIGHBOUR_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/support/columns.h"

namespace kerneltd {

// For each of a batch of points, its `per_point` nearest centres, nearest first.
struct Neighbours {
  size_t per_point = 0;
  // Both point after point.
  std::vector<uint32_t> indices;
  std::vector<double> squared_distances;
};

// A k-d tree over fixed centres. Immutable. Building and searching obey an InterruptionScope.
class NeighbourSearch {
 public:
  // Copies `coordinates`, which holds `count` centres, at least one, coordinate after coordinate.
  NeighbourSearch(std::span<const double> coordinates, size_t count);
  explicit NeighbourSearch(const Columns& centres)
      : NeighbourSearch(centres.all(), centres.rows()) {}
  ~NeighbourSearch();

  // Finds `wanted` neighbours for each point, or all the centres if there are fewer.
  void Find(const Columns& points, size_t wanted, Neighbours& found) const;

 private:
  class Tree;
  std::unique_ptr<const Tree> tree_;
};

// The kernels of the neighbours, scaled to sum to 1 for each point, in the order of `found`.
void AveragingWeights(KernelShape shape, std::span<const double> bandwidths,
                      const Neighbours& found, std::vector<double>& weights);

}  // namespace kerneltd

#endif  // CORE_KERNELS_SCATTERED_NEIGHBOUR_SEARCH_H_
