#include "core/markov/lattice/analysis/formula_faults.h"

#include <algorithm>

#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_programs.h"
#include "core/sampling/sobol_points.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kDraws = 1024;

Columns Copies(const Columns& states, size_t row, size_t count) {
  Columns copies(states.count(), count);
  for (size_t i = 0; i < states.count(); ++i) std::ranges::fill(copies[i], states[i][row]);
  return copies;
}

}  // namespace

absl::Status NameFault(const MarkovProblem& problem, int step, const Columns& states, size_t row,
                       std::optional<size_t> action) {
  Observation observation;
  KTD_RETURN_IF_ERROR(
      ObserveRewards(problem, step, Copies(states, row, 1), Stops::kSeparate, observation));
  if (!action) return absl::OkStatus();
  double discount = 0;
  KTD_RETURN_IF_ERROR(
      FindDiscounts(problem, step, Copies(states, row, 1), *action, {&discount, 1}));
  Columns normals;
  SobolPoints(problem.programs().noise.size(), RandomStream(0)).Normals(0, kDraws, normals);
  // Usual draws make the plainest message, and wide ones reach as far as a fault counts.
  for (double widening : {1.0, 1.7}) {
    for (double& normal : normals.all()) normal *= widening;
    Transition transition;
    KTD_RETURN_IF_ERROR(
        TakeStep(problem, step, Copies(states, row, kDraws), *action, normals, transition));
  }
  return absl::OkStatus();
}

absl::Status NameAnyFault(const MarkovProblem& problem, int step, const Columns& states,
                          size_t row) {
  Observation observation;
  KTD_RETURN_IF_ERROR(
      ObserveRewards(problem, step, Copies(states, row, 1), Stops::kSeparate, observation));
  for (size_t action : problem.programs().going_on) {
    if (observation.known_rewards[action][0] == -kInfinity) continue;
    KTD_RETURN_IF_ERROR(NameFault(problem, step, states, row, action));
  }
  return absl::OkStatus();
}

}  // namespace kerneltd::lattice
