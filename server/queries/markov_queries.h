#ifndef SERVER_QUERIES_MARKOV_QUERIES_H_
#define SERVER_QUERIES_MARKOV_QUERIES_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/model.h"
#include "core/support/executor.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/queries/query_cost.h"

namespace kerneltd {

// The rows in a request's `states`. INVALID_ARGUMENT if there are none, or the last is not whole.
absl::StatusOr<size_t> CountStates(absl::Span<const double> states,
                                   const StateEvaluator& evaluator);

// Validates a request and fills an empty `response`, whatever transport brought it. `description`
// is the stored description of `model`. After an error `response` means nothing.
// `interruption` is polled from any of the executor's threads; its first error ends the call.
absl::Status AnswerEvaluate(const v1::Model& description, const Model& model,
                            const v1::EvaluateRequest& request, const Executor& executor,
                            absl::FunctionRef<absl::Status()> interruption,
                            v1::EvaluateResponse& response);

QueryCost CostOf(const v1::Model& description, const Model& model,
                 const v1::EvaluateRequest& request);

}  // namespace kerneltd

#endif  // SERVER_QUERIES_MARKOV_QUERIES_H_
