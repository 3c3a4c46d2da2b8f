#ifndef CORE_MDP_PROCESS_H_
#define CORE_MDP_PROCESS_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/mdp/noise_structure.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// What is known in a batch of states before the noise is drawn.
struct Observation {
  // What kernels measure distances in. One column of zeros if the level is the whole state.
  Columns features;
  // Which combination of the integer variables each state has. Each level has outputs of its own.
  std::vector<int> levels;
  // The best value of ending here, be it by choice or in a terminal state; minus infinity where
  // the process cannot end.
  std::vector<double> stop_values;
  // A column per action: the part of its reward that does not depend on the noise. Minus infinity
  // where it is not allowed, so in every column for a terminal state.
  Columns known_rewards;
};

// What one step does to a batch of states.
struct Transition {
  Columns next_states;
  // The part of the reward that `known_rewards` left out.
  std::vector<double> drawn_rewards;
};

// All that the sampling solvers see of a problem. Values are maximised; a cost is negated.
//
//   V_t(x)    = max(stop_value(x), max_a [known_reward_a(x) + C_t,a(x)])
//   C_t,a(x)  = E[drawn_reward + discount_t * V_t+1(next state)]
//
// Solvers learn the continuation values C_t as one KernelExpansion over the features, in which
// action a at level l is output l * action_count + a. At the horizon every state is terminal.
//
// Immutable, and so safe to share between threads. Outputs are resized by the callee.
class Process {
 public:
  struct Shape {
    size_t state_size = 1;
    // Independent standard normal draws in a step. Zero for a deterministic process.
    size_t noise_size = 1;
    size_t feature_count = 1;
    int level_count = 1;
    // Actions that go on. A chain with no decisions, or whose only choice is to stop, has one.
    int action_count = 1;
    // The number of steps; absent if there is no last one.
    std::optional<int> horizon;

    // The functions that a solver learns at each step.
    size_t output_count() const { return static_cast<size_t>(level_count) * action_count; }
  };

  virtual ~Process() = default;

  virtual const Shape& shape() const = 0;

  // What Advance and Observe take together for one state, to within a small factor.
  virtual double StepNanoseconds() const { return 10.0 * (shape().state_size + 1); }

  // From step + 1 back to `step`.
  virtual double Discount(int step) const = 0;

  // This many of the features, the last, are for a backward sweep's trend and not its kernels.
  virtual size_t trend_feature_count() const { return 0; }

  virtual size_t spread_size() const { return shape().state_size; }
  // Maps points of the open unit cube, `spread_size()` columns of them, to states that are spread
  // over where answers are wanted at `step` and wherever the process has gone by then.
  // Every level has its share of them.
  virtual void SpreadStates(int step, const Columns& uniforms, Columns& states) const = 0;

  // Moves each state to `level`, keeping its features, so that one set of points and one
  // factorisation can serve every level.
  virtual void MoveToLevel(int /*level*/, Columns& /*states*/) const {}

  // The states at level 0 that have these features. No columns if features do not determine them.
  virtual void StatesAt(const Columns& features, Columns& states) const {
    states.Resize(0, features.rows());
  }

  // A box that holds every feature, with no sides if the level is the whole state. Absent if there
  // is none, or features do not determine states.
  virtual std::optional<Box> FeatureBox() const { return std::nullopt; }
  // Needs a FeatureBox. Fills only the features and levels, and marks the states that they do not
  // determine, which are those beyond where the process was expected to go.
  virtual void Place(const Columns& /*states*/, Observation& /*observation*/,
                     std::vector<char>& /*beyond*/) const {}

  // A row per state and a column per draw: the direction of the noise that moves the next value
  // most. No columns if it is not known.
  virtual void SteepestNoise(int /*step*/, const Columns& states, Columns& directions) const {
    directions.Resize(0, states.rows());
  }

  virtual const NoiseStructure& noise_structure() const {
    static const auto* const kUnknown = new NoiseStructure();
    return *kUnknown;
  }
  // For one of its cuts: a column for each edge between two cells, with its cumulative
  // probability. They may come in any order. One that is NaN, or not between 0 and 1, leaves a cell
  // empty.
  virtual void FindEdges(int /*step*/, const Columns& /*states*/, int /*action*/, size_t /*cut*/,
                         const Columns& /*normals*/, Columns& /*edges*/) const {}

  // These two fail, naming the cause and the state, if the problem is not defined there.
  virtual absl::Status Observe(int step, const Columns& states, Observation& observation) const = 0;
  // `action` must be allowed in every state.
  virtual absl::Status Advance(int step, const Columns& states, int action, const Columns& normals,
                               Transition& transition) const = 0;
};

}  // namespace kerneltd

#endif  // CORE_MDP_PROCESS_H_
