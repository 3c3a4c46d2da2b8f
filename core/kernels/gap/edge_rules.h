#ifndef CORE_KERNELS_GAP_EDGE_RULES_H_
#define CORE_KERNELS_GAP_EDGE_RULES_H_

#include <array>
#include <vector>

#include "core/kernels/gap/gap_sum.h"

namespace kerneltd {

inline constexpr int kMostEdgeNodes = 2 * kGapBlock;

// Time within a panel runs backward, as z^2 of its length. An edge of the exercise region is a
// polynomial in z, through its values at Radau nodes. It has no starting value, so an expiry, a
// knot of a curve and the birth of a region are one case.
//
// This is one node of a quadrature over the panel so far, for kGapBlock times at once.
struct alignas(64) EdgeQuadratureNode {
  // From the node to the time, and the node's weight, in lengths of the panel.
  GapBlock::Column gaps;
  GapBlock::Column weights;
  // 1 / sqrt(gap).
  GapBlock::Column sharpness;
  // Each Radau node's Lagrange polynomial, here.
  std::array<GapBlock::Column, kMostEdgeNodes> basis;
};

struct EdgeQuadrature {
  // The z of each time.
  GapBlock::Column times;
  std::vector<EdgeQuadratureNode> nodes;
};

// The quadrature over a whole panel that gives its kernels.
struct KernelRule {
  // A block at a time. They crowd at the panel's end, for prices beside the edge.
  std::vector<EdgeQuadratureNode> blocks;
  // The longest time between two, as a share of the panel.
  double spacing = 0;
  // Closer to the edge than this many of the panel's deviations, they give a poor gamma.
  double layer = 0;
};

// The tables for panels with a number of Radau nodes.
struct EdgeRules {
  // For kGapBlock or kMostEdgeNodes. Built on first use, in under a millisecond.
  static const EdgeRules& For(int node_count);

  int node_count = 0;
  // Ascending, up to 1.
  std::array<double, kMostEdgeNodes> nodes = {};
  // Up to the Radau nodes, a block of them at a time.
  std::vector<EdgeQuadrature> collocation;
  // Up to times between the Radau nodes, by another rule, to measure what the edge misses there.
  EdgeQuadrature check;
  // The Lagrange polynomials at those times, and the share of the panel that each stands for.
  EdgeQuadratureNode at_checks;
  // For a panel whose kernels will spread before they are read, and for one whose gamma is wanted.
  KernelRule few_kernels;
  KernelRule many_kernels;
  // The Lagrange polynomials of kGapBlock Radau nodes, at these, a block of them at a time.
  std::vector<EdgeQuadratureNode> from_coarse;
  // The derivative in z of each Lagrange polynomial at the end.
  std::array<double, kMostEdgeNodes> end_slopes = {};
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_GAP_EDGE_RULES_H_
