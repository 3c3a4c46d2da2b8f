#ifndef CORE_MARKOV_LATTICE_ANALYSIS_FEATURE_CHOICE_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_FEATURE_CHOICE_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// Chooses the nodes through which some formulas read the state and the action. `stock + action - d`
// may have the features `stock` and `action`, or only their sum, whose lattice is far smaller.
class FeatureChooser {
 public:
  // `formulas` must outlive this.
  explicit FeatureChooser(const Formulas& formulas);

  // Features for each group of formulas, so that the lattice of them all is small. None reads a
  // draw or the step.
  std::vector<std::vector<NodeId>> Choose(const std::vector<std::vector<NodeId>>& groups);

 private:
  // Every choice lies between these two.
  std::vector<NodeId> Outermost(std::span<const NodeId> outputs) const;
  std::vector<NodeId> Inputs(std::span<const NodeId> outputs) const;

  std::vector<NodeId> Cheapest(std::span<const NodeId> outputs, std::span<const NodeId> shared);
  // The logarithm of the size of the lattice of `features` and `shared` together.
  double Cost(std::vector<NodeId> features, std::span<const NodeId> shared);
  double NodeCount(NodeId feature) const;

  const Formulas& formulas_;
  Columns sample_;
  // Another, much of it at the ends of the box and of the controls.
  Columns extremes_;
  absl::flat_hash_map<NodeId, double> node_counts_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_FEATURE_CHOICE_H_
