#ifndef CORE_MARKOV_LATTICE_NODES_FIXED_POINTS_H_
#define CORE_MARKOV_LATTICE_NODES_FIXED_POINTS_H_

#include <cstddef>
#include <vector>

#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/analysis/analysis.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// A value of a state variable at which every lattice must have a node.
struct FixedPoint {
  double at = 0;
  // What the value function may do there. At a smooth one it may have a narrow feature.
  Joint joint = Joint::kSmooth;
};

struct FixedPoints {
  // Ascending.
  std::vector<FixedPoint> points;
  // Whether steps map the stretches between them onto one another, as a store's lots do.
  bool closed = false;
  // Whether every switch of the formulas themselves is among them.
  bool complete = true;
};

// How near a jump its twin nodes stand, as a share of Scale::SizeAt.
inline constexpr double kTwinGap = 1e-13;

// Where the problem's formulas switch or peak along one variable, wherever the others are in
// `range`. The search is numerical, so how a threshold is spelled does not matter.
FixedPoints FindSwitchingPoints(const Analysis& analysis, size_t variable, const Box& range,
                                size_t most);

// The same, with the points from which steps lead to those.
FixedPoints FindFixedPoints(const Analysis& analysis, size_t variable, const Box& range,
                            size_t most);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_FIXED_POINTS_H_
