#ifndef CORE_MARKOV_SURVEY_H_
#define CORE_MARKOV_SURVEY_H_

#include <algorithm>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/markov/markov_problem.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/kernel_model.h"
#include "core/support/interval.h"

namespace kerneltd {

// Where a process goes from its problem's box. Each list of boxes runs from step 0 on, and its last
// box holds for every later step.
struct Survey {
  // Where it usually is, under any of a range of policies. These hold the problem's box.
  std::vector<Box> usual;
  // Where it goes from those often enough to change their values. These hold the usual boxes.
  std::vector<Box> reach;
};

inline const Box& BoxAt(const std::vector<Box>& boxes, size_t step) {
  return boxes[std::min(step, boxes.size() - 1)];
}

// Simulates the process. Fails if its formulas do on the way, or with the first error of
// `interruption`, which is called at every step.
absl::StatusOr<Survey> SurveyProcess(const MarkovProblem& problem, const RandomStream& random,
                                     absl::FunctionRef<absl::Status()> interruption);

}  // namespace kerneltd

#endif  // CORE_MARKOV_SURVEY_H_
