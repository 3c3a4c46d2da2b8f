#ifndef SERVER_QUERIES_MARKOV_QUERIES_H_
#define SERVER_QUERIES_MARKOV_QUERIES_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/model.h"
#include "core/support/executor.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/queries/query_cost.h"

namespace kerneltd {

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
