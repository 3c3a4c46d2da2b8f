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
  // `call` must have just been made.
  static Reactor* Start(const std::shared_ptr<FollowingCall>& call, StoreCalls& calls,
                        JobQueue& jobs, const v1::JobRequest& request) {
    call->self_ = call;
    const absl::Status posted =
        calls.Post(request, [call, &jobs, request] { jobs.Watch(request, call); });
    if (!posted.ok()) call->Fail(posted);
    return call.get();
  }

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
  explicit WaitCall(v1::Job* response) : response_(response) {}

  void Observe(const v1::Job& job, bool ended) override {
    if (!ended || finished_.exchange(true)) return;
    *response_ = job;
    Finish(grpc::Status::OK);
  }
  void Fail(const absl::Status& error) override {
    if (!finished_.exchange(true)) Finish(ToGrpc(error));
  }

 private:
  v1::Job* const response_;
  std::atomic<bool> finished_ = false;
};

// A client that reads slowly skips to the latest state, so it holds up nothing and costs no memory.
class WatchCall final : public FollowingCall<grpc::ServerWriteReactor<v1::Job>> {
 public:
  void Observe(const v1::Job& job, bool ended) override {
    std::unique_lock lock(mutex_);
    if (outcome_) return;
    next_ = job;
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
  v1::Job writing_;
  std::optional<v1::Job> next_;
  std::optional<absl::Status> outcome_;
};

class TrainingService final : public v1::TrainingService::CallbackService {
 public:
  TrainingService(JobQueue& jobs, size_t max_waiting_bytes)
      : jobs_(jobs), calls_(kThreads, max_waiting_bytes) {}

  grpc::ServerUnaryReactor* Train(grpc::CallbackServerContext* context,
                                  const v1::TrainRequest* request, v1::Job* job) override {
    return calls_.Unary(context, request, job, jobs_, &JobQueue::Submit);
  }
  grpc::ServerUnaryReactor* GetJob(grpc::CallbackServerContext* context,
                                   const v1::JobRequest* request, v1::Job* job) override {
    return calls_.Unary(context, request, job, jobs_, &JobQueue::Get);
  }
  grpc::ServerUnaryReactor* CancelJob(grpc::CallbackServerContext* context,
                                      const v1::JobRequest* request, v1::Job* job) override {
    return calls_.Unary(context, request, job, jobs_, &JobQueue::Cancel);
  }
  grpc::ServerUnaryReactor* ListJobs(grpc::CallbackServerContext* context,
                                     const v1::ListJobsRequest* request,
                                     v1::ListJobsResponse* response) override {
    return calls_.Unary(context, request, response, jobs_, &JobQueue::List);
  }
  grpc::ServerUnaryReactor* WaitJob(grpc::CallbackServerContext*, const v1::JobRequest* request,
                                    v1::Job* job) override {
    return WaitCall::Start(std::make_shared<WaitCall>(job), calls_, jobs_, *request);
  }
  grpc::ServerWriteReactor<v1::Job>* WatchJob(grpc::CallbackServerContext*,
                                              const v1::JobRequest* request) override {
    return WatchCall::Start(std::make_shared<WatchCall>(), calls_, jobs_, *request);
  }

 private:
  JobQueue& jobs_;
  StoreCalls calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTrainingService(Backend& backend, size_t max_waiting_bytes) {
  return std::make_unique<TrainingService>(backend.jobs(), max_waiting_bytes);
}

}  // namespace kerneltd
