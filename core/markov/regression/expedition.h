#ifndef CORE_MARKOV_REGRESSION_EXPEDITION_H_
#define CORE_MARKOV_REGRESSION_EXPEDITION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/regression/survey.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/pacer.h"
#include "core/support/interval.h"

namespace kerneltd {

// One of a survey's simulations: a few hundred paths, under a range of simple policies or, if there
// is one, mostly under a guide.
struct Expedition {
  Box start;
  int steps = 0;
  // Above 1, paths go where the process rarely does.
  double noise_factor = 1;
  // Paths are dropped this many widths away from the start.
  double widths = 0;
};

// The box of all the states met so far, at each step from 0 on. It ends early once that settles.
absl::StatusOr<std::vector<Box>> Explore(const MarkovProblem& problem, const Expedition& plan,
                                         const Policy& guide, const RandomStream& random,
                                         Pacer& pacer);

// Whether most paths drift past `side` of the start, and none ends or earns anything.
absl::StatusOr<bool> Escapes(const MarkovProblem& problem, const Expedition& plan,
                             const Policy& guide, Side side, Pacer& pacer);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_EXPEDITION_H_
