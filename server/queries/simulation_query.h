#ifndef SERVER_QUERIES_SIMULATION_QUERY_H_
#define SERVER_QUERIES_SIMULATION_QUERY_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/model.h"
#include "core/support/executor.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/queries/query_cost.h"

namespace kerneltd {

// This has the contract of AnswerEvaluate.
absl::Status AnswerSimulate(const v1::Model& description, const Model& model,
                            const v1::SimulateRequest& request, const Executor& executor,
                            absl::FunctionRef<absl::Status()> interruption,
                            v1::SimulateResponse& response);

// As if no path ended early. The bytes include what is held for each path until the end.
QueryCost CostOf(const v1::Model& description, const Model& model,
                 const v1::SimulateRequest& request);

}  // namespace kerneltd

#endif  // SERVER_QUERIES_SIMULATION_QUERY_H_
