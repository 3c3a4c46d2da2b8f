#ifndef CORE_MARKOV_QUERY_BRANCH_INDICATORS_H_
#define CORE_MARKOV_QUERY_BRANCH_INDICATORS_H_

#include "core/formula/program.h"
#include "core/markov/problem/markov_programs.h"

namespace kerneltd {

// For reading model file format 2. A formula model there may have more axes than its problem has
// state variables. Each extra one is a branch indicator: the result of a comparison of the state,
// at which the continuation value jumps. The file does not say which, so what this gives for a
// problem is part of that format.
//
// Gives those comparisons, in order, from the state and the step.
Program BranchIndicatorsOf(const MarkovPrograms& programs);

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_BRANCH_INDICATORS_H_
