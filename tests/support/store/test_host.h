#ifndef TESTS_SUPPORT_STORE_TEST_HOST_H_
#define TESTS_SUPPORT_STORE_TEST_HOST_H_

#include <memory>
#include <string>
#include <vector>

#include "server/jobs/job_queue.h"
#include "server/jobs/model_catalog.h"
#include "server/jobs/model_host.h"
#include "tests/support/store/faulty_database.h"

namespace kerneltd {

// A server without gRPC, on a database that a test can break. Failures throw.
class TestHost {
 public:
  explicit TestHost(const std::string& location, HostOptions options = {});

  ModelHost* operator->() { return host_.get(); }
  JobQueue& jobs() { return host_->jobs(); }
  ModelCatalog& models() { return host_->models(); }
  FaultyDatabase& database() { return *database_; }

  v1::Job Submit(const v1::TrainRequest& request);
  v1::Job Get(const v1::Job& job);
  v1::Job Cancel(const v1::Job& job);
  // Every state that an observer is shown until the job ends.
  absl::StatusOr<std::vector<v1::Job>> Watch(const std::string& id);
  // The job once it has ended.
  v1::Job Wait(const v1::Job& job);
  // Throws unless the job succeeds.
  v1::Job Train(const v1::TrainRequest& request);
  // Throws if the job does not come to this state.
  void AwaitState(const v1::Job& job, v1::JobState state);

  // `selection` is DeleteModelRequest's, in text format: "keep_newest: 2".
  absl::StatusOr<std::vector<uint32_t>> Delete(const std::string& model,
                                               const std::string& selection);
  // Newest first.
  std::vector<uint32_t> Versions(const std::string& model);

 private:
  FaultyDatabase* database_;
  std::unique_ptr<ModelHost> host_;
};

v1::ModelRequest NameVersion(const std::string& model, uint32_t version = 0);
v1::JobRequest JobId(const std::string& id);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_TEST_HOST_H_
