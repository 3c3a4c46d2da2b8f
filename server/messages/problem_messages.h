#ifndef SERVER_MESSAGES_PROBLEM_MESSAGES_H_
#define SERVER_MESSAGES_PROBLEM_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/model.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// Validates the problem in a request. INVALID_ARGUMENT names the field, the value and the rule.
absl::StatusOr<Problem> ParseProblem(const v1::TrainRequest& request);

// The same for a stored or imported model's description, where a recorded problem has no rows.
absl::StatusOr<Problem> ParseProblem(const v1::Model& description);

// Copies the request's problem into `description`, leaving out a recorded problem's rows.
void DescribeProblem(const v1::TrainRequest& request, v1::Model& description);

// Replaces `exercise_years` and `trained_region` with those of `model`.
void DescribeCoverage(const Model& model, v1::Model& description);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_PROBLEM_MESSAGES_H_
