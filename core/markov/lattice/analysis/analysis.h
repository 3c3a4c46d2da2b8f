#ifndef CORE_MARKOV_LATTICE_ANALYSIS_ANALYSIS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_ANALYSIS_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formula/program.h"
#include "core/markov/controls/control_search.h"
#include "core/markov/lattice/analysis/action_program.h"
#include "core/markov/lattice/analysis/decomposition.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/markov/lattice/analysis/scale.h"
#include "core/markov/lattice/analysis/term_program.h"
#include "core/markov/lattice/quadrature/quadrature_plan.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// All that the solver works out from a problem's formulas before it has a lattice.
struct Analysis {
  // Fails as FollowTails does. `tolerance` is the error in value that was asked for, if any.
  static absl::StatusOr<Analysis> Of(const MarkovProblem& problem, std::optional<double> tolerance);

  const MarkovSpec& spec() const { return formulas.spec(); }
  const MarkovPrograms& programs() const { return formulas.programs(); }
  // Whether rewards are summed over a process that may go on for ever with no discount.
  bool undiscounted() const { return discount >= 1 - kLeastDecay && spec().horizon == 0; }

  // Over the longest life that is allowed it changes a value by less than the default tolerance.
  static constexpr double kLeastDecay = 1e-12;

  Formulas formulas;
  Decomposition parts;
  // For each draw, the normal scores to follow it to, and the share of a mean that no score
  // reaches.
  std::vector<Interval> reaches;
  double unresolved = 0;
  // For each state variable.
  std::vector<Scale> scales;
  // For each block, and each term of the reward.
  std::vector<QuadraturePlan> block_plans;
  std::vector<QuadraturePlan> reward_plans;

  // A continuation value's terms: the discounted next value, and then those of the reward.
  std::vector<LatticeFormulas::Term> terms;
  std::vector<TermProgram> term_programs;
  // Whether each action is allowed, and its known reward or stop value.
  ActionProgram known;
  // Absent if there are no controls.
  std::optional<ControlSearch> search;
  // What the solver discounts by, or if that varies, the most that it is in the box. It is just
  // below 1 where the problem's is 1 for ever, so that a policy that never ends has a value, and a
  // vast one unless it earns nothing.
  double discount = 0;
  // Whether the formulas treat some steps apart, as `t == 9` does.
  bool special_steps = false;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_ANALYSIS_H_
