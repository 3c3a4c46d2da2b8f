#ifndef CORE_MARKOV_REGRESSION_REACHABLE_SET_H_
#define CORE_MARKOV_REGRESSION_REACHABLE_SET_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/mdp/step_boxes.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// One end of one variable's reach.
struct Side {
  bool IsPast(Interval reach, double value) const {
    return end == &Interval::high ? value > reach.high : value < reach.low;
  }

  size_t variable = 0;
  double Interval::* end = &Interval::high;
};

std::vector<Side> AllSides(size_t variable_count);

// Where a process goes from its problem's box. Each list of boxes runs from step 0 on, and its last
// box holds for every later step.
struct ReachableSet {
  // Where it usually is, under the policies tried. These hold the problem's box.
  std::vector<Box> usual;
  // Where it goes from those often enough to change their values. These hold the usual boxes.
  std::vector<Box> reach;
  // The sides past which an undiscounted process can drift away for ever and earn nothing, as the
  // reserve of an insurer that is never ruined does.
  std::vector<Side> escapes;
};

// Gives each state's best choice, as Backup does.
using Policy =
    std::function<absl::Status(int step, const Columns& states, std::vector<int>& choices)>;

// Simulates the process under a range of simple policies.
// Fails if its formulas do on the way. The paths are the same on every call, so that models of one
// problem answer in the same region whatever their seeds.
absl::StatusOr<ReachableSet> FindReachableSet(const MarkovProblem& problem,
                                              ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_REACHABLE_SET_H_
