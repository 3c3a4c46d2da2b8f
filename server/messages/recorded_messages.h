#ifndef SERVER_MESSAGES_RECORDED_MESSAGES_H_
#define SERVER_MESSAGES_RECORDED_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/recorded/recorded_problem.h"
#include "kerneltd/v1/markov.pb.h"

namespace kerneltd {

// INVALID_ARGUMENT names the field, the value and the rule.
absl::StatusOr<RecordedProblem> ParseRecordedProblem(const v1::RecordedProblem& message);

// The same for a stored model's description, which has no rows.
absl::StatusOr<RecordedProblem> ParseRecordedDescription(const v1::RecordedProblem& message);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_RECORDED_MESSAGES_H_
