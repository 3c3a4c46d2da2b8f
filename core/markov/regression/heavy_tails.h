#ifndef CORE_MARKOV_REGRESSION_HEAVY_TAILS_H_
#define CORE_MARKOV_REGRESSION_HEAVY_TAILS_H_

#include <span>
#include <vector>

#include "core/formula/program.h"
#include "core/markov/problem/markov_problem.h"
#include "core/support/columns.h"

namespace kerneltd {

// Finds the tails of a draw that matter but that sampling beside other draws would not reach, as in
// `max(z - 5, 0)` or `exp(3 * z)`. It moves one draw at a time out into its tails, with the others
// at random, and sees how much of each output's variation lies there.
class TailSearch {
 public:
  // `graph` has the inputs of the problem's own. `problem` and `states` must outlive this.
  TailSearch(const MarkovProblem& problem, const Columns& states, const ExpressionGraph& graph,
             std::span<const NodeId> outputs);

  // The cumulative probabilities at which to cut the draw. Usually none.
  std::vector<double> Cuts(size_t draw) const;

 private:
  // For each output, the chance of passing each quantile times the mean change from there to the
  // next.
  Columns Masses(size_t draw, double sign) const;
  // A column per output and a row per state.
  Columns OutputsAt(size_t draw, double normal) const;

  const MarkovProblem& problem_;
  const Columns& states_;
  Program program_;
  Columns noise_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_HEAVY_TAILS_H_
