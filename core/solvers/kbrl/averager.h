#ifndef CORE_SOLVERS_KBRL_AVERAGER_H_
#define CORE_SOLVERS_KBRL_AVERAGER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/kernels/scattered/neighbour_search.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// For each of a batch of points, the centres that it is an average of.
struct Links {
  // `values` has one per centre.
  double Average(size_t point, std::span<const double> values) const {
    double sum = 0;
    for (size_t i = point * per_point; i < (point + 1) * per_point; ++i) {
      sum += weights[i] * values[centres[i]];
    }
    return sum;
  }

  size_t per_point = 0;
  // Both point after point. A point's weights sum to 1.
  std::vector<uint32_t> centres;
  std::vector<double> weights;
};

// If this many draws bring only one new point between them, the points are taken to be few.
inline constexpr size_t kRepeatsWhenExhaustive = 8;

// KBRL's normalised kernel: centres, and each point's weights on those near it. Immutable.
class Averager {
 public:
  // About `count` Gaussians that span `box`, which has up to kMaxLatticeDimensions sides, none of
  // them empty. They need no search.
  static Averager OnLattice(const Box& box, size_t count);

  struct Kernels {
    KernelShape shape = KernelShape::kGaussian;
    // The length, in each feature, of a bandwidth of 1.
    std::vector<double> units;
    // By default each kernel's follows the distance to its neighbours.
    std::optional<double> bandwidth;
    // Whether the centres are all the points there are, so that they should not be blurred.
    bool exhaustive = false;
  };
  // Kernels on the rows of `features`, which are distinct.
  static Averager OnPoints(Columns features, const Kernels& kernels);

  // The links that OnPoints gives each point, and about what finding them takes.
  static int NeighbourCount(size_t dimensions, bool given_bandwidth);
  static double SearchNanoseconds(size_t dimensions);

  size_t size() const { return features_.rows(); }
  // A row per centre.
  const Columns& features() const { return features_; }

  void Link(const Columns& features, Links& links) const;
  // Each row's nearest centre.
  std::vector<uint32_t> Nearest(const Columns& features) const;

  // The average of `values`, which has a run of one per centre for each output. A NaN stands for
  // no value, and takes that of the nearest centre that has one.
  KernelExpansion Expansion(std::vector<double> values) const;

 private:
  Averager() = default;
  void LinkOnLattice(const Columns& positions, Links& links) const;

  // Without weights.
  KernelExpansion layout_;
  Columns features_;
  // Null on a lattice.
  std::shared_ptr<const NeighbourSearch> search_;
};

// One row of each set of equal rows, in ascending order of their values, which keeps near ones
// together. Just the first row if Interrupted.
std::vector<size_t> DistinctRows(const Columns& columns);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KBRL_AVERAGER_H_
