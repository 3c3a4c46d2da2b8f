#include <algorithm>
#include <cstring>

#include "server/jobs/training_job.h"
#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "server/store/model_file.h"
#include "server/threads/thread_pool.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"

namespace kerneltd {
namespace {

class EverySolverTest : public testing::TestWithParam<v1::TrainRequest> {
 protected:
  static TrainedModel TrainOn(const Executor& executor) {
    TrainingMonitor monitor;
    return Must(TrainJob(Must(PlanJob(GetParam(), UINT64_MAX)), 1, executor, monitor));
  }
};

INSTANTIATE_TEST_SUITE_P(, EverySolverTest, testing::ValuesIn(SampleRequests()),
                         [](const testing::TestParamInfo<v1::TrainRequest>& request) {
                           std::string name = request.param.model();
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST_P(EverySolverTest, NeitherStorageNorThreadsNorARetryChangeABit) {
  const TrainedModel trained = TrainOn(kSerialExecutor);
  const v1::Model& description = trained.stored->description;
  const StoredModel loaded = Must(DecodeModelFile(trained.file));
  const std::vector<double> before = Must(SampleAnswers(*trained.stored));
  const std::vector<double> after = Must(SampleAnswers(loaded));
  ASSERT_EQ(after.size(), before.size());
  EXPECT_EQ(std::memcmp(after.data(), before.data(), before.size() * sizeof(double)), 0);
  EXPECT_TRUE(Must(EncodeModelFile(loaded.description, loaded.model->kernels())) == trained.file);

  const TrainedModel again = TrainOn(ThreadPool({.threads = 3}));
  EXPECT_TRUE(Must(EncodeModelFile(description, again.stored->model->kernels())) == trained.file);
  EXPECT_EQ(again.stored->description.summary().error_estimate(),
            description.summary().error_estimate());
}

TEST_P(EverySolverTest, StopsWhenCancelledInAnyPhase) {
  v1::TrainRequest request = GetParam();
  if (request.model() == "put") {
    request.mutable_option()->mutable_contract()->set_exercise_count(1000);
  }
  const Problem problem = Must(ParseProblem(request));
  const SolverOptions options = Must(ParseSolverOptions(GetParam().solver()));
  int reports = 0;
  const auto train = [&](int cancel_at) {
    reports = 0;
    const auto report = [&](const Progress&) {
      return ++reports >= cancel_at ? Directive::kCancel : Directive::kContinue;
    };
    return Train(problem, options, {.report = report}).status();
  };
  Must(train(INT_MAX));
  const int total = reports;
  if (total == 0) {
    EXPECT_EQ(Must(PlanJob(request, UINT64_MAX)).demand.length, JobLength::kInstant);
    return;
  }
  for (const int cancel_at : {1, (total + 2) / 3, (2 * total + 2) / 3, total}) {
    EXPECT_EQ(train(cancel_at).code(), absl::StatusCode::kCancelled) << cancel_at << "/" << total;
  }
}

}  // namespace
}  // namespace kerneltd
