#include "core/markov/lattice/analysis/analysis.h"

#include <algorithm>
#include <utility>

#include "core/formula/switches.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/markov/lattice/analysis/tails.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// The long-run average is the limit as the discount nears 1. This moves relative values by its
// share for each step that the process takes to forget its start, and keeps them finite under a
// policy that never does.
constexpr double kAverageDecay = 1e-9;
constexpr size_t kSampleSize = 256;
// The share of a tolerance that a tail may drop, over a life of at most this many steps.
constexpr double kTailShare = 0.25;
constexpr double kLongLife = 1e4;

NodeId SolverDiscount(Formulas& formulas) {
  const MarkovSpec& spec = formulas.spec();
  const NodeId own = formulas.programs().discount.node;
  if (spec.discount < 1 || spec.horizon > 0) return own;
  ExpressionGraph& graph = formulas.graph();
  return graph.Make(Operation::kMin, own,
                    graph.Constant(1 - (spec.average ? kAverageDecay : Analysis::kLeastDecay)));
}

double LargestInBox(const Formulas& formulas, NodeId discount) {
  const Columns values = formulas.Evaluate(
      {&discount, 1}, SampleInputs(formulas, formulas.spec().box(), {kSampleSize, 0.5}));
  double largest = 0;
  for (double value : values[0]) largest = std::max(largest, value);
  return largest;
}

ActionProgram KnownProgram(const MarkovPrograms& programs) {
  std::vector<std::vector<NodeId>> outputs;
  for (const MarkovPrograms::Action& action : programs.actions) {
    outputs.push_back({action.allowed.node, action.known_reward.node});
  }
  return {programs.graph, programs.actions, outputs};
}

bool HasSpecialSteps(const Formulas& formulas) {
  std::vector<NodeId> outputs = formulas.payoffs();
  outputs.insert(outputs.end(), formulas.next().begin(), formulas.next().end());
  ExpressionGraph graph = formulas.graph();
  const auto is_dated_entry = [&](NodeId id) {
    return graph[id].operation == Operation::kEntry && formulas.ReadsOf(id).step;
  };
  if (std::ranges::any_of(graph.Below(outputs), is_dated_entry)) return true;
  const Switches switches = FindSwitches(outputs, formulas.inputs()[formulas.step_input()], graph);
  return std::ranges::any_of(switches.list, [&](const Switch& found) {
    const Reads reads = formulas.ReadsOf(found.node);
    return reads.variables == 0 && reads.controls == 0 && reads.draws == 0;
  });
}

}  // namespace

absl::StatusOr<Analysis> Analysis::Of(const MarkovProblem& problem,
                                      std::optional<double> tolerance) {
  Analysis analysis{.formulas = Formulas(problem), .known = KnownProgram(problem.programs())};
  Formulas& formulas = analysis.formulas;
  analysis.special_steps = HasSpecialSteps(formulas);
  analysis.scales = ChooseScales(formulas);
  const NodeId discount = SolverDiscount(formulas);
  analysis.discount = LargestInBox(formulas, discount);
  const double steps =
      std::min<double>(problem.spec().horizon > 0 ? problem.spec().horizon : kLongLife,
                       1 / std::max(1 - analysis.discount, Analysis::kLeastDecay));
  KTD_ASSIGN_OR_RETURN(Tails tails,
                       FollowTails(formulas, kTailShare * tolerance.value_or(kInfinity) / steps));
  analysis.reaches = std::move(tails.reaches);
  analysis.unresolved = tails.unresolved;
  const Decomposition& parts = analysis.parts = Decompose(formulas);

  for (const Block& block : parts.blocks) {
    std::vector<NodeId> features;
    for (size_t index : block.features) features.push_back(parts.features[index]);
    analysis.block_plans.push_back(
        block.noisy ? QuadraturePlan::Make(block.next, features, formulas) : QuadraturePlan());
  }
  analysis.terms = {{discount, parts.features}};
  for (const RewardTerm& term : parts.rewards) {
    analysis.reward_plans.push_back(
        QuadraturePlan::Make({&term.drawn, 1}, term.features, formulas));
    analysis.terms.push_back({term.coefficient, term.features});
  }
  for (const LatticeFormulas::Term& term : analysis.terms) {
    analysis.term_programs.emplace_back(formulas.graph(), problem.programs(), term);
  }
  if (formulas.control_count() > 0)
    analysis.search.emplace(problem, formulas.graph(), analysis.terms);
  return analysis;
}

}  // namespace kerneltd::lattice
