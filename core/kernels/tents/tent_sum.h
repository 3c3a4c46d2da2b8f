#ifndef CORE_KERNELS_TENTS_TENT_SUM_H_
#define CORE_KERNELS_TENTS_TENT_SUM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/kernels/tents/tent_axis.h"
#include "core/kernels/tents/tent_centres.h"

namespace kerneltd {

// Where a batch of points lies on a lattice. Copies share their stencils.
struct Places {
  // An axis along which some point is between two nodes.
  struct Between {
    size_t axis = 0;
    size_t stride = 0;
    std::shared_ptr<const Stencil[]> stencils;
  };

  Places() = default;
  // Every point starts at the first node.
  explicit Places(size_t count) : cells(count) {}

  // Gives the points their coordinates along an axis. Once for each axis, in any order.
  void Locate(const TentCentres& centres, size_t axis, std::span<const double> coordinates);

  // Calls `visit(node, weight, upper)` for each node whose tent is not zero at a point. Bit k of
  // `upper` says whether it is the upper one along `between[k]`.
  template <typename Visit>
  void ForCorners(size_t point, Visit visit) const {
    for (size_t upper = 0; upper < size_t{1} << between.size(); ++upper) {
      size_t node = cells[point];
      double weight = 1;
      for (size_t k = 0; k < between.size(); ++k) {
        const double fraction = between[k].stencils[point].fraction;
        node += (upper >> k & 1) * between[k].stride;
        weight *= (upper >> k & 1) != 0 ? fraction : 1 - fraction;
      }
      if (weight != 0) visit(node, weight, upper);
    }
  }

  // The lowest corner of each point's cell.
  std::vector<uint32_t> cells;
  absl::InlinedVector<Between, 3> between;
};

// A bit for each axis.
using AxisSet = uint64_t;
inline constexpr AxisSet kEveryAxis = ~AxisSet{0};

// The function that has given values at a lattice's nodes: a sum of tents, each bent along every
// axis as a Stencil describes. Immutable.
class TentSum {
 public:
  // `values` must outlive this. The tents are straight along axes that are not in `curved`.
  TentSum(const TentCentres& centres, std::span<const double> values, AxisSet curved = kEveryAxis);

  // `places` are on the same centres.
  void Evaluate(const Places& places, std::span<double> results) const;

 private:
  template <size_t kAxes>
  void EvaluateBetween(const Places& places, std::span<double> results) const;

  std::span<const double> values_;
  // For each axis; empty if it is straight.
  std::vector<std::vector<double>> curvatures_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_TENTS_TENT_SUM_H_
