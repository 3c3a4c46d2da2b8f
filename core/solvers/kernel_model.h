#ifndef CORE_SOLVERS_KERNEL_MODEL_H_
#define CORE_SOLVERS_KERNEL_MODEL_H_

#include <optional>
#include <vector>

#include "core/formula/formula_node.h"
#include "core/kernels/kernel_expansion.h"
#include "core/support/interval.h"

namespace kerneltd {

// How one state variable of a formula problem enters the kernels.
struct StateAxis {
  // Where the process goes. Continuation values are constant beyond it.
  Interval range;
  // Whether each whole number in `range` has outputs of its own. Otherwise it gives a feature.
  bool levelled = false;
  // The feature is asinh((x - centre) / scale), or x - centre if the scale is zero.
  double centre = 0;
  double scale = 0;
};

// What solved a problem, and so how its expansions are read.
enum class EngineKind {
  // The solvers of core/solvers, on the problem's Process.
  kSampled,
  // Expected TD on one asset, from one exercise date to the next.
  kBermudan,
  // The same in the limit of continuous time.
  kAmerican,
  // Lattice TD on a formula problem.
  kLattice,
  // Expected TD on a lattice, for two to four assets.
  kSmallBasket,
  // Expected TD on one asset with Heston's variance, jumps, or both.
  kSmile,
};

// How a lattice model's expansions make up an action's continuation value:
//
//   C_t,a(x) = sum_k coefficient_k(x, a, t) * expansion_k(features_k(x, a, t)).
//
// An expansion has an output for each step, or one for them all.
struct LatticeFormulas {
  struct Term {
    NodeId coefficient = 0;
    std::vector<NodeId> features;
  };

  // Their inputs are those of the problem's formulas, less the noise.
  std::vector<FormulaNode> nodes;
  std::vector<Term> terms;
  // How finely to search for the best controls, as in a ControlSearch.
  int control_level = 0;
};

// The optional features of a sampled option's kernels. See BasketFeatures.
struct FeatureSet {
  bool proxy = false;
  bool shares = false;
};

// What a solver learns. With its problem it answers every query.
struct KernelModel {
  EngineKind engine = EngineKind::kSampled;
  // The continuation values (see Process) at each step; a single one for an infinite horizon. For
  // a lattice model, one for each term of its formulas instead.
  std::vector<KernelExpansion> continuation;
  // The states that it answers for, from step 0 on; the last box holds for every later step.
  // Empty if it answers everywhere.
  std::vector<Box> regions;
  // For a formula problem, one per state variable.
  std::vector<StateAxis> axes;
  // In place of the axes, for a formula problem solved on a lattice of tents.
  LatticeFormulas lattice;
  // For a recorded problem: whether its rows gave costs, whose negatives were learned.
  bool negated = false;
  // For a sampled option, unless it is from a file of format 1 or 2.
  std::optional<FeatureSet> features;
  // For a small basket: its lattices' nodes for each deviation of a step.
  double density = 0;
  // For an option whose queries may solve again: the error to aim for, in strikes.
  double tolerance = 0;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KERNEL_MODEL_H_
