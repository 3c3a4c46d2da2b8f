#ifndef CORE_SAMPLING_GAUSS_HERMITE_H_
#define CORE_SAMPLING_GAUSS_HERMITE_H_

#include <vector>

namespace kerneltd {

// E[f(Z)] is about sum_i weights_i * f(nodes_i). Nodes ascend, and weights sum to 1.
struct QuadratureRule {
  std::vector<double> nodes;
  std::vector<double> weights;
};

// The rule of `count` nodes, from 1 to 256, for a standard normal Z. It is exact for polynomials
// of degree below 2 * count.
QuadratureRule GaussHermite(int count);

}  // namespace kerneltd

#endif  // CORE_SAMPLING_GAUSS_HERMITE_H_
