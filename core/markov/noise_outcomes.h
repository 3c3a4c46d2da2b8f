#ifndef CORE_MARKOV_NOISE_OUTCOMES_H_
#define CORE_MARKOV_NOISE_OUTCOMES_H_

#include <span>
#include <vector>

#include "core/markov/markov_problem.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd {

// A Process::Shape's `outcome_probabilities`. Besides discrete laws it finds continuous draws that
// are only compared with a few thresholds, as in `u < select(regime, 0.9, 0.2)`: all that matters
// of those is which two they fall between. Sampling such a jump would need thousands of nodes.
std::vector<std::vector<double>> OutcomeProbabilities(const MarkovProblem& problem,
                                                      std::span<const StateAxis> axes);

}  // namespace kerneltd

#endif  // CORE_MARKOV_NOISE_OUTCOMES_H_
