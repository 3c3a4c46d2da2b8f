#ifndef CORE_MARKOV_PROBLEM_MARKOV_PROGRAMS_H_
#define CORE_MARKOV_PROBLEM_MARKOV_PROGRAMS_H_

#include <map>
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
  // A control also has the tags of a state variable, since it too is known before the draw and
  // differs from row to row.
  kControlTag = 32,
};

// A formula's place in the request and in the graph.
struct CompiledFormula {
  std::string field;
  NodeId node = 0;
};

// A problem's formulas, ready to run. Their columns are the state, the controls and then the noise;
// their scalars are the action's value and the step. Rewards and values have the sign to maximise.
struct MarkovPrograms {
  struct Action {
    double value = 0;
    bool stops = false;
    CompiledFormula allowed_when;
    // Whether that holds, and the controls of an action that goes on are within their bounds.
    CompiledFormula allowed;
    // The stop value, or the terms of the reward that do not depend on the noise.
    CompiledFormula known_reward;
    // Gives the last two.
    Program program;
  };
  // Those of an integer are whole.
  struct Bounds {
    NodeId low = 0;
    NodeId high = 0;
  };

  ExpressionGraph graph;
  std::vector<CompiledFormula> definitions;
  // For some nodes that give NaN for a bad operand, the rule that it must keep.
  std::map<NodeId, std::string> rules;
  // By the handle of its last row.
  std::map<double, std::string> table_names;

  std::vector<Bounds> controls;

  CompiledFormula terminal_when;
  CompiledFormula terminal_value;
  // Gives those two.
  Program ending;

  // In the problem's order. A chain with no decisions has one.
  std::vector<Action> actions;
  // The index of each that does not stop. These are the actions that solvers see.
  std::vector<size_t> going_on;

  // What is drawn into each column, and the formula of it that the noise's name stands for.
  std::vector<NoiseLaw> noise;
  std::vector<NodeId> noise_values;
  std::vector<CompiledFormula> next_state;
  CompiledFormula drawn_reward;
  // Gives the next state and then the drawn reward.
  Program step;

  CompiledFormula discount;
  Program discounting;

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
