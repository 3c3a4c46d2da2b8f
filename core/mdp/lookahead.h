#ifndef CORE_MDP_LOOKAHEAD_H_
#define CORE_MDP_LOOKAHEAD_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/noise_quadrature.h"
#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// What a model says of a batch of states.
struct GreedyValues {
  Observation observation;
  // A column per action.
  Columns continuation;
  std::vector<double> values;
  // The best action, or kStop.
  std::vector<int> choices;
};

// Where a batch of states goes under a quadrature: a row for each node of each state in turn.
struct Branches {
  Transition transition;
  std::vector<double> weights;
};

// Values states under a model, now or one step ahead. It keeps buffers, so each thread needs its
// own. An evaluator is null at the horizon, where nothing continues.
class Lookahead {
 public:
  // `process` must outlive this.
  explicit Lookahead(const Process& process) : process_(process) {}

  absl::Status EvaluateGreedily(int step, const Columns& states,
                                const ExpansionEvaluator* continuation, GreedyValues& greedy) const;

  // `action` must be allowed in every state. Row i takes rule `first_rule` + i.
  absl::Status Branch(int step, const Columns& states, int action,
                      const NoiseQuadrature& quadrature, size_t first_rule, Branches& branches);

  // The right-hand side of the Bellman equation for C_step,action in each state:
  //
  //   E[drawn_reward + discount * V_step+1(next state)],   with V given by `next`.
  //
  // The arguments are as for Branch. `curvatures`, unless it is empty, gets how far each
  // expectation is from the value of the noise-free step, which is large near kinks; zeros if the
  // quadrature is not centred.
  absl::Status Expect(int step, const Columns& states, int action, const ExpansionEvaluator* next,
                      const NoiseQuadrature& quadrature, size_t first_rule,
                      std::span<double> expectations, std::span<double> curvatures = {});

  // The same for any states, of which `observation` was made. Where `action` is not allowed, the
  // expectation is NaN and the curvature is left as it was.
  absl::Status ExpectWhereAllowed(int step, const Columns& states, const Observation& observation,
                                  int action, const ExpansionEvaluator* next,
                                  const NoiseQuadrature& quadrature, size_t first_rule,
                                  std::span<double> expectations,
                                  std::span<double> curvatures = {});

 private:
  // EvaluateGreedily, but for the choices.
  absl::Status Value(int step, const Columns& states, const ExpansionEvaluator* continuation,
                     GreedyValues& greedy) const;

  const Process& process_;
  Columns block_;
  Columns directions_;
  Columns repeated_;
  Columns normals_;
  Branches branches_;
  GreedyValues next_;
};

// Copies the listed rows.
void SelectRows(const Columns& source, std::span<const size_t> rows, Columns& selected);
// Copies `count` rows from `first` on.
void SliceRows(const Columns& source, size_t first, size_t count, Columns& slice);

}  // namespace kerneltd

#endif  // CORE_MDP_LOOKAHEAD_H_
