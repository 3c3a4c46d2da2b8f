#include "tests/support/store/test_host.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <future>
#include <stdexcept>

#include "core/support/status_macros.h"
#include "tests/support/server/process.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

struct Recorder final : JobObserver {
  void Observe(const v1::Job& job, bool ended) override {
    seen.push_back(job);
    if (ended) done.set_value(absl::OkStatus());
  }
  void Fail(const absl::Status& error) override { done.set_value(error); }
  bool abandoned() const override { return false; }

  std::vector<v1::Job> seen;
  std::promise<absl::Status> done;
};

}  // namespace

TestHost::TestHost(const std::string& location, HostOptions options) {
  spdlog::set_level(spdlog::level::off);
  // On a busy machine a niced worker would crawl.
  options.training_niceness = 0;
  auto database = std::make_unique<FaultyDatabase>(Must(OpenDatabase(location, absl::Seconds(30))));
  database_ = database.get();
  host_ = Must(ModelHost::Open(options, std::move(database)));
}

v1::Job TestHost::Submit(const v1::TrainRequest& request) { return Must(jobs().Submit(request)); }

v1::Job TestHost::Get(const v1::Job& job) { return Must(jobs().Get(JobId(job.id()))); }

v1::Job TestHost::Cancel(const v1::Job& job) { return Must(jobs().Cancel(JobId(job.id()))); }

absl::StatusOr<std::vector<v1::Job>> TestHost::Watch(const std::string& id) {
  const auto recorder = std::make_shared<Recorder>();
  std::future<absl::Status> done = recorder->done.get_future();
  jobs().Watch(JobId(id), recorder);
  if (done.wait_for(std::chrono::minutes(2)) != std::future_status::ready) {
    throw std::runtime_error("job " + id + " does not end");
  }
  KTD_RETURN_IF_ERROR(done.get());
  return recorder->seen;
}

v1::Job TestHost::Wait(const v1::Job& job) { return Must(Watch(job.id())).back(); }

v1::Job TestHost::Train(const v1::TrainRequest& request) {
  v1::Job job = Wait(Submit(request));
  if (job.state() != v1::JOB_STATE_SUCCEEDED) throw std::runtime_error(job.DebugString());
  return job;
}

void TestHost::AwaitState(const v1::Job& job, v1::JobState state) {
  if (Eventually([&] { return Get(job).state() == state; })) return;
  throw std::runtime_error("never " + v1::JobState_Name(state) + ": " + Get(job).DebugString());
}

absl::StatusOr<std::vector<uint32_t>> TestHost::Delete(const std::string& model,
                                                       const std::string& selection) {
  auto request = ParseText<v1::DeleteModelRequest>(selection);
  request.set_model(model);
  KTD_ASSIGN_OR_RETURN(const v1::DeleteModelResponse response, models().Delete(request));
  return std::vector(response.deleted_versions().begin(), response.deleted_versions().end());
}

std::vector<uint32_t> TestHost::Versions(const std::string& model) {
  v1::ListModelsRequest request;
  request.set_model(model);
  request.set_page_size(1000);
  const v1::ListModelsResponse response = Must(models().List(request));
  std::vector<uint32_t> versions;
  for (const v1::Model& stored : response.models()) versions.push_back(stored.version());
  return versions;
}

v1::ModelRequest NameVersion(const std::string& model, uint32_t version) {
  v1::ModelRequest request;
  request.set_model(model);
  request.set_version(version);
  return request;
}

v1::JobRequest JobId(const std::string& id) {
  v1::JobRequest request;
  request.set_id(id);
  return request;
}

}  // namespace kerneltd
