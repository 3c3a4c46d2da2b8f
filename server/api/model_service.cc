#include "server/api/model_service.h"

#include <atomic>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "kerneltd/v1/models.grpc.pb.h"
#include "server/api/store_calls.h"
#include "server/jobs/model_catalog.h"
#include "server/messages/invalid_field.h"
#include "server/store/model_file.h"
#include "server/store/model_table.h"

namespace kerneltd {
namespace {

constexpr int kCallThreads = 4;
// Apart from the others, because one transfer may take seconds and a few times its file in memory.
constexpr int kTransferThreads = 2;
constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr size_t kMaxBytesInTransit = kMaxModelFileBytes;

// A file on its way to or from a client. All of them together are bounded, so that clients that
// stall cannot fill the memory.
class FileInTransit {
 public:
  explicit FileInTransit(std::atomic<size_t>& total_bytes) : total_bytes_(total_bytes) {}
  ~FileInTransit() { total_bytes_ -= bytes_.size(); }

  absl::Status Append(std::string part) {
    if (total_bytes_.fetch_add(part.size()) + part.size() > kMaxBytesInTransit) {
      total_bytes_ -= part.size();
      return absl::ResourceExhaustedError(
          absl::StrCat("the model files being exported and imported may total ", kMaxBytesInTransit,
                       " bytes at a time"));
    }
    bytes_ = bytes_.empty() ? std::move(part) : std::move(bytes_) + part;
    return absl::OkStatus();
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::atomic<size_t>& total_bytes_;
  std::string bytes_;
};

struct Transfers {
  ModelCatalog& models;
  std::atomic<size_t> total_bytes = 0;
  StoreCalls calls;
};

class ExportCall final : public grpc::ServerWriteReactor<v1::ModelChunk> {
 public:
  ExportCall(Transfers& transfers, const v1::ModelRequest& request) : file_(transfers.total_bytes) {
    const absl::Status posted = transfers.calls.Post(request, [this, &transfers, &request] {
      absl::StatusOr<std::string> file = transfers.models.Export(request);
      const absl::Status held = file.ok() ? file_.Append(*std::move(file)) : file.status();
      if (!held.ok()) return Finish(ToGrpc(held));
      SendNext();
    });
    if (!posted.ok()) Finish(ToGrpc(posted));
  }

  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    SendNext();
  }
  void OnDone() override { delete this; }

 private:
  void SendNext() {
    if (sent_ == file_.bytes().size()) return Finish(grpc::Status::OK);
    chunk_.mutable_data()->assign(file_.bytes(), sent_, kChunkBytes);
    sent_ += chunk_.data().size();
    StartWrite(&chunk_);
  }

  FileInTransit file_;
  size_t sent_ = 0;
  v1::ModelChunk chunk_;
};

class ImportCall final : public grpc::ServerReadReactor<v1::ModelChunk> {
 public:
  ImportCall(Transfers& transfers, grpc::CallbackServerContext& context, v1::Model& response)
      : transfers_(transfers),
        context_(context),
        response_(response),
        file_(transfers.total_bytes) {
    StartRead(&chunk_);
  }

  void OnReadDone(bool ok) override {
    const absl::Status status =
        ok ? TakeChunk() : transfers_.calls.Post(chunk_, [this] { Publish(); });
    if (!status.ok()) return Finish(ToGrpc(status));
    if (ok) StartRead(&chunk_);
  }
  void OnDone() override { delete this; }

 private:
  absl::Status TakeChunk() {
    if (name_.empty()) {
      KTD_RETURN_IF_ERROR(CheckModelName(chunk_.model()));
      name_ = chunk_.model();
    } else if (!chunk_.model().empty() && chunk_.model() != name_) {
      return InvalidField("model", Quoted(chunk_.model()), "the first chunk named ", Quoted(name_));
    }
    return file_.Append(std::move(*chunk_.mutable_data()));
  }

  void Publish() {
    if (context_.IsCancelled()) return Finish(grpc::Status::CANCELLED);
    absl::StatusOr<v1::Model> model = transfers_.models.Import(name_, file_.bytes());
    if (!model.ok()) return Finish(ToGrpc(model.status()));
    response_ = *std::move(model);
    Finish(grpc::Status::OK);
  }

  Transfers& transfers_;
  grpc::CallbackServerContext& context_;
  v1::Model& response_;
  v1::ModelChunk chunk_;
  std::string name_;
  FileInTransit file_;
};

class ModelService final : public v1::ModelService::CallbackService {
 public:
  ModelService(Backend& backend, size_t max_waiting_bytes)
      : backend_(backend),
        models_(backend.models()),
        calls_(kCallThreads, max_waiting_bytes),
        transfers_{.models = models_, .calls{kTransferThreads, max_waiting_bytes}} {}

  grpc::ServerUnaryReactor* GetModel(grpc::CallbackServerContext* context,
                                     const v1::ModelRequest* request, v1::Model* model) override {
    // The threads may all be waiting for a database that hangs.
    if (const auto loaded = backend_.FindModel(request->model(), request->version())) {
      *model = loaded->description;
      grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
      reactor->Finish(grpc::Status::OK);
      return reactor;
    }
    return calls_.Unary(context, request, model, models_, &ModelCatalog::Get);
  }
  grpc::ServerUnaryReactor* ListModels(grpc::CallbackServerContext* context,
                                       const v1::ListModelsRequest* request,
                                       v1::ListModelsResponse* response) override {
    return calls_.Unary(context, request, response, models_, &ModelCatalog::List);
  }
  grpc::ServerUnaryReactor* DeleteModel(grpc::CallbackServerContext* context,
                                        const v1::DeleteModelRequest* request,
                                        v1::DeleteModelResponse* response) override {
    return calls_.Unary(context, request, response, models_, &ModelCatalog::Delete);
  }
  grpc::ServerWriteReactor<v1::ModelChunk>* ExportModel(grpc::CallbackServerContext*,
                                                        const v1::ModelRequest* request) override {
    return new ExportCall(transfers_, *request);
  }
  grpc::ServerReadReactor<v1::ModelChunk>* ImportModel(grpc::CallbackServerContext* context,
                                                       v1::Model* model) override {
    return new ImportCall(transfers_, *context, *model);
  }

 private:
  Backend& backend_;
  ModelCatalog& models_;
  StoreCalls calls_;
  Transfers transfers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(Backend& backend, size_t max_waiting_bytes) {
  return std::make_unique<ModelService>(backend, max_waiting_bytes);
}

}  // namespace kerneltd
