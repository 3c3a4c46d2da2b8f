#ifndef SERVER_MESSAGES_MARKOV_MESSAGES_H_
#define SERVER_MESSAGES_MARKOV_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "kerneltd/v1/markov.pb.h"

namespace kerneltd {

// Validates a formula problem and compiles it. INVALID_ARGUMENT names the field, the value and the
// rule.
absl::StatusOr<MarkovProblem> ParseMarkovProblem(const v1::MarkovProblem& message);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_MARKOV_MESSAGES_H_
