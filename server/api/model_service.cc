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

using RawDownload = grpc::ServerWriteReactor<grpc::ByteBuffer>;
using RawUpload = grpc::ServerReadReactor<grpc::ByteBuffer>;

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

class ExportCall final : public RawDownload {
 public:
  ExportCall(Transfers& transfers, const v1::ModelRequest& request) : file_(transfers.total_bytes) {
    const absl::Status posted = transfers.calls.Post(request, [this, &transfers, request] {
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
    v1::ModelChunk chunk;
    chunk.mutable_data()->assign(file_.bytes(), sent_, kChunkBytes);
    sent_ += chunk.data().size();
    sending_ = ToBytes(chunk);
    StartWrite(&sending_);
  }

  FileInTransit file_;
  size_t sent_ = 0;
  grpc::ByteBuffer sending_;
};

class ImportCall final : public RawUpload {
 public:
  ImportCall(Transfers& transfers, CallContext& context, grpc::ByteBuffer& reply)
      : transfers_(transfers), context_(context), reply_(reply), file_(transfers.total_bytes) {
    StartRead(&bytes_);
  }

  void OnReadDone(bool ok) override {
    const absl::Status status =
        ok ? TakeChunk() : transfers_.calls.Post(chunk_, [this] { Publish(); });
    if (!status.ok()) return Finish(ToGrpc(status));
    if (ok) StartRead(&bytes_);
  }
  void OnDone() override { delete this; }

 private:
  absl::Status TakeChunk() {
    KTD_RETURN_IF_ERROR(ParseRequest(bytes_, chunk_));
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
    const absl::StatusOr<v1::Model> model = transfers_.models.Import(name_, file_.bytes());
    if (!model.ok()) return Finish(ToGrpc(model.status()));
    reply_ = ToBytes(*model);
    Finish(grpc::Status::OK);
  }

  Transfers& transfers_;
  CallContext& context_;
  grpc::ByteBuffer& reply_;
  grpc::ByteBuffer bytes_;
  v1::ModelChunk chunk_;
  std::string name_;
  FileInTransit file_;
};

using Methods = v1::ModelService;
using RawService =
    Methods::WithRawCallbackMethod_GetModel<Methods::WithRawCallbackMethod_ListModels<
        Methods::WithRawCallbackMethod_DeleteModel<Methods::WithRawCallbackMethod_ExportModel<
            Methods::WithRawCallbackMethod_ImportModel<Methods::Service>>>>>;

class ModelService final : public RawService {
 public:
  ModelService(const Gate& gate, Backend& backend, size_t max_waiting_bytes)
      : gate_(gate),
        backend_(backend),
        models_(backend.models()),
        calls_(kCallThreads, max_waiting_bytes),
        transfers_{.models = models_, .calls{kTransferThreads, max_waiting_bytes}} {}

  grpc::ServerUnaryReactor* GetModel(CallContext* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return gate_.Unary<v1::ModelRequest, v1::Model>(
        Role::kRead, {context, request, reply}, [&](const auto& call) {
          // Clients read a description to make sense of their queries, so like those it must not
          // wait for a database that hangs.
          const auto loaded = backend_.FindModel(call->request.model(), call->request.version());
          if (!loaded) return calls_.Answer(call, models_, &ModelCatalog::Get);
          call->response = loaded->description;
          call->Finish(absl::OkStatus());
        });
  }
  grpc::ServerUnaryReactor* ListModels(CallContext* context, const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kRead, {context, request, reply}, models_,
                        &ModelCatalog::List);
  }
  grpc::ServerUnaryReactor* DeleteModel(CallContext* context, const grpc::ByteBuffer* request,
                                        grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kFull, {context, request, reply}, models_,
                        &ModelCatalog::Delete);
  }
  RawDownload* ExportModel(CallContext* context, const grpc::ByteBuffer* bytes) override {
    v1::ModelRequest request;
    const absl::Status admitted = gate_.Admit(Role::kRead, *context, *bytes, request);
    if (!admitted.ok()) return new Refusal<RawDownload>(admitted);
    return new ExportCall(transfers_, request);
  }
  RawUpload* ImportModel(CallContext* context, grpc::ByteBuffer* reply) override {
    const absl::Status admitted = gate_.Authorize(Role::kFull, *context);
    if (!admitted.ok()) return new Refusal<RawUpload>(admitted);
    return new ImportCall(transfers_, *context, *reply);
  }

 private:
  const Gate gate_;
  Backend& backend_;
  ModelCatalog& models_;
  StoreCalls calls_;
  Transfers transfers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(const Tokens& tokens, Backend& backend,
                                                size_t max_waiting_bytes) {
  return std::make_unique<ModelService>(Gate(tokens), backend, max_waiting_bytes);
}

}  // namespace kerneltd
