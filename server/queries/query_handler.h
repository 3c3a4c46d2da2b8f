#ifndef SERVER_QUERIES_QUERY_HANDLER_H_
#define SERVER_QUERIES_QUERY_HANDLER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/jobs/backend.h"
#include "server/queries/waiting_room.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// A transport's side of one query. Both functions may be called from any thread.
struct Caller {
  // An error once nobody waits for the answer any more.
  std::function<absl::Status()> interruption;
  // Called exactly once, and last. After an error the response means nothing.
  std::function<void(const absl::Status&)> finish;
};

// Answers the query calls for gRPC and HTTP alike, and never blocks the calling thread: a small
// query on a loaded model is finished before Answer returns, and any other on the handler's own
// threads. Thread-safe.
class QueryHandler {
 public:
  // Past this many queries waiting for one kind of thread, more are RESOURCE_EXHAUSTED.
  static constexpr size_t kMaxWaiting = 4096;

  // `backend` must outlive the handler, whose destructor finishes the queries it has taken.
  // Large requests that wait for a thread may hold `max_waiting_bytes` between them.
  QueryHandler(Backend& backend, int cores, size_t max_waiting_bytes);

  // The request and the empty response must live until `caller.finish` is called.
  void Answer(const v1::PriceRequest& request, v1::PriceResponse& response, Caller caller);
  void Answer(const v1::ExerciseRegionsRequest& request, v1::ExerciseRegionsResponse& response,
              Caller caller);
  void Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response, Caller caller);
  void Answer(const v1::PriceChainRequest& request, v1::PriceChainResponse& response,
              Caller caller);

  // For a transport that needs a model's description to make its request. Calls `done` once.
  void Describe(const std::string& model, uint32_t version,
                std::function<void(absl::StatusOr<std::shared_ptr<const StoredModel>>)> done);

  // Lends idle threads to a transport that has a long reply to write.
  const Executor& executor() const { return batches_; }

 private:
  // Runs `work`, which finishes the query, on `pool`; unless too much is waiting, or the caller has
  // left by the time that a thread is free.
  void Defer(ThreadPool& pool, const google::protobuf::Message& request, const Caller& caller,
             std::function<void(const Caller&)> work);
  template <typename Request, typename Response>
  void FindAndAnswer(const Request& request, Response& response, Caller caller);
  template <typename Request, typename Response>
  void AnswerFrom(std::shared_ptr<const StoredModel> stored, const Request& request,
                  Response& response, Caller caller);

  Backend& backend_;
  WaitingRoom waiting_;
  // Separate, so that a hung database holds up no batch, and a long chain holds up neither.
  ThreadPool chains_;
  ThreadPool batches_;
  // Last, because its tasks post to `batches_`.
  ThreadPool loads_;
};

}  // namespace kerneltd

#endif  // SERVER_QUERIES_QUERY_HANDLER_H_
