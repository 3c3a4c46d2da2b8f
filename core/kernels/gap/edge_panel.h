#ifndef CORE_KERNELS_GAP_EDGE_PANEL_H_
#define CORE_KERNELS_GAP_EDGE_PANEL_H_

#include <array>

#include "core/kernels/gap/edge_rules.h"
#include "core/kernels/gap/gap_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// A region of low prices and a band above it.
inline constexpr int kMostEdges = 3;

// An edge of a put's exercise region over one panel of time.
struct EdgeCurve {
  // At the Radau nodes.
  std::array<double, kMostEdgeNodes> log_prices;
  // 1 if the put is held above the edge, and -1 if below.
  double side = 1;
  // Whether the polynomial is the price itself, as suits an edge that reaches zero, and not its
  // log.
  bool is_in_price = false;
};

// A stretch of time with flat rates, counted back from that of a GapSum. Over it the time value is
//
//   W(t, y) = sum(t, y) - integral over s < t of exp(-rate (t - s)) E[carry(u_s) 1{u_s is held}],
//
// and the edges are right if W is zero on them.
struct EdgePanel {
  bool is_held_at_zero() const { return edges[0].side < 0; }
  // Where an edge is at the panel's end.
  double Last(int edge) const { return edges[edge].log_prices[rules->node_count - 1]; }
  const KernelRule& kernel_rule() const {
    return has_many_kernels ? rules->many_kernels : rules->few_kernels;
  }

  const EdgeRules* rules;
  Diffusion diffusion;
  double years = 0;
  bool has_many_kernels = false;
  // In ascending order.
  int edge_count = 0;
  std::array<EdgeCurve, kMostEdges> edges;
};

// What is known of an edge before its panel is solved. Its places are log prices.
struct EdgeSearch {
  // Where it is when the panel begins. Minus infinity if it is born at zero.
  double start = 0;
  // Where to look for it first.
  double hint = 0;
  // It stays within these.
  Interval bounds;
  // Whether the bound on its exercised side is the middle of a band.
  bool bounds_band = false;
  // The variance below which the sum has no features.
  double smoothness = 0;
  // A time value this small may be noise.
  double slack = 0;
};

// Sets one edge, at each node, to where W would be zero if the edge had gone there straight.
void GuessEdge(const GapSum& sum, const EdgeSearch& search, int edge, EdgePanel& panel);

// Improves all the edges by Newton's method, until the next step would move W by less than about
// `tolerance`, or the method is not converging. Returns the rounds taken.
int SolveEdges(const GapSum& sum, double tolerance, EdgePanel& panel);

// The same edges, at kMostEdgeNodes in place of kGapBlock.
EdgePanel Refined(const EdgePanel& coarse);

// An edge at the times of EdgeRules::check, and W there.
struct EdgeResiduals {
  GapBlock::Column log_prices;
  GapBlock::Column time_values;
};

EdgeResiduals MeasureEdge(const GapSum& sum, const EdgePanel& panel, int edge);

// Takes `sum` back to the panel's end, and adds the kernels along its edges.
void CrossPanel(const EdgePanel& panel, GapSum& sum);

}  // namespace kerneltd

#endif  // CORE_KERNELS_GAP_EDGE_PANEL_H_
