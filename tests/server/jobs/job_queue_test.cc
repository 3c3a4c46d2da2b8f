#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_backend.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

v1::TrainRequest WithId(v1::TrainRequest request, const std::string& request_id) {
  request.set_request_id(request_id);
  return request;
}

// Waits until the server has seen that its queue is empty, after which a job is already running
// when it has been stored. Leaves no job unfinished.
void AwaitIdle(TestBackend& backend) {
  ASSERT_TRUE(Eventually([&] {
    const auto read_back = std::make_shared<std::atomic<bool>>(false);
    backend.database().SetHook([read_back](const std::string& sql) {
      if (absl::StartsWith(sql, "SELECT request FROM")) *read_back = true;
      return absl::OkStatus();
    });
    backend.Train(PutRequest("probe"));
    return !*read_back;
  }));
  ASSERT_TRUE(Eventually([&] { return backend->Statistics().jobs_running == 0; }));
}

class JobQueueTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(JobQueueTest);

TEST_P(JobQueueTest, AJobAndItsModelOutliveTheServer) {
  const v1::Job queued = TestBackend(location(), {.workers = 0}).Submit(PutRequest("put"));
  EXPECT_EQ(queued.state(), v1::JOB_STATE_QUEUED);
  EXPECT_FALSE(queued.has_end_time());
  const v1::Job ended = TestBackend(location()).Wait(queued);
  EXPECT_EQ(ended.state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(ended.progress().fraction_done(), 1);
  EXPECT_EQ(ended.summary().options().method(), v1::METHOD_EXPECTED_TD);
  EXPECT_GT(ended.summary().kernels(), 0);
  EXPECT_GE(ended.end_time().seconds(), queued.create_time().seconds());

  TestBackend backend(location());
  EXPECT_EQ(backend.Get(queued).DebugString(), ended.DebugString());
  const v1::Model description = Must(backend.models().Get(NameVersion("put")));
  EXPECT_EQ(description.summary().DebugString(), ended.summary().DebugString());
  EXPECT_EQ(description.exercise_years_size(), 12);
  EXPECT_EQ(Must(backend->LoadModel("put", 0))->description.DebugString(),
            description.DebugString());
}

TEST_P(JobQueueTest, BadInputIsNamedAndStoresNothing) {
  TestBackend backend(location());
  for (const auto& [change, complaint] : std::vector<std::pair<std::string, std::string>>{
           {R"(model: "a b\n")", R"(model is "a b\n", but)"},
           {"model: '" + std::string(129, 'm') + "'", "1 to 128"},
           {"request_id: '" + std::string(257, 'r') + "'", "request_id is"},
           {"solver { tolerance: nan }", "solver.tolerance is nan"},
           {"solver { time_limit_seconds: 0 }", "solver.time_limit_seconds is 0"},
           {"solver { method: 17 }", "solver.method is 17"},
           {"solver { step_size { decay: 0.5 } }", "solver.step_size.initial is 0"},
           {"solver { bandwidth { initial: 1 decay: -1 } }", "solver.bandwidth.decay is -1"},
           {"option { contract { strike: -1 } }", "strike is -1"}}) {
    v1::TrainRequest request = PutRequest("put");
    request.MergeFrom(ParseText<v1::TrainRequest>(change));
    EXPECT_THAT(backend.jobs().Submit(request), FailsWith(StatusCode::kInvalidArgument, complaint));
  }
  EXPECT_THAT(backend.jobs().Get({}), FailsWith(StatusCode::kInvalidArgument, "id is missing"));
  for (const char* id : {"7", "seven", "99999999999999999999"}) {
    EXPECT_THAT(backend.jobs().Get(JobId(id)), FailsWith(StatusCode::kNotFound, id));
    EXPECT_THAT(backend.jobs().Cancel(JobId(id)), FailsWith(StatusCode::kNotFound, id));
    EXPECT_THAT(backend.Watch(id), FailsWith(StatusCode::kNotFound, id));
  }
  EXPECT_EQ(backend.Submit(PutRequest("put")).version(), 1);
}

TEST_P(JobQueueTest, RetriesMakeOneJobAtOnceOrAfterARestart) {
  const v1::TrainRequest request = WithId(PutRequest("put"), std::string("id\0'", 4));
  std::set<std::string> ids;
  {
    TestBackend backend(location(), {.workers = 0, .max_queued_jobs = 1});
    std::vector<std::future<v1::Job>> retries;
    for (int retry = 0; retry < 12; ++retry) {
      retries.push_back(std::async(std::launch::async, [&] { return backend.Submit(request); }));
    }
    for (auto& retry : retries) ids.insert(retry.get().id());
  }
  TestBackend backend(location());
  ids.insert(backend.Train(request).id());
  EXPECT_EQ(ids.size(), 1);
  EXPECT_EQ(backend.Submit(request).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_THAT(backend.jobs().Submit(WithId(PutRequest("put", 90), request.request_id())),
              FailsWith(StatusCode::kAlreadyExists, "different request"));
  EXPECT_EQ(backend.Submit(PutRequest("put")).version(), 2);
}

TEST_P(JobQueueTest, OverloadIsRefusedAtOnce) {
  {
    TestBackend backend(location(), {.workers = 0, .max_queued_jobs = 2});
    const v1::Job first = backend.Submit(PutRequest("put"));
    backend.Submit(PutRequest("put"));
    EXPECT_THAT(backend.jobs().Submit(PutRequest("put")),
                FailsWith(StatusCode::kResourceExhausted, "queue is full"));
    backend.Cancel(first);
    EXPECT_EQ(backend.Submit(PutRequest("put")).version(), 3);
  }
  TestBackend smaller(location(), {.memory_budget_bytes = 100});
  EXPECT_THAT(smaller.jobs().Submit(PutRequest("put")),
              FailsWith(StatusCode::kResourceExhausted, "memory budget"));
  EXPECT_THAT(Must(smaller.Watch("2")).back().error().message(), testing::HasSubstr("budget"));
}

TEST_P(JobQueueTest, ALongJobStarvesNoSmallOne) {
  TestBackend backend(location(), {.workers = 1});
  const v1::Job running = backend.Submit(EndlessRequest("long"));
  const v1::Job waiting = backend.Submit(EndlessRequest("long"));
  for (int job = 0; job < 5; ++job) backend.Train(PutRequest("small"));
  EXPECT_EQ(backend.Get(running).state(), v1::JOB_STATE_RUNNING);
  EXPECT_EQ(backend.Get(waiting).state(), v1::JOB_STATE_QUEUED);
}

TEST_P(JobQueueTest, JobsThatArriveTogetherAtAnIdleServerTakeOnlyItsSlots) {
  TestBackend backend(location(), {.workers = 2});
  AwaitIdle(backend);
  std::vector<std::future<v1::Job>> submissions;
  for (int job = 0; job < 12; ++job) {
    submissions.push_back(
        std::async(std::launch::async, [&] { return backend.Submit(EndlessRequest("long")); }));
  }
  for (auto& submission : submissions) EXPECT_EQ(submission.get().state(), v1::JOB_STATE_QUEUED);
  // The dispatcher has been through the queue by the time that this has passed it.
  backend.Train(PutRequest("small"));
  EXPECT_EQ(Must(backend.database().QueryInteger("SELECT count(*) FROM ktd_jobs WHERE state = 2")),
            2);
}

TEST_P(JobQueueTest, AJobThatIsBeingStoredAsTheServerStopsIsHandedBack) {
  TestBackend backend(location());
  AwaitIdle(backend);
  std::future<void> shutdown;
  backend.database().SetHook([&](const std::string& operation) {
    if (absl::StartsWith(operation, "after commit") && absl::StrContains(operation, "ktd_names")) {
      shutdown = std::async(std::launch::async, [&] { backend->Shutdown(); });
      // Time enough to miss the job, if it would.
      shutdown.wait_for(std::chrono::milliseconds(100));
    }
    return absl::OkStatus();
  });
  const v1::Job job = backend.Submit(EndlessRequest("long"));
  shutdown.get();
  backend.database().SetHook(nullptr);
  EXPECT_EQ(backend.Get(job).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(Must(backend.database().QueryInteger("SELECT strikes FROM ktd_jobs WHERE state = 1")),
            0);
}

TEST_P(JobQueueTest, ASlowOlderJobDoesNotReplaceANewerVersion) {
  TestBackend backend(location(), {.workers = 2});
  v1::TrainRequest slow = EndlessRequest("put");
  slow.mutable_solver()->set_time_limit_seconds(0.3);
  // Two dates keep the wrapping up well within its grace, even under a sanitizer.
  slow.mutable_option()->mutable_contract()->set_exercise_count(2);
  const v1::Job older = backend.Submit(slow);
  backend.Train(PutRequest("put"));
  const std::vector<v1::Job> seen = Must(backend.Watch(older.id()));
  for (size_t next = 1; next < seen.size(); ++next) {
    EXPECT_GE(seen[next].progress().seconds(), seen[next - 1].progress().seconds());
  }
  EXPECT_EQ(seen.back().summary().termination(), v1::TERMINATION_TIME_LIMIT);
  EXPECT_EQ(seen.back().summary().options().time_limit_seconds(), 0.3);
  EXPECT_EQ(Must(backend->LoadModel("put", 0))->description.version(), 2);
  EXPECT_THAT(backend.Versions("put"), ElementsAre(2, 1));
}

TEST_P(JobQueueTest, CancelsWhenQueuedWhenRunningAndTwice) {
  TestBackend backend(location(), {.workers = 1});
  const v1::Job running = backend.Submit(EndlessRequest("long"));
  const v1::Job queued = backend.Submit(EndlessRequest("long"));
  ASSERT_TRUE(Eventually([&] { return backend.Get(running).progress().samples() > 0; }));
  for (const v1::Job& job : {queued, running}) {
    const v1::Job cancelled = backend.Cancel(job);
    EXPECT_EQ(cancelled.state(), v1::JOB_STATE_CANCELLED);
    EXPECT_EQ(backend.Cancel(job).DebugString(), cancelled.DebugString());
  }
  EXPECT_TRUE(Eventually([&] { return backend->Statistics().jobs_running == 0; }));
  EXPECT_EQ(backend->Statistics().jobs_cancelled, 2);
  EXPECT_THAT(backend.Versions("long"), IsEmpty());
}

TEST_P(JobQueueTest, ACancelThatRacesSuccessHasOneWinner) {
  TestBackend backend(location(), {.workers = 2});
  std::vector<uint32_t> succeeded;
  for (int round = 0; round < 60; ++round) {
    const v1::Job job = backend.Submit(PutRequest("put"));
    std::this_thread::sleep_for(std::chrono::microseconds(round * round * 3));
    const v1::JobState state = backend.Cancel(job).state();
    EXPECT_EQ(backend.Wait(job).state(), state);
    if (state == v1::JOB_STATE_SUCCEEDED) succeeded.insert(succeeded.begin(), job.version());
  }
  ASSERT_TRUE(Eventually([&] { return backend->Statistics().jobs_running == 0; }));
  EXPECT_EQ(backend.Versions("put"), succeeded);
}

TEST_P(JobQueueTest, ShutdownEndsWatchesAndCostsNoAttempt) {
  v1::Job job;
  for (int restart = 0; restart < 5; ++restart) {
    TestBackend backend(location());
    if (restart == 0) job = backend.Submit(EndlessRequest("long"));
    backend.AwaitState(job, v1::JOB_STATE_RUNNING);
    auto watch = std::async(std::launch::async, [&] { return backend.Watch(job.id()); });
    backend->Shutdown();
    EXPECT_THAT(watch.get(), FailsWith(StatusCode::kUnavailable, "shutting down"));
    EXPECT_EQ(backend.Get(job).state(), v1::JOB_STATE_QUEUED);
    EXPECT_EQ(Must(backend.database().QueryInteger("SELECT strikes FROM ktd_jobs")), 0);
  }
}

TEST_P(JobQueueTest, EndedJobsExpireButModelsDoNot) {
  TestBackend backend(location(), {.job_expiry = absl::Seconds(1)});
  const v1::Job job = backend.Submit(PutRequest("put"));
  EXPECT_TRUE(
      Eventually([&] { return absl::IsNotFound(backend.jobs().Get(JobId(job.id())).status()); }));
  EXPECT_THAT(backend.Versions("put"), ElementsAre(1));
  EXPECT_EQ(backend.Submit(PutRequest("put")).version(), 2);
}

TEST_P(JobQueueTest, PagesGiveEachJobOnceWhileMoreArrive) {
  TestBackend backend(location(), {.workers = 0});
  std::vector<std::string> expected;
  for (int index = 0; index < 20; ++index) {
    const v1::Job job = backend.Submit(PutRequest(index % 2 == 0 ? "even" : "odd"));
    if (index % 4 == 0) backend.Cancel(job);
    if (index % 4 == 2) expected.insert(expected.begin(), job.id());
  }
  auto request =
      ParseText<v1::ListJobsRequest>("model: 'even' state: JOB_STATE_QUEUED page_size: 2");
  std::vector<std::string> listed;
  do {
    const v1::ListJobsResponse page = Must(backend.jobs().List(request));
    for (const v1::Job& job : page.jobs()) listed.push_back(job.id());
    request.set_page_token(page.next_page_token());
    backend.Submit(PutRequest("even"));
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, expected);
  EXPECT_EQ(Must(backend.jobs().List({})).jobs_size(), 23);

  request.set_page_token(Must(backend.jobs().List(request)).next_page_token());
  request.set_model("odd");
  EXPECT_THAT(backend.jobs().List(request), FailsWith(StatusCode::kInvalidArgument, "page_token"));
}

}  // namespace
}  // namespace kerneltd
