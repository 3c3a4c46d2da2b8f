#ifndef CORE_MARKOV_LATTICE_NODES_NODE_WEIGHTS_H_
#define CORE_MARKOV_LATTICE_NODES_NODE_WEIGHTS_H_

#include <span>
#include <vector>

#include "core/markov/lattice/nodes/lattice.h"

namespace kerneltd::lattice {

// How to judge an error at each node of a lattice.
class NodeWeights {
 public:
  // `lattice` must outlive this.
  NodeWeights(const Analysis& analysis, const Lattice& lattice);

  // How much it is likely to matter in the box, from 0 to 1.
  const std::vector<double>& nearness() const { return nearness_; }
  // The root mean square of `values` over the nodes nearest the box.
  double SizeInBox(std::span<const double> values) const;

  // Raises each variable's `errors`, one for each cell of its axis, to what interpolating `values`
  // is likely to miss there, as a share of them.
  void RaiseErrors(std::span<const double> values, std::vector<std::vector<double>>& errors) const;

 private:
  const Analysis& analysis_;
  const Lattice& lattice_;
  std::vector<double> nearness_;
  double nearest_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_NODE_WEIGHTS_H_
