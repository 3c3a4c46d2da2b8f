#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_FIT_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_FIT_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kerneltd {

// Values on a lattice have the last axis running fastest.

// In spacings. Equal Gaussians this wide sum to a constant within 5e-9; wider ones ring for longer
// at a kink.
inline constexpr double kInterpolatingBandwidth = 1;
// Kernels beyond the first and last points. One further out would add less than 1e-10.
inline constexpr int kLatticeMargin = 6;

// `counts` with the margins, and the last one rounded up to whole blocks.
std::vector<int> CountsWithMargins(std::span<const int> counts);

// The weights, on the lattice with margins, of the Gaussians that pass through `values`. This is
// the least-squares fit with as many kernels as points, but it takes time in proportion to their
// number.
std::vector<double> InterpolatingWeights(std::span<const int> counts, std::vector<double> values);

// Continues a function from the points where it is known to the rest of a lattice, along its slope
// at first, so that a fit meets no jump or kink at the edge of the known points.
class LatticeExtension {
 public:
  LatticeExtension() = default;
  // `known` covers any number of whole lattices. One with no known point is left alone.
  LatticeExtension(std::span<const int> counts, const std::vector<bool>& known);

  void Apply(double* values) const;

 private:
  // values[target] = 2 * values[near] - values[far]
  struct Step {
    uint32_t target;
    uint32_t near;
    uint32_t far;
    int layer;
  };
  std::vector<Step> steps_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_FIT_H_
