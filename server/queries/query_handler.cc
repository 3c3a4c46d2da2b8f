#include "server/queries/query_handler.h"

#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/messages/chains/option_chain.h"
#include "server/queries/chain_cost.h"
#include "server/queries/markov_queries.h"
#include "server/queries/option_queries.h"
#include "server/queries/simulation_query.h"

namespace kerneltd {
namespace {

// Loads mostly wait for the database, so their number does not follow the cores.
constexpr int kLoadThreads = 4;
// A few times what handing a query to another thread and back would cost.
constexpr double kQuickSeconds = 1e-4;
// Protobuf's limit on a message.
constexpr size_t kMaxReplyBytes = std::numeric_limits<int>::max();

}  // namespace

QueryHandler::QueryHandler(ModelHost& host, Scheduler& scheduler)
    : host_(host), scheduler_(scheduler), loads_({.threads = kLoadThreads}) {}

template <typename Compute>
void QueryHandler::Admit(const QueryCost& cost, const std::shared_ptr<Caller>& caller,
                         Compute compute) {
  if (cost.reply_bytes > kMaxReplyBytes) {
    return caller->Finish(absl::ResourceExhaustedError(
        absl::StrCat("the reply would take about ", cost.reply_bytes >> 20,
                     " MiB, but a message must be under 2 GiB: send the request in parts")));
  }
  const QueryCost encoding = caller->CostOfEncoding(cost.reply_bytes);
  const absl::Status reserved = caller->memory().Grow(cost.reply_bytes + encoding.reply_bytes);
  if (!reserved.ok()) return caller->Finish(reserved);

  auto work = [&encoder = *caller, compute = std::move(compute)](
                  const Executor& executor, absl::FunctionRef<absl::Status()> interruption) {
    KTD_RETURN_IF_ERROR(compute(executor, interruption));
    return encoder.Encode(executor, interruption);
  };
  const double seconds = cost.seconds + encoding.seconds;
  if (seconds <= kQuickSeconds) {
    return caller->Finish(work(kSerialExecutor, [&] { return caller->Interruption(); }));
  }
  scheduler_.Submit({.expected_seconds = seconds,
                     .interruption = [caller] { return caller->Interruption(); },
                     .work = std::move(work),
                     .finish = [caller](const absl::Status& status) { caller->Finish(status); }});
}

template <typename Request, typename Response>
void QueryHandler::AnswerFromModel(Answerer<Request, Response>* answer, const Request& request,
                                   Response& response, std::shared_ptr<Caller> caller) {
  const auto interruption = [&waiting = *caller] { return waiting.Interruption(); };
  auto admit = [this, answer, &request, &response, caller = std::move(caller)](auto found) {
    if (!found.ok()) return caller->Finish(found.status());
    const QueryCost cost = CostOf((*found)->description, *(*found)->model, request);
    Admit(cost, caller,
          [answer, stored = *std::move(found), &request, &response](const auto&... means) {
            return answer(stored->description, *stored->model, request, means..., response);
          });
  };
  WithModel(request.model(), request.version(), interruption, std::move(admit));
}

void QueryHandler::WithModel(
    const std::string& model, uint32_t version, std::function<absl::Status()> interruption,
    std::function<void(absl::StatusOr<std::shared_ptr<const StoredModel>>)> done) {
  if (auto stored = host_.FindModel(model, version)) return done(std::move(stored));
  loads_.Post(
      [this, model, version, interruption = std::move(interruption), done = std::move(done)] {
        const absl::Status left = interruption();
        left.ok() ? done(host_.LoadModel(model, version)) : done(left);
      });
}

void QueryHandler::Answer(const v1::PriceRequest& request, v1::PriceResponse& response,
                          std::shared_ptr<Caller> caller) {
  AnswerFromModel(AnswerPrice, request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::ExerciseRegionsRequest& request,
                          v1::ExerciseRegionsResponse& response, std::shared_ptr<Caller> caller) {
  AnswerFromModel(AnswerExerciseRegions, request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response,
                          std::shared_ptr<Caller> caller) {
  AnswerFromModel(AnswerEvaluate, request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::SimulateRequest& request, v1::SimulateResponse& response,
                          std::shared_ptr<Caller> caller) {
  AnswerFromModel(AnswerSimulate, request, response, std::move(caller));
}

void QueryHandler::Answer(const v1::PriceChainRequest& request, v1::PriceChainResponse& response,
                          std::shared_ptr<Caller> caller) {
  Admit(CostOf(request), caller,
        [&request, &response](const Executor& executor,
                              absl::FunctionRef<absl::Status()> interruption) {
          return AnswerPriceChain(request, executor, interruption, response);
        });
}

}  // namespace kerneltd
