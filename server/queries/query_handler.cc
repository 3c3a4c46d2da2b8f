#include "server/queries/query_handler.h"

#include <utility>

#include "server/messages/option_chain.h"
#include "server/queries/markov_queries.h"
#include "server/queries/option_queries.h"

namespace kerneltd {
namespace {

// Loads mostly wait for the database, so their number does not follow the cores.
constexpr int kLoadThreads = 4;
// Let a short batch or chain start while long ones hold every core.
constexpr int kSpareThreads = 4;

bool IsQuick(const StoredModel& stored, const v1::PriceRequest& request) {
  return IsQuickPrice(stored.description, *stored.model, request);
}
bool IsQuick(const StoredModel& stored, const v1::EvaluateRequest& request) {
  return IsQuickEvaluate(*stored.model, request);
}
// A sampled model searches for its boundaries.
bool IsQuick(const StoredModel&, const v1::ExerciseRegionsRequest&) { return false; }

// What a query is computed with.
struct Means {
  const StoredModel& stored;
  const Executor& executor;
  const Caller& caller;
};

absl::Status Compute(const Means& means, const v1::PriceRequest& request,
                     v1::PriceResponse& response) {
  return AnswerPrice(means.stored.description, *means.stored.model, request, means.executor,
                     means.caller.interruption, response);
}
absl::Status Compute(const Means& means, const v1::EvaluateRequest& request,
                     v1::EvaluateResponse& response) {
  return AnswerEvaluate(means.stored.description, *means.stored.model, request, means.executor,
                        means.caller.interruption, response);
}
absl::Status Compute(const Means& means, const v1::ExerciseRegionsRequest&,
                     v1::ExerciseRegionsResponse& response) {
  return AnswerExerciseRegions(means.stored.description, *means.stored.model, response);
}

}  // namespace

QueryHandler::QueryHandler(Backend& backend, int cores, size_t max_waiting_bytes)
    : backend_(backend),
      waiting_("queries", kMaxWaiting, max_waiting_bytes),
      chains_({.threads = cores, .spare_threads = kSpareThreads}),
      batches_({.threads = cores, .spare_threads = kSpareThreads}),
      loads_({.threads = kLoadThreads}) {}

void QueryHandler::Defer(ThreadPool& pool, const google::protobuf::Message& request,
                         const Caller& caller, std::function<void(const Caller&)> work) {
  const absl::Status posted =
      waiting_.Post(pool, request.ByteSizeLong(), [caller, work = std::move(work)] {
        const absl::Status interruption = caller.interruption();
        interruption.ok() ? work(caller) : caller.finish(interruption);
      });
  if (!posted.ok()) caller.finish(posted);
}

template <typename Request, typename Response>
void QueryHandler::FindAndAnswer(const Request& request, Response& response, Caller caller) {
  if (auto stored = backend_.FindModel(request.model(), request.version())) {
    return AnswerFrom(std::move(stored), request, response, std::move(caller));
  }
  Defer(loads_, request, caller, [this, &request, &response](const Caller& waiting) {
    auto stored = backend_.LoadModel(request.model(), request.version());
    if (!stored.ok()) return waiting.finish(stored.status());
    AnswerFrom(*std::move(stored), request, response, waiting);
  });
}

template <typename Request, typename Response>
void QueryHandler::AnswerFrom(std::shared_ptr<const StoredModel> stored, const Request& request,
                              Response& response, Caller caller) {
  if (IsQuick(*stored, request)) {
    return caller.finish(Compute({*stored, kSerialExecutor, caller}, request, response));
  }
  Defer(batches_, request, caller,
        [this, stored = std::move(stored), &request, &response](const Caller& waiting) {
          waiting.finish(Compute({*stored, batches_, waiting}, request, response));
        });
}

void QueryHandler::Describe(
    const std::string& model, uint32_t version,
    std::function<void(absl::StatusOr<std::shared_ptr<const StoredModel>>)> done) {
  if (auto stored = backend_.FindModel(model, version)) return done(std::move(stored));
  const absl::Status posted = waiting_.Post(loads_, model.size(), [this, model, version, done] {
    done(backend_.LoadModel(model, version));
  });
  if (!posted.ok()) done(posted);
}

void QueryHandler::Answer(const v1::PriceRequest& request, v1::PriceResponse& response,
                          Caller caller) {
  FindAndAnswer(request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::ExerciseRegionsRequest& request,
                          v1::ExerciseRegionsResponse& response, Caller caller) {
  FindAndAnswer(request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response,
                          Caller caller) {
  FindAndAnswer(request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::PriceChainRequest& request, v1::PriceChainResponse& response,
                          Caller caller) {
  Defer(chains_, request, caller, [this, &request, &response](const Caller& waiting) {
    waiting.finish(AnswerPriceChain(request, chains_, waiting.interruption, response));
  });
}

}  // namespace kerneltd
