#include "client/client.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/generic/generic_stub.h>

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/connection.h"
#include "core/support/status_macros.h"
#include "kerneltd/v1/models.grpc.pb.h"
#include "kerneltd/v1/queries.grpc.pb.h"
#include "kerneltd/v1/training.grpc.pb.h"
#include "proto/error_status.h"

namespace kerneltd {
namespace {

using Training = v1::TrainingService::Stub;
using Models = v1::ModelService::Stub;
using Queries = v1::QueryService::Stub;

// Long enough for a server to restart, or for another replica to take its jobs over.
constexpr absl::Duration kLongestOutage = absl::Minutes(1);
constexpr absl::Duration kPauseBetweenWatches = absl::Milliseconds(100);
// Under the message limits that proxies have by default.
constexpr size_t kImportChunkBytes = 1 << 19;

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Unary(const Connection& connection, Stub& stub,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request) {
  Response response;
  KTD_RETURN_IF_ERROR(connection.Call(
      [&](grpc::ClientContext& context) { return (stub.*method)(&context, request, &response); }));
  return response;
}

v1::JobRequest JobNamed(const std::string& id) {
  v1::JobRequest request;
  request.set_id(id);
  return request;
}

template <typename Request>
Request ModelNamed(const std::string& name, uint32_t version) {
  Request request;
  request.set_model(name);
  request.set_version(version);
  return request;
}

class OpenStream final : public PriceStream {
 public:
  OpenStream(Connection connection, Queries& stub) : connection_(std::move(connection)) {
    connection_.Authorize(context_);
    stream_ = stub.PriceStream(&context_);
  }
  ~OpenStream() override {
    if (!failure_.ok()) return;
    context_.TryCancel();
    stream_->Finish();
  }

  absl::StatusOr<v1::PriceResponse> Price(const v1::PriceRequest& request) override {
    KTD_RETURN_IF_ERROR(failure_);
    v1::PriceResponse response;
    if (!stream_->Write(request) || !stream_->Read(&response)) {
      failure_ = connection_.FromGrpc(stream_->Finish());
      failure_.Update(absl::UnavailableError("the server closed the stream"));
      return failure_;
    }
    KTD_RETURN_IF_ERROR(FromMessage(response.error()));
    return response;
  }

 private:
  Connection connection_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PriceRequest, v1::PriceResponse>> stream_;
  absl::Status failure_;
};

}  // namespace

struct Client::Stubs {
  explicit Stubs(Connection opened) : connection(std::move(opened)) {}

  Connection connection;
  Training training{connection.channel()};
  Models models{connection.channel()};
  Queries queries{connection.channel()};
};

absl::StatusOr<Client> Client::Create(ConnectionOptions options) {
  KTD_ASSIGN_OR_RETURN(Connection connection, Connection::Create(std::move(options)));
  return Client(std::make_shared<Stubs>(std::move(connection)));
}

Client::Client(std::shared_ptr<Stubs> stubs) : stubs_(std::move(stubs)) {}

absl::Status Client::CheckHealth() const {
  // These two have the wire format of the health messages. Generating those here would clash with
  // any program that links its own copy.
  const google::protobuf::Empty request;
  google::protobuf::Int32Value state;
  constexpr int kServing = 1;
  KTD_RETURN_IF_ERROR(stubs_->connection.CallOnce([&](grpc::ClientContext& context) {
    grpc::TemplatedGenericStub<google::protobuf::Empty, google::protobuf::Int32Value> stub(
        stubs_->connection.channel());
    grpc::CompletionQueue queue;
    grpc::Status status;
    const auto call =
        stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check", request, &queue);
    call->StartCall();
    call->Finish(&state, &status, nullptr);
    void* tag = nullptr;
    bool completed = false;
    queue.Next(&tag, &completed);
    return status;
  }));
  return state.value() == kServing ? absl::OkStatus()
                                   : absl::UnavailableError("the server is not serving");
}

absl::StatusOr<v1::Job> Client::Train(v1::TrainRequest request, const JobObserver& observer) const {
  KTD_ASSIGN_OR_RETURN(const v1::Job job, Submit(std::move(request)));
  return Wait(job.id(), observer);
}

absl::StatusOr<v1::Job> Client::Submit(v1::TrainRequest request) const {
  if (request.request_id().empty()) {
    std::random_device random;
    request.set_request_id(
        absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random()));
  }
  return Unary(stubs_->connection, stubs_->training, &Training::Train, request);
}

absl::StatusOr<v1::Job> Client::Wait(const std::string& id, const JobObserver& observer) const {
  v1::Job job;
  // Until the server has answered once, there is no outage to sit out.
  absl::Time give_up = absl::InfinitePast();
  while (true) {
    const absl::Status status = stubs_->connection.Call([&](grpc::ClientContext& context) {
      const auto updates = stubs_->training.WatchJob(&context, JobNamed(id));
      bool answered = false;
      for (; updates->Read(&job); answered = true) {
        if (observer) observer(job);
      }
      if (answered) give_up = absl::Now() + kLongestOutage;
      return updates->Finish();
    });
    if (job.state() == v1::JOB_STATE_SUCCEEDED) return job;
    if (job.state() == v1::JOB_STATE_FAILED) return FromMessage(job.error());
    if (job.state() == v1::JOB_STATE_CANCELLED) {
      return absl::CancelledError(absl::StrCat("job ", id, " was cancelled"));
    }
    const bool interrupted = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
    if (!interrupted || absl::Now() > give_up) KTD_RETURN_IF_ERROR(status);
    absl::SleepFor(kPauseBetweenWatches);
  }
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& id) const {
  return Unary(stubs_->connection, stubs_->training, &Training::GetJob, JobNamed(id));
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& id) const {
  return Unary(stubs_->connection, stubs_->training, &Training::CancelJob, JobNamed(id));
}

absl::StatusOr<v1::ListJobsResponse> Client::ListJobs(const v1::ListJobsRequest& request) const {
  return Unary(stubs_->connection, stubs_->training, &Training::ListJobs, request);
}

absl::StatusOr<v1::Model> Client::GetModel(const std::string& name, uint32_t version) const {
  return Unary(stubs_->connection, stubs_->models, &Models::GetModel,
               ModelNamed<v1::ModelRequest>(name, version));
}

absl::StatusOr<v1::ListModelsResponse> Client::ListModels(
    const v1::ListModelsRequest& request) const {
  return Unary(stubs_->connection, stubs_->models, &Models::ListModels, request);
}

absl::StatusOr<std::string> Client::ExportModel(const std::string& name, uint32_t version) const {
  std::string file;
  KTD_RETURN_IF_ERROR(stubs_->connection.Call([&](grpc::ClientContext& context) {
    file.clear();
    const auto chunks =
        stubs_->models.ExportModel(&context, ModelNamed<v1::ModelRequest>(name, version));
    for (v1::ModelChunk chunk; chunks->Read(&chunk);) file += chunk.data();
    return chunks->Finish();
  }));
  return file;
}

absl::StatusOr<v1::Model> Client::ImportModel(const std::string& name,
                                              std::string_view file) const {
  v1::Model model;
  KTD_RETURN_IF_ERROR(stubs_->connection.CallOnce([&](grpc::ClientContext& context) {
    const auto chunks = stubs_->models.ImportModel(&context, &model);
    v1::ModelChunk chunk;
    chunk.set_model(name);
    do {
      chunk.set_data(std::string(file.substr(0, kImportChunkBytes)));
      file.remove_prefix(chunk.data().size());
      if (!chunks->Write(chunk)) break;
      chunk.clear_model();
    } while (!file.empty());
    chunks->WritesDone();
    return chunks->Finish();
  }));
  return model;
}

absl::StatusOr<v1::DeleteModelResponse> Client::DeleteModel(
    const v1::DeleteModelRequest& request) const {
  v1::DeleteModelResponse response;
  KTD_RETURN_IF_ERROR(stubs_->connection.CallOnce([&](grpc::ClientContext& context) {
    return stubs_->models.DeleteModel(&context, request, &response);
  }));
  return response;
}

absl::StatusOr<v1::PriceResponse> Client::Price(const v1::PriceRequest& request) const {
  return Unary(stubs_->connection, stubs_->queries, &Queries::Price, request);
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(const v1::EvaluateRequest& request) const {
  return Unary(stubs_->connection, stubs_->queries, &Queries::Evaluate, request);
}

absl::StatusOr<v1::SimulateResponse> Client::Simulate(const v1::SimulateRequest& request) const {
  return Unary(stubs_->connection, stubs_->queries, &Queries::Simulate, request);
}

absl::StatusOr<v1::PriceChainResponse> Client::PriceChain(
    const v1::PriceChainRequest& request) const {
  return Unary(stubs_->connection, stubs_->queries, &Queries::PriceChain, request);
}

absl::StatusOr<v1::ExerciseRegionsResponse> Client::GetExerciseRegions(
    const std::string& name, uint32_t version, std::optional<double> variance) const {
  auto request = ModelNamed<v1::ExerciseRegionsRequest>(name, version);
  if (variance) request.set_variance(*variance);
  return Unary(stubs_->connection, stubs_->queries, &Queries::GetExerciseRegions, request);
}

std::unique_ptr<PriceStream> Client::OpenPriceStream() const {
  return std::make_unique<OpenStream>(stubs_->connection, stubs_->queries);
}

}  // namespace kerneltd
