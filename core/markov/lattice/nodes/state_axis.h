#ifndef CORE_MARKOV_LATTICE_NODES_STATE_AXIS_H_
#define CORE_MARKOV_LATTICE_NODES_STATE_AXIS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/analysis/analysis.h"
#include "core/markov/lattice/nodes/mesh.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// One state variable's nodes, and what it takes to give it more. Immutable.
class VariableAxis {
 public:
  // Every whole number in `range`.
  static VariableAxis Table(Interval range);
  // The coarsest axis that interpolates a variable over `range`. `dimensions` counts all that do.
  static VariableAxis Coarsest(const Analysis& analysis, size_t variable, const Box& range,
                               size_t dimensions);

  // With about twice the cells. `errors` estimates the interpolation's error in each of these.
  VariableAxis Finer(std::span<const double> errors) const;
  // Keeps the nodes of `narrower` over its range, so that the two differ in nothing else.
  VariableAxis Around(const VariableAxis& narrower) const;

  const TentAxis& axis() const { return axis_; }
  // Whether it has a node wherever a step can lead, so that there is nothing to refine.
  bool exact() const { return exact_; }
  bool closed() const { return !shares_.empty(); }
  // False if the formulas jump in more places than it could give nodes.
  bool complete() const { return complete_; }

 private:
  size_t LeastParts() const;

  TentAxis axis_;
  bool exact_ = false;
  bool complete_ = true;
  bool whole_ = false;
  int level_ = 0;
  double narrowest_ = 1;
  // The ends and the fixed points.
  TentAxis frame_;
  Density even_;
  // Where each stretch of a closed frame is cut.
  std::vector<double> shares_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_STATE_AXIS_H_
