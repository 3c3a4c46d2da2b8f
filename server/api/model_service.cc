#include "server/api/model_service.h"

#include <algorithm>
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

class ExportCall final : public RawDownload {
 public:
  ExportCall(StoreCalls& transfers, ModelCatalog& models, CallContext& context,
             const v1::ModelRequest& request)
      : call_(OpenCall::Of(context)) {
    transfers.Post([this, &models, request] {
      const absl::Status read = Read(models, request);
      read.ok() ? SendNext() : Finish(ToGrpc(read));
    });
  }

  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    SendNext();
  }
  void OnDone() override { delete this; }

 private:
  absl::Status Read(ModelCatalog& models, const v1::ModelRequest& request) {
    KTD_RETURN_IF_ERROR(call_.Interruption());
    // Its size is not known before, so only the number of transfer threads bounds this moment.
    KTD_ASSIGN_OR_RETURN(std::string file, models.Export(request));
    KTD_RETURN_IF_ERROR(call_.memory().Grow(file.size() + std::min(file.size(), kChunkBytes)));
    file_ = std::move(file);
    return absl::OkStatus();
  }

  void SendNext() {
    call_.WaitForClient(kChunkBytes);
    if (sent_ == file_.size()) return Finish(grpc::Status::OK);
    v1::ModelChunk chunk;
    chunk.mutable_data()->assign(file_, sent_, kChunkBytes);
    sent_ += chunk.data().size();
    sending_ = ToBytes(chunk);
    StartWrite(&sending_);
  }

  OpenCall& call_;
  std::string file_;
  size_t sent_ = 0;
  grpc::ByteBuffer sending_;
};

class ImportCall final : public RawUpload {
 public:
  ImportCall(StoreCalls& transfers, ModelCatalog& models, CallContext& context,
             grpc::ByteBuffer& reply)
      : transfers_(transfers), models_(models), call_(OpenCall::Of(context)), reply_(reply) {
    ReadNext();
  }

  void OnReadDone(bool ok) override {
    call_.StopWaiting();
    if (!ok) return transfers_.Post([this] { Finish(ToGrpc(Publish())); });
    const absl::Status taken = TakeChunk();
    taken.ok() ? ReadNext() : Finish(ToGrpc(taken));
  }
  void OnDone() override { delete this; }

 private:
  void ReadNext() {
    call_.WaitForClient(kChunkBytes);
    StartRead(&bytes_);
  }

  absl::Status TakeChunk() {
    v1::ModelChunk chunk;
    KTD_RETURN_IF_ERROR(ParseRequest(bytes_, call_.memory(), chunk));
    if (name_.empty()) {
      KTD_RETURN_IF_ERROR(CheckModelName(chunk.model()));
      name_ = chunk.model();
    } else if (!chunk.model().empty() && chunk.model() != name_) {
      return InvalidField("model", Quoted(chunk.model()), "the first chunk named ", Quoted(name_));
    }
    const size_t size = file_.size() + chunk.data().size();
    if (size > kMaxModelFileBytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a model file may have up to ", kMaxModelFileBytes, " bytes"));
    }
    // The string doubles as it grows, and the model is decoded beside it.
    const size_t held = OpenCall::kLeastBytes + 2 * size;
    KTD_RETURN_IF_ERROR(call_.memory().GrowTo(held));
    call_.memory().ShrinkTo(held);
    file_ += chunk.data();
    return absl::OkStatus();
  }

  absl::Status Publish() {
    KTD_RETURN_IF_ERROR(call_.Interruption());
    KTD_ASSIGN_OR_RETURN(const v1::Model model, models_.Import(name_, file_));
    reply_ = ToBytes(model);
    call_.WaitForClient(reply_.Length());
    return absl::OkStatus();
  }

  StoreCalls& transfers_;
  ModelCatalog& models_;
  OpenCall& call_;
  grpc::ByteBuffer& reply_;
  grpc::ByteBuffer bytes_;
  std::string name_;
  std::string file_;
};

using Methods = v1::ModelService;
using RawService =
    Methods::WithRawCallbackMethod_GetModel<Methods::WithRawCallbackMethod_ListModels<
        Methods::WithRawCallbackMethod_DeleteModel<Methods::WithRawCallbackMethod_ExportModel<
            Methods::WithRawCallbackMethod_ImportModel<Methods::Service>>>>>;

class ModelService final : public RawService {
 public:
  ModelService(const Gate& gate, ModelHost& host)
      : gate_(gate),
        host_(host),
        models_(host.models()),
        calls_(kCallThreads),
        transfers_(kTransferThreads) {}

  grpc::ServerUnaryReactor* GetModel(CallContext* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return gate_.Unary<v1::ModelRequest, v1::Model>(
        Role::kRead, {context, request, reply}, [this](const auto& call) {
          // Clients read a description to make sense of their queries, so like those it must not
          // wait for a database that hangs.
          const auto loaded = host_.FindModel(call->request.model(), call->request.version());
          if (!loaded) return calls_.Answer(call, models_, &ModelCatalog::Get);
          call->FinishWith(loaded->description);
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
    return new ExportCall(transfers_, models_, *context, request);
  }
  RawUpload* ImportModel(CallContext* context, grpc::ByteBuffer* reply) override {
    const absl::Status admitted = gate_.Authorize(Role::kFull, *context);
    if (!admitted.ok()) return new Refusal<RawUpload>(admitted);
    return new ImportCall(transfers_, models_, *context, *reply);
  }

 private:
  const Gate gate_;
  ModelHost& host_;
  ModelCatalog& models_;
  StoreCalls calls_;
  StoreCalls transfers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(const Gate& gate, ModelHost& host) {
  return std::make_unique<ModelService>(gate, host);
}

}  // namespace kerneltd
