#include <future>
#include <thread>

#include "absl/strings/match.h"
#include "tests/support/postgres/test_postgres.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_host.h"

namespace kerneltd {
namespace {

using absl::StatusCode;

class ReplicasTest : public testing::Test {
 protected:
  const std::string url_ = SharedPostgres().NewSchema();
};

int64_t Attempts(TestHost& host) {
  return Must(host.database().QueryInteger("SELECT max(attempt) FROM ktd_jobs")).value();
}

uint32_t Newest(TestHost& host) { return Must(host->LoadModel("put", 0))->description.version(); }

TEST_F(ReplicasTest, AQueryOnlyReplicaAcceptsWatchesAndCancels) {
  TestHost front(url_, {.workers = 0});
  TestHost trainer(url_);
  for (uint32_t version = 1; version <= 5; ++version) {
    front.Train(PutRequest("put"));
    EXPECT_EQ(Newest(front), version);
  }
  const v1::Job job = front.Submit(EndlessRequest("long"));
  EXPECT_TRUE(Eventually([&] { return front.Get(job).progress().samples() > 0; }));
  front.Cancel(job);
  EXPECT_TRUE(Eventually([&] { return trainer->Statistics().jobs_running == 0; }));
  EXPECT_EQ(front->Statistics().jobs_succeeded, 0);
}

TEST_F(ReplicasTest, MoreWatchesThanOnePollCoversAllEnd) {
  struct Counter final : JobObserver {
    void Observe(const v1::Job&, bool ended) override { count += ended ? 1 : 0; }
    void Fail(const absl::Status&) override {}
    bool abandoned() const override { return false; }
    std::atomic<int> count = 0;
  };
  const auto ended = std::make_shared<Counter>();
  TestHost front(url_, {.workers = 0});
  for (int job = 0; job < 1100; ++job) {
    const std::string id = front.Submit(PutRequest(job < 600 ? "kept" : "dropped")).id();
    front.jobs().Watch(JobId(id), ended);
  }
  Must(TestHost(url_, {.workers = 0}).Delete("dropped", "all_versions: true"));
  EXPECT_TRUE(Eventually([&] { return ended->count == 500; }));
}

TEST_F(ReplicasTest, NewAndDeletedVersionsShowEverywhere) {
  TestHost writer(url_);
  TestHost reader(url_, {.workers = 0});
  writer.Train(PutRequest("put"));
  EXPECT_EQ(Newest(reader), 1);
  writer.Train(PutRequest("put"));
  EXPECT_TRUE(reader->LoadModel("put", 2).ok());
  writer.Train(PutRequest("put"));
  EXPECT_TRUE(Eventually([&] { return Newest(reader) == 3; }));
  Must(writer.Delete("put", "version: 3"));
  EXPECT_TRUE(Eventually([&] { return Newest(reader) == 2; }));
  Must(writer.Delete("put", "version: 1"));
  EXPECT_TRUE(Eventually([&] { return reader->FindModel("put", 1) == nullptr; }));
  EXPECT_NE(reader->FindModel("put", 2), nullptr);
}

TEST_F(ReplicasTest, ReplicasShareTheQueueAndRunEachJobOnce) {
  TestHost replicas[] = {TestHost(url_, {.workers = 2}), TestHost(url_, {.workers = 2})};
  std::vector<std::jthread> clients;
  for (int client = 0; client < 6; ++client) {
    clients.emplace_back([&, client] {
      for (int job = 0; job < 15; ++job) {
        v1::TrainRequest request = PutRequest("put");
        // Pairs of clients send the same requests, each to its own replica.
        request.set_request_id(std::to_string(client / 2 * 100 + job));
        replicas[client % 2].Train(request);
      }
    });
  }
  clients.clear();
  EXPECT_EQ(replicas[0].Versions("put").size(), 45);
  EXPECT_EQ(replicas[0].Versions("put").front(), 45);
  EXPECT_EQ(Attempts(replicas[0]), 1);
}

TEST_F(ReplicasTest, AReplicaThatComesBackCannotPublishOverTheOneThatTookOver) {
  const HostOptions options = {.lease = absl::Seconds(1)};
  TestHost stalled(url_, options);
  // It is cut off just as it begins to publish, and never learns that it has lost the job.
  const auto cut_off = std::make_shared<std::atomic<bool>>(false);
  std::promise<void> resume;
  stalled.database().SetHook([cut_off, resumed = resume.get_future().share()](const auto& sql) {
    if (absl::StartsWith(sql, "UPDATE ktd_names SET newest")) {
      *cut_off = true;
      resumed.wait();
    }
    const bool is_poll = absl::StrContains(sql, "{ids}") || absl::StrContains(sql, "lease_end");
    return *cut_off && is_poll ? absl::UnavailableError("cut off") : absl::OkStatus();
  });
  const v1::Job job = stalled.Submit(PutRequest("put"));
  EXPECT_TRUE(Eventually([&] { return cut_off->load(); }));

  TestHost healthy(url_, options);
  const v1::Job ended = healthy.Wait(job);
  resume.set_value();
  EXPECT_EQ(ended.state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_TRUE(Eventually([&] { return stalled->Statistics().jobs_running == 0; }));
  EXPECT_EQ(stalled->Statistics().jobs_succeeded, 0);
  EXPECT_EQ(healthy.Get(job).DebugString(), ended.DebugString());
  EXPECT_EQ(Must(stalled->LoadModel("put", 0))->description.summary().training_seconds(),
            ended.summary().training_seconds());
}

TEST_F(ReplicasTest, AFrozenDatabaseShowsLongBeforeItsConnectionsTimeOut) {
  TestHost host(url_);
  SharedPostgres().Pause();
  EXPECT_TRUE(
      Eventually([&] { return !host->Statistics().store_reachable; }, std::chrono::seconds(10)));
  SharedPostgres().Resume();
  EXPECT_TRUE(Eventually([&] { return host->Statistics().store_reachable; }));
}

TEST_F(ReplicasTest, AHealthyJobOutlivesManyLeasesAndADatabaseOutage) {
  const HostOptions options = {.lease = absl::Milliseconds(800)};
  TestHost first(url_, options);
  TestHost second(url_, options);
  v1::TrainRequest request = EndlessRequest("put");
  request.mutable_solver()->set_time_limit_seconds(3);
  const v1::Job job = first.Submit(request);
  ASSERT_TRUE(Eventually([&] { return second.Get(job).progress().seconds() > 2.4; }));

  // The job finishes, and its lease lapses, while there is no database.
  SharedPostgres().Stop();
  EXPECT_THAT(first.jobs().Submit(request), FailsWith(StatusCode::kUnavailable, "store failed"));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  SharedPostgres().Start();
  EXPECT_EQ(second.Wait(job).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Attempts(first), 1);
  EXPECT_EQ(second.Train(PutRequest("put")).version(), 2);
}

}  // namespace
}  // namespace kerneltd
