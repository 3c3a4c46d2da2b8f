#include "core/markov/lattice/analysis.h"

#include <algorithm>
#include <utility>

#include "core/formula/switches.h"
#include "core/markov/lattice/tails.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// Over the longest life that is allowed it changes a value by less than the default tolerance.
constexpr double kLeastDecay = 1e-12;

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
  const Switches switches = FindSwitches(outputs, formulas.inputs()[formulas.step_input()], graph);
  return std::ranges::any_of(switches.list, [&](const Switch& found) {
    const Reads reads = formulas.ReadsOf(found.node);
    return reads.variables == 0 && reads.draws == 0;
  });
}

}  // namespace

absl::StatusOr<Analysis> Analysis::Of(const MarkovProblem& problem) {
  Analysis analysis{.formulas = Formulas(problem), .known = KnownProgram(problem.programs())};
  Formulas& formulas = analysis.formulas;
  KTD_ASSIGN_OR_RETURN(analysis.reaches, FollowTails(formulas));
  analysis.special_steps = HasSpecialSteps(formulas);
  analysis.scales = ChooseScales(formulas);
  analysis.discount = problem.spec().discount - (analysis.undiscounted() ? kLeastDecay : 0);
  const Decomposition& parts = analysis.parts = Decompose(formulas);

  for (const Block& block : parts.blocks) {
    std::vector<NodeId> features;
    for (size_t index : block.features) features.push_back(parts.features[index]);
    analysis.block_plans.push_back(
        block.noisy ? QuadraturePlan::Make(block.next, features, formulas) : QuadraturePlan());
  }
  analysis.terms = {{formulas.graph().Constant(analysis.discount), parts.features}};
  for (const RewardTerm& term : parts.rewards) {
    analysis.reward_plans.push_back(
        QuadraturePlan::Make({&term.drawn, 1}, term.features, formulas));
    analysis.terms.push_back({term.coefficient, term.features});
  }
  for (const LatticeFormulas::Term& term : analysis.terms) {
    analysis.term_programs.emplace_back(formulas.graph(), problem.programs(), term);
  }
  return analysis;
}

}  // namespace kerneltd::lattice
