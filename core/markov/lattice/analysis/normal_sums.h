#ifndef CORE_MARKOV_LATTICE_ANALYSIS_NORMAL_SUMS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_NORMAL_SUMS_H_

#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/markov/problem/markov_spec.h"

namespace kerneltd::lattice {

// A weighted sum of normal draws is one normal draw. Gives formulas with the same joint law as
// `outputs`, in which each such sum, if nothing else reads its draws, reads only the first.
std::vector<NodeId> MergeNormalSums(const MarkovSpec& spec, std::span<const NodeId> outputs,
                                    ExpressionGraph& graph);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_NORMAL_SUMS_H_
