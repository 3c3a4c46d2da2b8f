#ifndef CORE_MARKOV_LATTICE_ANALYSIS_FORMULAS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_FORMULAS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/markov/problem/markov_problem.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// What a formula reads, with a bit for each state variable, control and draw.
struct Reads {
  uint64_t variables = 0;
  uint64_t draws = 0;
  bool action = false;
  bool step = false;
  uint64_t controls = 0;
};

inline bool Has(uint64_t bits, size_t index) { return (bits >> index & 1) != 0; }
inline uint64_t Bit(size_t index) { return uint64_t{1} << index; }

// A problem's formulas, in a graph to which analyses may add.
class Formulas {
 public:
  explicit Formulas(MarkovProblem problem);

  const MarkovProblem& problem() const { return problem_; }
  const MarkovSpec& spec() const { return problem_.spec(); }
  const MarkovPrograms& programs() const { return problem_.programs(); }
  ExpressionGraph& graph() { return graph_; }
  const ExpressionGraph& graph() const { return graph_; }

  size_t variable_count() const { return spec().state.size(); }
  size_t control_count() const { return spec().controls.size(); }
  size_t draw_count() const { return spec().noise.size(); }
  // The steps at which a decision is taken. All of an infinite horizon's are alike.
  int step_count() const { return spec().horizon > 0 ? static_cast<int>(spec().horizon) : 1; }

  // The state, the controls, the draws, the action's value, the step and the action's index.
  const std::vector<NodeId>& inputs() const { return inputs_; }
  size_t control_input(size_t control) const { return variable_count() + control; }
  size_t draw_input(size_t draw) const { return variable_count() + control_count() + draw; }
  size_t action_input() const { return inputs_.size() - 3; }
  size_t step_input() const { return inputs_.size() - 2; }
  size_t index_input() const { return inputs_.size() - 1; }

  // The next state and the drawn reward. Their sums are regrouped, so that the terms that read
  // neither a draw nor the step come together.
  const std::vector<NodeId>& next() const { return next_; }
  NodeId drawn_reward() const { return drawn_reward_; }
  // The formulas that pay: the drawn and the known rewards, the stop and terminal values, and a
  // discount that varies.
  const std::vector<NodeId>& payoffs() const { return payoffs_; }
  // Whether the action of the given index, with the controls, leads on from a state.
  NodeId goes_on() const { return goes_on_; }

  Reads ReadsOf(std::span<const NodeId> nodes) const;
  Reads ReadsOf(NodeId node) const { return ReadsOf({&node, 1}); }

  // `values` has a column for each input.
  Columns Evaluate(std::span<const NodeId> nodes, const Columns& values) const;

 private:
  // The step's formulas are read far more often than analyses add others.
  void NoteReads();
  Reads ReadsOfInput(const FormulaNode& input) const;
  NodeId MakeGoesOn();
  std::vector<NodeId> Regroup(std::span<const NodeId> outputs);

  MarkovProblem problem_;
  ExpressionGraph graph_;
  std::vector<NodeId> inputs_;
  std::vector<NodeId> next_;
  NodeId drawn_reward_ = 0;
  std::vector<NodeId> payoffs_;
  NodeId goes_on_ = 0;
  std::vector<Reads> reads_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_FORMULAS_H_
