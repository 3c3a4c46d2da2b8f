#ifndef CORE_MARKOV_SIMULATION_SIMULATION_PLAN_H_
#define CORE_MARKOV_SIMULATION_SIMULATION_PLAN_H_

#include <cstddef>
#include <cstdint>

#include "core/markov/problem/markov_problem.h"
#include "core/markov/query/state_evaluator.h"

namespace kerneltd {

// The first five mean what they do in SimulateRequest.
struct SimulationPlan {
  size_t first_step = 0;
  size_t steps = 0;
  size_t paths = 0;
  size_t kept_paths = 0;
  uint64_t seed = 0;
  // A path is cut short once its discount has fallen below this.
  double least_discount = 0;
};

// Gives `steps` and `paths` their defaults where they are zero, and holds `steps` to the horizon.
SimulationPlan WithDefaults(const MarkovProblem& problem, SimulationPlan plan);

// Roughly what one step of one path takes.
double StepNanoseconds(const MarkovProblem& problem, const StateEvaluator& policy);

}  // namespace kerneltd

#endif  // CORE_MARKOV_SIMULATION_SIMULATION_PLAN_H_
