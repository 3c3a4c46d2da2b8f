#ifndef CORE_MARKOV_REGRESSION_NOISE_CUTS_H_
#define CORE_MARKOV_REGRESSION_NOISE_CUTS_H_

#include <vector>

#include "core/formula/program.h"
#include "core/markov/problem/markov_problem.h"
#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// Where to cut a problem's draws into cells, as a NoiseStructure::Cut describes. There are cuts
// where a comparison changes, such as `u < wins / (wins + losses)`, where a rounded draw jumps,
// around the rare outcomes of a discrete law, and in heavy tails. Immutable.
class NoiseCuts {
 public:
  // Tails are judged at `states`.
  NoiseCuts(const MarkovProblem& problem, const Columns& states);

  const std::vector<NoiseStructure::Cut>& cuts() const { return cuts_; }
  // Whether a comparison of the draws could not be cut.
  bool leave_jumps() const { return leave_jumps_; }

  // Roughly what placing one node in all its cells takes.
  double Nanoseconds() const;

  // Process::FindEdges, with an `action` that counts all the problem's actions.
  void FindEdges(int step, const Columns& states, size_t action, size_t cut, const Columns& normals,
                 Columns& edges) const;

 private:
  struct Edges {
    // Gives values of the draw, from the state and the draws that have a bit in `reads`.
    Program thresholds;
    uint64_t reads = 0;
    // Cumulative probabilities that are the same in every state.
    std::vector<double> fixed;
  };

  MarkovProblem problem_;
  std::vector<NoiseStructure::Cut> cuts_;
  std::vector<Edges> edges_;
  bool leave_jumps_ = false;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_NOISE_CUTS_H_
