#ifndef CORE_MARKOV_LATTICE_STORED_FORMULAS_H_
#define CORE_MARKOV_LATTICE_STORED_FORMULAS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formula/expression_graph.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd::lattice {

// A model holds its own features, so that reading it repeats none of the solver's choices.

// The terms, with only the nodes that they need.
LatticeFormulas ToStored(const ExpressionGraph& graph,
                         std::span<const LatticeFormulas::Term> terms);

// Adds the nodes to `graph`, which is that of a problem with `column_count` state variables and
// controls, and gives the terms there. INVALID_ARGUMENT if they are not formulas of its state,
// choice and step.
absl::StatusOr<std::vector<LatticeFormulas::Term>> FromStored(const LatticeFormulas& stored,
                                                              size_t column_count,
                                                              ExpressionGraph& graph);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_STORED_FORMULAS_H_
