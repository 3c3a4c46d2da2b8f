#include "server/api/training_service.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "kerneltd/v1/training.grpc.pb.h"
#include "server/api/store_calls.h"
#include "server/jobs/job_queue.h"

namespace kerneltd {
namespace {

// The threads mostly wait for a commit, and those that wait together share it.
constexpr int kThreads = 16;

// A call that follows a job. gRPC and the job queue each hold it for as long as they need it.
template <typename Reactor>
class FollowingCall : public Reactor, public JobObserver {
 public:
  void KeepUntilDone(std::shared_ptr<FollowingCall> self) { self_ = std::move(self); }

  bool abandoned() const override { return done_; }
  void OnCancel() override { this->Fail(absl::CancelledError()); }
  void OnDone() override {
    done_ = true;
    self_.reset();
  }

 private:
  std::shared_ptr<FollowingCall> self_;
  std::atomic<bool> done_ = false;
};

class WaitCall final : public FollowingCall<grpc::ServerUnaryReactor> {
 public:
  explicit WaitCall(grpc::ByteBuffer* reply) : reply_(reply) {}

  void Observe(const v1::Job& job, bool ended) override {
    if (!ended || finished_.exchange(true)) return;
    *reply_ = ToBytes(job);
    Finish(grpc::Status::OK);
  }
  void Fail(const absl::Status& error) override {
    if (!finished_.exchange(true)) Finish(ToGrpc(error));
  }

 private:
  grpc::ByteBuffer* const reply_;
  std::atomic<bool> finished_ = false;
};

// A client that reads slowly skips to the latest state, so it holds up nothing and costs no memory.
class WatchCall final : public FollowingCall<grpc::ServerWriteReactor<grpc::ByteBuffer>> {
 public:
  void Observe(const v1::Job& job, bool ended) override {
    std::unique_lock lock(mutex_);
    if (outcome_) return;
    next_ = ToBytes(job);
    if (ended) outcome_ = absl::OkStatus();
    Advance(lock);
  }
  void Fail(const absl::Status& error) override {
    std::unique_lock lock(mutex_);
    if (!outcome_) outcome_ = error;
    Advance(lock);
  }
  void OnWriteDone(bool ok) override {
    std::unique_lock lock(mutex_);
    busy_ = false;
    if (!ok) {
      next_.reset();
      outcome_ = absl::CancelledError();
    }
    Advance(lock);
  }

 private:
  void Advance(std::unique_lock<std::mutex>& lock) {
    if (busy_ || (!next_ && !outcome_)) return;
    busy_ = true;
    if (next_) {
      writing_ = *std::exchange(next_, std::nullopt);
      lock.unlock();
      StartWrite(&writing_);
    } else {
      const grpc::Status status = ToGrpc(*outcome_);
      lock.unlock();
      Finish(status);
    }
  }

  std::mutex mutex_;
  // While a write is under way, and for good once the call is finished.
  bool busy_ = false;
  grpc::ByteBuffer writing_;
  std::optional<grpc::ByteBuffer> next_;
  std::optional<absl::Status> outcome_;
};

using Methods = v1::TrainingService;
using RawService = Methods::WithRawCallbackMethod_Train<
    Methods::WithRawCallbackMethod_GetJob<Methods::WithRawCallbackMethod_WaitJob<
        Methods::WithRawCallbackMethod_WatchJob<Methods::WithRawCallbackMethod_CancelJob<
            Methods::WithRawCallbackMethod_ListJobs<Methods::Service>>>>>>;

class TrainingService final : public RawService {
 public:
  TrainingService(const Gate& gate, JobQueue& jobs) : gate_(gate), jobs_(jobs), calls_(kThreads) {}

  grpc::ServerUnaryReactor* Train(CallContext* context, const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kFull, {context, request, reply}, jobs_, &JobQueue::Submit);
  }
  grpc::ServerUnaryReactor* GetJob(CallContext* context, const grpc::ByteBuffer* request,
                                   grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kRead, {context, request, reply}, jobs_, &JobQueue::Get);
  }
  grpc::ServerUnaryReactor* CancelJob(CallContext* context, const grpc::ByteBuffer* request,
                                      grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kFull, {context, request, reply}, jobs_, &JobQueue::Cancel);
  }
  grpc::ServerUnaryReactor* ListJobs(CallContext* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return calls_.Unary(gate_, Role::kRead, {context, request, reply}, jobs_, &JobQueue::List);
  }
  grpc::ServerUnaryReactor* WaitJob(CallContext* context, const grpc::ByteBuffer* request,
                                    grpc::ByteBuffer* reply) override {
    return Follow(std::make_shared<WaitCall>(reply), *context, *request);
  }
  grpc::ServerWriteReactor<grpc::ByteBuffer>* WatchJob(CallContext* context,
                                                       const grpc::ByteBuffer* request) override {
    return Follow(std::make_shared<WatchCall>(), *context, *request);
  }

 private:
  template <typename Call>
  Call* Follow(const std::shared_ptr<Call>& call, CallContext& context,
               const grpc::ByteBuffer& bytes) {
    call->KeepUntilDone(call);
    v1::JobRequest request;
    const absl::Status admitted = gate_.Admit(Role::kRead, context, bytes, request);
    if (admitted.ok()) {
      calls_.Post([this, call, request] { jobs_.Watch(request, call); });
    } else {
      call->Fail(admitted);
    }
    return call.get();
  }

  const Gate gate_;
  JobQueue& jobs_;
  StoreCalls calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTrainingService(const Gate& gate, ModelHost& host) {
  return std::make_unique<TrainingService>(gate, host.jobs());
}

}  // namespace kerneltd
