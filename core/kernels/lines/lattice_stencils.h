#ifndef CORE_KERNELS_LINES_LATTICE_STENCILS_H_
#define CORE_KERNELS_LINES_LATTICE_STENCILS_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

// A lattice's last count is a multiple of this, so that its lines are whole vectors.
inline constexpr int kLatticeBlock = 8;

// Bandwidths beyond which a node is left out of a lattice's sum. At 4.7 a bandwidth of 0.85 still
// fits one block and loses 3e-6 of the sum, and one of sqrt(2) fits two and loses 2e-8.
inline constexpr double kLatticeReach = 4.7;

// For each of a batch of points, the Gaussian weights of the lattice nodes around it. A Gaussian
// is a product over the axes, so a point costs one exponential per node of an edge, not of the box.
class LatticeStencils {
 public:
  // `points` has a column for each of the one to three `counts`, in units of the spacing.
  // `bandwidths` holds one for all points or one for each, and `reach` is in bandwidths.
  void Place(std::span<const int> counts, const Columns& points, std::span<const double> bandwidths,
             double reach = kLatticeReach);

  // Scales each point's weights to sum to 1.
  void Normalise();

  // The sum over the nodes of the point's weights times `values`, which has one entry per node.
  double Dot(size_t point, const double* values) const;

  // Adds `amount` times the point's weights to `values`.
  void Add(size_t point, double amount, double* values) const;

  // Lattices of fewer than three axes have leading ones of a single node.
  struct Layout {
    std::array<size_t, 3> strides;
    // Nodes covered on each axis, and where its factors start among a point's.
    std::array<size_t, 3> widths;
    std::array<size_t, 3> starts;
    size_t factors_per_point;
    // Each point's first node.
    std::vector<size_t> corners;
    std::vector<double> factors;
  };

 private:
  Layout layout_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_LATTICE_STENCILS_H_
