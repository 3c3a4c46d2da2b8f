#ifndef SERVER_QUERIES_QUERY_HANDLER_H_
#define SERVER_QUERIES_QUERY_HANDLER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/jobs/model_host.h"
#include "server/queries/byte_budget.h"
#include "server/queries/query_cost.h"
#include "server/threads/scheduler.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// A transport's side of one query. It is used from one thread at a time, except that
// `Interruption` may be asked from another, up to `Finish`.
class Caller {
 public:
  virtual ~Caller() = default;

  // Holds the request already. The handler adds the reply.
  virtual Reservation& memory() = 0;
  // What `Encode` adds to the cost of a reply of this size.
  virtual QueryCost CostOfEncoding(size_t reply_bytes) const = 0;

  // An error once nobody waits for the answer any more. Never blocks.
  virtual absl::Status Interruption() const = 0;
  // Turns the finished response into what is sent. It is part of the scheduled work.
  virtual absl::Status Encode(const Executor& executor,
                              absl::FunctionRef<absl::Status()> interruption) = 0;
  // Called exactly once, and last. After an error the response means nothing.
  virtual void Finish(const absl::Status& status) = 0;
};

// Admits, schedules and answers the query calls, for gRPC and HTTP alike. A query's cost is worked
// out first, and it is RESOURCE_EXHAUSTED at once if its reply would not fit in the budget. One
// that takes microseconds is finished before Answer returns, and any other by the scheduler, so the
// calling thread never blocks. Thread-safe.
class QueryHandler {
 public:
  // Both must outlive the handler, which must outlive its queries.
  QueryHandler(ModelHost& host, Scheduler& scheduler);

  // The request and the empty response must live until `caller` is finished.
  void Answer(const v1::PriceRequest& request, v1::PriceResponse& response,
              std::shared_ptr<Caller> caller);
  void Answer(const v1::ExerciseRegionsRequest& request, v1::ExerciseRegionsResponse& response,
              std::shared_ptr<Caller> caller);
  void Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response,
              std::shared_ptr<Caller> caller);
  void Answer(const v1::SimulateRequest& request, v1::SimulateResponse& response,
              std::shared_ptr<Caller> caller);
  void Answer(const v1::PriceChainRequest& request, v1::PriceChainResponse& response,
              std::shared_ptr<Caller> caller);

  // For a transport that needs a model to make its request. Calls `done` once: here if the model is
  // loaded, and otherwise on another thread, with the `interruption` if there is one by then.
  void WithModel(const std::string& model, uint32_t version,
                 std::function<absl::Status()> interruption,
                 std::function<void(absl::StatusOr<std::shared_ptr<const StoredModel>>)> done);

 private:
  template <typename Request, typename Response>
  using Answerer = absl::Status(const v1::Model&, const Model&, const Request&, const Executor&,
                                absl::FunctionRef<absl::Status()>, Response&);

  template <typename Request, typename Response>
  void AnswerFromModel(Answerer<Request, Response>* answer, const Request& request,
                       Response& response, std::shared_ptr<Caller> caller);
  // `compute` has the form of Scheduler::Work.
  template <typename Compute>
  void Admit(const QueryCost& cost, const std::shared_ptr<Caller>& caller, Compute compute);

  ModelHost& host_;
  Scheduler& scheduler_;
  // Apart from the scheduler, so that a hung database holds up no loaded model and no chain.
  ThreadPool loads_;
};

}  // namespace kerneltd

#endif  // SERVER_QUERIES_QUERY_HANDLER_H_
