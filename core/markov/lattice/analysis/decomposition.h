#ifndef CORE_MARKOV_LATTICE_ANALYSIS_DECOMPOSITION_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_DECOMPOSITION_H_

#include <cstddef>
#include <vector>

#include "core/markov/lattice/analysis/formulas.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd::lattice {

// State variables whose next values share draws, so that blocks move independently.
struct Block {
  std::vector<size_t> variables;
  std::vector<NodeId> next;
  // Indexes of the post-decision features that `next` reads, ascending. Earlier blocks may read the
  // first few too. A block with no draw has one variable, whose next value is its feature.
  std::vector<size_t> features;
  bool noisy = false;
};

// The drawn reward is the sum of these terms' `drawn` values, each times its coefficient, which is
// known before the draw.
struct RewardTerm : LatticeFormulas::Term {
  NodeId drawn = 0;
};

// A step in two halves. The state and the action decide the *post-decision features*, which are all
// that the noise acts on:
//
//   V(x) = max_a [known_reward + sum_k coefficient_k * R_k(features_k) + discount * C(features)]
//   C    = (P_1 x P_2 x ...) V,   with a matrix for each block, and R_k = E[drawn_k].
//
// So whatever kinks or jumps before the draw is exact, and only R and C are interpolated.
struct Decomposition {
  // Those with draws come first.
  std::vector<Block> blocks;
  std::vector<NodeId> features;
  std::vector<RewardTerm> rewards;
  // The state variables block by block, which is the order of a lattice's axes, and the inverse.
  std::vector<size_t> variable_of_axis;
  std::vector<size_t> axis_of_variable;
};

// The blocks' variables and next values alone.
std::vector<Block> FindBlocks(const Formulas& formulas);

Decomposition Decompose(Formulas& formulas);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_DECOMPOSITION_H_
