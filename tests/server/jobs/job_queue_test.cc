#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_host.h"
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
void AwaitIdle(TestHost& host) {
  ASSERT_TRUE(Eventually([&] {
    const auto read_back = std::make_shared<std::atomic<bool>>(false);
    host.database().SetHook([read_back](const std::string& sql) {
      if (absl::StartsWith(sql, "SELECT request FROM")) *read_back = true;
      return absl::OkStatus();
    });
    host.Train(PutRequest("probe"));
    return !*read_back;
  }));
  ASSERT_TRUE(Eventually([&] { return host->Statistics().jobs_running == 0; }));
}

class JobQueueTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(JobQueueTest);

TEST_P(JobQueueTest, AJobAndItsModelOutliveTheServer) {
  const v1::Job queued = TestHost(location(), {.workers = 0}).Submit(PutRequest("put"));
  EXPECT_EQ(queued.state(), v1::JOB_STATE_QUEUED);
  EXPECT_FALSE(queued.has_end_time());
  const v1::Job ended = TestHost(location()).Wait(queued);
  EXPECT_EQ(ended.state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(ended.progress().fraction_done(), 1);
  EXPECT_EQ(ended.summary().options().method(), v1::METHOD_EXPECTED_TD);
  EXPECT_GT(ended.summary().kernels(), 0);
  EXPECT_GE(ended.end_time().seconds(), queued.create_time().seconds());

  TestHost host(location());
  EXPECT_EQ(host.Get(queued).DebugString(), ended.DebugString());
  const v1::Model description = Must(host.models().Get(NameVersion("put")));
  EXPECT_EQ(description.summary().DebugString(), ended.summary().DebugString());
  EXPECT_EQ(description.exercise_years_size(), 12);
  EXPECT_EQ(Must(host->LoadModel("put", 0))->description.DebugString(), description.DebugString());
}

TEST_P(JobQueueTest, BadInputIsNamedAndStoresNothing) {
  TestHost host(location());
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
    EXPECT_THAT(host.jobs().Submit(request), FailsWith(StatusCode::kInvalidArgument, complaint));
  }
  EXPECT_THAT(host.jobs().Get({}), FailsWith(StatusCode::kInvalidArgument, "id is missing"));
  for (const char* id : {"7", "seven", "99999999999999999999"}) {
    EXPECT_THAT(host.jobs().Get(JobId(id)), FailsWith(StatusCode::kNotFound, id));
    EXPECT_THAT(host.jobs().Cancel(JobId(id)), FailsWith(StatusCode::kNotFound, id));
    EXPECT_THAT(host.Watch(id), FailsWith(StatusCode::kNotFound, id));
  }
  EXPECT_EQ(host.Submit(PutRequest("put")).version(), 1);
}

TEST_P(JobQueueTest, RetriesMakeOneJobAtOnceOrAfterARestart) {
  const v1::TrainRequest request = WithId(PutRequest("put"), std::string("id\0'", 4));
  std::set<std::string> ids;
  {
    TestHost host(location(), {.workers = 0, .max_queued_jobs = 1});
    std::vector<std::future<v1::Job>> retries;
    for (int retry = 0; retry < 12; ++retry) {
      retries.push_back(std::async(std::launch::async, [&] { return host.Submit(request); }));
    }
    for (auto& retry : retries) ids.insert(retry.get().id());
  }
  TestHost host(location());
  ids.insert(host.Train(request).id());
  EXPECT_EQ(ids.size(), 1);
  EXPECT_EQ(host.Submit(request).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_THAT(host.jobs().Submit(WithId(PutRequest("put", 90), request.request_id())),
              FailsWith(StatusCode::kAlreadyExists, "different request"));
  EXPECT_EQ(host.Submit(PutRequest("put")).version(), 2);
}

TEST_P(JobQueueTest, OverloadIsRefusedAtOnce) {
  {
    TestHost host(location(), {.workers = 0, .max_queued_jobs = 2});
    const v1::Job first = host.Submit(PutRequest("put"));
    host.Submit(PutRequest("put"));
    EXPECT_THAT(host.jobs().Submit(PutRequest("put")),
                FailsWith(StatusCode::kResourceExhausted, "queue is full"));
    host.Cancel(first);
    EXPECT_EQ(host.Submit(PutRequest("put")).version(), 3);
  }
  TestHost smaller(location(), {.memory_budget_bytes = 100});
  EXPECT_THAT(smaller.jobs().Submit(PutRequest("put")),
              FailsWith(StatusCode::kResourceExhausted, "memory budget"));
  EXPECT_THAT(Must(smaller.Watch("2")).back().error().message(), testing::HasSubstr("budget"));
}

TEST_P(JobQueueTest, ALongJobStarvesNoSmallOne) {
  TestHost host(location(), {.workers = 1});
  const v1::Job running = host.Submit(EndlessRequest("long"));
  const v1::Job waiting = host.Submit(EndlessRequest("long"));
  for (int job = 0; job < 5; ++job) host.Train(PutRequest("small"));
  EXPECT_EQ(host.Get(running).state(), v1::JOB_STATE_RUNNING);
  EXPECT_EQ(host.Get(waiting).state(), v1::JOB_STATE_QUEUED);
}

TEST_P(JobQueueTest, JobsThatArriveTogetherAtAnIdleServerTakeOnlyItsSlots) {
  TestHost host(location(), {.workers = 2});
  AwaitIdle(host);
  std::vector<std::future<v1::Job>> submissions;
  for (int job = 0; job < 12; ++job) {
    submissions.push_back(
        std::async(std::launch::async, [&] { return host.Submit(EndlessRequest("long")); }));
  }
  for (auto& submission : submissions) EXPECT_EQ(submission.get().state(), v1::JOB_STATE_QUEUED);
  // The dispatcher has been through the queue by the time that this has passed it.
  host.Train(PutRequest("small"));
  EXPECT_EQ(Must(host.database().QueryInteger("SELECT count(*) FROM ktd_jobs WHERE state = 2")), 2);
}

TEST_P(JobQueueTest, AJobThatIsBeingStoredAsTheServerStopsIsHandedBack) {
  TestHost host(location());
  AwaitIdle(host);
  std::future<void> shutdown;
  host.database().SetHook([&](const std::string& operation) {
    if (absl::StartsWith(operation, "after commit") && absl::StrContains(operation, "ktd_names")) {
      shutdown = std::async(std::launch::async, [&] { host->Shutdown(); });
      // Time enough to miss the job, if it would.
      shutdown.wait_for(std::chrono::milliseconds(100));
    }
    return absl::OkStatus();
  });
  const v1::Job job = host.Submit(EndlessRequest("long"));
  shutdown.get();
  host.database().SetHook(nullptr);
  EXPECT_EQ(host.Get(job).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(Must(host.database().QueryInteger("SELECT strikes FROM ktd_jobs WHERE state = 1")), 0);
}

TEST_P(JobQueueTest, ASlowOlderJobDoesNotReplaceANewerVersion) {
  TestHost host(location(), {.workers = 2});
  v1::TrainRequest slow = EndlessRequest("put");
  slow.mutable_solver()->set_time_limit_seconds(0.3);
  // Two dates keep the wrapping up well within its grace, even under a sanitizer.
  slow.mutable_option()->mutable_contract()->set_exercise_count(2);
  const v1::Job older = host.Submit(slow);
  host.Train(PutRequest("put"));
  const std::vector<v1::Job> seen = Must(host.Watch(older.id()));
  for (size_t next = 1; next < seen.size(); ++next) {
    EXPECT_GE(seen[next].progress().seconds(), seen[next - 1].progress().seconds());
  }
  EXPECT_EQ(seen.back().summary().termination(), v1::TERMINATION_TIME_LIMIT);
  EXPECT_EQ(seen.back().summary().options().time_limit_seconds(), 0.3);
  EXPECT_EQ(Must(host->LoadModel("put", 0))->description.version(), 2);
  EXPECT_THAT(host.Versions("put"), ElementsAre(2, 1));
}

TEST_P(JobQueueTest, CancelsWhenQueuedWhenRunningAndTwice) {
  TestHost host(location(), {.workers = 1});
  const v1::Job running = host.Submit(EndlessRequest("long"));
  const v1::Job queued = host.Submit(EndlessRequest("long"));
  ASSERT_TRUE(Eventually([&] { return host.Get(running).progress().samples() > 0; }));
  for (const v1::Job& job : {queued, running}) {
    const v1::Job cancelled = host.Cancel(job);
    EXPECT_EQ(cancelled.state(), v1::JOB_STATE_CANCELLED);
    EXPECT_EQ(host.Cancel(job).DebugString(), cancelled.DebugString());
  }
  EXPECT_TRUE(Eventually([&] { return host->Statistics().jobs_running == 0; }));
  EXPECT_EQ(host->Statistics().jobs_cancelled, 2);
  EXPECT_THAT(host.Versions("long"), IsEmpty());
}

TEST_P(JobQueueTest, ACancelThatRacesSuccessHasOneWinner) {
  TestHost host(location(), {.workers = 2});
  std::vector<uint32_t> succeeded;
  for (int round = 0; round < 60; ++round) {
    const v1::Job job = host.Submit(PutRequest("put"));
    std::this_thread::sleep_for(std::chrono::microseconds(round * round * 3));
    const v1::JobState state = host.Cancel(job).state();
    EXPECT_EQ(host.Wait(job).state(), state);
    if (state == v1::JOB_STATE_SUCCEEDED) succeeded.insert(succeeded.begin(), job.version());
  }
  ASSERT_TRUE(Eventually([&] { return host->Statistics().jobs_running == 0; }));
  EXPECT_EQ(host.Versions("put"), succeeded);
}

TEST_P(JobQueueTest, ShutdownEndsWatchesAndCostsNoAttempt) {
  v1::Job job;
  for (int restart = 0; restart < 5; ++restart) {
    TestHost host(location());
    if (restart == 0) job = host.Submit(EndlessRequest("long"));
    host.AwaitState(job, v1::JOB_STATE_RUNNING);
    auto watch = std::async(std::launch::async, [&] { return host.Watch(job.id()); });
    host->Shutdown();
    EXPECT_THAT(watch.get(), FailsWith(StatusCode::kUnavailable, "shutting down"));
    EXPECT_EQ(host.Get(job).state(), v1::JOB_STATE_QUEUED);
    EXPECT_EQ(Must(host.database().QueryInteger("SELECT strikes FROM ktd_jobs")), 0);
  }
}

TEST_P(JobQueueTest, EndedJobsExpireButModelsDoNot) {
  TestHost host(location(), {.job_expiry = absl::Seconds(1)});
  const v1::Job job = host.Submit(PutRequest("put"));
  EXPECT_TRUE(
      Eventually([&] { return absl::IsNotFound(host.jobs().Get(JobId(job.id())).status()); }));
  EXPECT_THAT(host.Versions("put"), ElementsAre(1));
  EXPECT_EQ(host.Submit(PutRequest("put")).version(), 2);
}

TEST_P(JobQueueTest, PagesGiveEachJobOnceWhileMoreArrive) {
  TestHost host(location(), {.workers = 0});
  std::vector<std::string> expected;
  for (int index = 0; index < 20; ++index) {
    const v1::Job job = host.Submit(PutRequest(index % 2 == 0 ? "even" : "odd"));
    if (index % 4 == 0) host.Cancel(job);
    if (index % 4 == 2) expected.insert(expected.begin(), job.id());
  }
  auto request =
      ParseText<v1::ListJobsRequest>("model: 'even' state: JOB_STATE_QUEUED page_size: 2");
  std::vector<std::string> listed;
  do {
    const v1::ListJobsResponse page = Must(host.jobs().List(request));
    for (const v1::Job& job : page.jobs()) listed.push_back(job.id());
    request.set_page_token(page.next_page_token());
    host.Submit(PutRequest("even"));
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, expected);
  EXPECT_EQ(Must(host.jobs().List({})).jobs_size(), 23);

  request.set_page_token(Must(host.jobs().List(request)).next_page_token());
  request.set_model("odd");
  EXPECT_THAT(host.jobs().List(request), FailsWith(StatusCode::kInvalidArgument, "page_token"));
}

}  // namespace
}  // namespace kerneltd
