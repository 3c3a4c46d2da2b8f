#include "server/api/token_guard.h"

#include <utility>

#include "kerneltd/v1/models.grpc.pb.h"
#include "kerneltd/v1/queries.grpc.pb.h"
#include "kerneltd/v1/training.grpc.pb.h"
#include "server/api/grpc_status.h"

namespace kerneltd {
namespace {

using Context = grpc::CallbackServerContext;

// Ends a call of any shape at once. Deletes itself.
template <typename Reactor>
class Refusal final : public Reactor {
 public:
  explicit Refusal(const absl::Status& status) { this->Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }
};

absl::string_view AuthorizationOf(const Context& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return "";
  return {header->second.data(), header->second.size()};
}

// gRPC's own hooks do not serve here: an interceptor cannot stop a handler from running, and a
// metadata processor needs TLS, which a server behind a proxy may not have.
template <typename Service>
class Guard : public Service::CallbackService {
 public:
  using Base = typename Service::CallbackService;

  Guard(const Tokens& tokens, std::unique_ptr<grpc::Service> inner)
      : tokens_(tokens), inner_(std::move(inner)) {}

 protected:
  template <typename Reactor, typename Owner, typename... Arguments>
  Reactor* Pass(Role needed, Reactor* (Owner::*method)(Context*, Arguments...), Context* context,
                Arguments... arguments) {
    const absl::Status admitted = tokens_.Authorize(AuthorizationOf(*context), needed);
    if (!admitted.ok()) return new Refusal<Reactor>(admitted);
    return (static_cast<Base&>(*inner_).*method)(context, arguments...);
  }

 private:
  const Tokens& tokens_;
  std::unique_ptr<grpc::Service> inner_;
};

class TrainingGuard final : public Guard<v1::TrainingService> {
 public:
  using Guard::Guard;

  grpc::ServerUnaryReactor* Train(Context* context, const v1::TrainRequest* request,
                                  v1::Job* response) override {
    return Pass(Role::kFull, &Base::Train, context, request, response);
  }
  grpc::ServerUnaryReactor* GetJob(Context* context, const v1::JobRequest* request,
                                   v1::Job* response) override {
    return Pass(Role::kRead, &Base::GetJob, context, request, response);
  }
  grpc::ServerUnaryReactor* WaitJob(Context* context, const v1::JobRequest* request,
                                    v1::Job* response) override {
    return Pass(Role::kRead, &Base::WaitJob, context, request, response);
  }
  grpc::ServerWriteReactor<v1::Job>* WatchJob(Context* context,
                                              const v1::JobRequest* request) override {
    return Pass(Role::kRead, &Base::WatchJob, context, request);
  }
  grpc::ServerUnaryReactor* CancelJob(Context* context, const v1::JobRequest* request,
                                      v1::Job* response) override {
    return Pass(Role::kFull, &Base::CancelJob, context, request, response);
  }
  grpc::ServerUnaryReactor* ListJobs(Context* context, const v1::ListJobsRequest* request,
                                     v1::ListJobsResponse* response) override {
    return Pass(Role::kRead, &Base::ListJobs, context, request, response);
  }
};

class ModelGuard final : public Guard<v1::ModelService> {
 public:
  using Guard::Guard;

  grpc::ServerUnaryReactor* GetModel(Context* context, const v1::ModelRequest* request,
                                     v1::Model* response) override {
    return Pass(Role::kRead, &Base::GetModel, context, request, response);
  }
  grpc::ServerUnaryReactor* ListModels(Context* context, const v1::ListModelsRequest* request,
                                       v1::ListModelsResponse* response) override {
    return Pass(Role::kRead, &Base::ListModels, context, request, response);
  }
  grpc::ServerUnaryReactor* DeleteModel(Context* context, const v1::DeleteModelRequest* request,
                                        v1::DeleteModelResponse* response) override {
    return Pass(Role::kFull, &Base::DeleteModel, context, request, response);
  }
  grpc::ServerWriteReactor<v1::ModelChunk>* ExportModel(Context* context,
                                                        const v1::ModelRequest* request) override {
    return Pass(Role::kRead, &Base::ExportModel, context, request);
  }
  grpc::ServerReadReactor<v1::ModelChunk>* ImportModel(Context* context,
                                                       v1::Model* response) override {
    return Pass(Role::kFull, &Base::ImportModel, context, response);
  }
};

class QueryGuard final : public Guard<v1::QueryService> {
 public:
  using Guard::Guard;

  grpc::ServerUnaryReactor* Price(Context* context, const v1::PriceRequest* request,
                                  v1::PriceResponse* response) override {
    return Pass(Role::kRead, &Base::Price, context, request, response);
  }
  grpc::ServerBidiReactor<v1::PriceRequest, v1::PriceResponse>* PriceStream(
      Context* context) override {
    return Pass(Role::kRead, &Base::PriceStream, context);
  }
  grpc::ServerUnaryReactor* GetExerciseRegions(Context* context,
                                               const v1::ExerciseRegionsRequest* request,
                                               v1::ExerciseRegionsResponse* response) override {
    return Pass(Role::kRead, &Base::GetExerciseRegions, context, request, response);
  }
  grpc::ServerUnaryReactor* Evaluate(Context* context, const v1::EvaluateRequest* request,
                                     v1::EvaluateResponse* response) override {
    return Pass(Role::kRead, &Base::Evaluate, context, request, response);
  }
  grpc::ServerUnaryReactor* PriceChain(Context* context, const v1::PriceChainRequest* request,
                                       v1::PriceChainResponse* response) override {
    return Pass(Role::kRead, &Base::PriceChain, context, request, response);
  }
};

}  // namespace

Services RequireTokens(const Tokens& tokens, Services services) {
  return {std::make_unique<TrainingGuard>(tokens, std::move(services.training)),
          std::make_unique<ModelGuard>(tokens, std::move(services.models)),
          std::make_unique<QueryGuard>(tokens, std::move(services.queries))};
}

}  // namespace kerneltd
