#ifndef CORE_MARKOV_GUIDED_REGION_H_
#define CORE_MARKOV_GUIDED_REGION_H_

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/markov/refinement.h"
#include "core/solvers/pacer.h"

namespace kerneltd {

// A survey tries poor policies too, and those may let a queue grow without end. These find the far
// smaller region that a good policy needs.

// Whether the process has choices, and a reach that is much wider than its box but not for an
// escape.
bool Strays(const FormulaProcess& process);

// The process's survey, cut down to the box and half its width on each side.
Survey Confined(const FormulaProcess& process);

// Surveys `wide` again under the policy of `guide`, which must have a finite error.
absl::StatusOr<Survey> SurveyUnder(const Refinement& guide, const FormulaProcess& wide,
                                   Pacer& pacer);

// For a solver that cannot afford a region that strays: the process under the policy of a rough
// least-squares solution. It is left as it is if it does not stray, or that solution is no guide.
absl::StatusOr<FormulaProcess> NarrowToGoodPolicy(FormulaProcess process,
                                                  const SolverOptions& options,
                                                  const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_GUIDED_REGION_H_
