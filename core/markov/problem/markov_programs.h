#ifndef CORE_MARKOV_PROBLEM_MARKOV_PROGRAMS_H_
#define CORE_MARKOV_PROBLEM_MARKOV_PROGRAMS_H_

#include <string>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/formula/program.h"
#include "core/markov/problem/noise_law.h"

namespace kerneltd {

inline constexpr size_t kActionScalar = 0;
inline constexpr size_t kStepScalar = 1;

// What a formula can depend on.
enum InputTag : uint32_t {
  kNoiseTag = 1,
  kActionTag = 2,
  kStateTag = 4,
  kContinuousStateTag = 8,
  kContinuousNoiseTag = 16,
};

// A formula's place in the request and in the graph.
struct CompiledFormula {
  std::string field;
  NodeId node = 0;
};

// A problem's formulas, ready to run. Their columns are the state and then the noise; their
// scalars are the action's value and the step. Rewards and values have the sign to maximise.
struct MarkovPrograms {
  struct Action {
    double value = 0;
    bool stops = false;
    CompiledFormula allowed;
    // The stop value, or the terms of the reward that do not depend on the noise.
    CompiledFormula known_reward;
    // Gives those two.
    Program program;
  };

  ExpressionGraph graph;
  std::vector<CompiledFormula> definitions;

  CompiledFormula terminal_when;
  CompiledFormula terminal_value;
  // Gives those two.
  Program ending;

  // In the problem's order. A chain with no decisions has one.
  std::vector<Action> actions;
  // The index of each that does not stop. These are the actions that solvers see.
  std::vector<size_t> going_on;

  std::vector<NoiseLaw> noise;
  std::vector<CompiledFormula> next_state;
  CompiledFormula drawn_reward;
  // Gives the next state and then the drawn reward.
  Program step;

  // The outputs of `step`.
  std::vector<NodeId> StepNodes() const {
    std::vector<NodeId> nodes;
    for (const CompiledFormula& next : next_state) nodes.push_back(next.node);
    nodes.push_back(drawn_reward.node);
    return nodes;
  }
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_MARKOV_PROGRAMS_H_
