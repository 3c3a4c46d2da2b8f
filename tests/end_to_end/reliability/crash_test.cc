#include <csignal>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "absl/strings/str_split.h"
#include "tests/support/store/store_client.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using std::chrono::milliseconds;

// Submits jobs for one model until told to stop, sending each again until it is acknowledged.
std::vector<v1::Job> SubmitUntil(const std::stop_token& stop, const std::string& address,
                                 const std::string& model) {
  std::vector<v1::Job> acknowledged;
  auto client = std::make_unique<TestClient>(address);
  while (!stop.stop_requested()) {
    const int index = static_cast<int>(acknowledged.size());
    // Some are large enough that a kill often finds one in training or half written.
    v1::TrainRequest request = PutRequest(model, 90 + index % 20, index % 4 == 0 ? 400 : 12);
    request.set_request_id(model + std::to_string(index));
    const absl::StatusOr<v1::Job> job = client->Call(&v1::TrainingService::Stub::Train, request);
    if (job.ok()) {
      acknowledged.push_back(*job);
    } else {
      EXPECT_EQ(job.status().code(), StatusCode::kUnavailable) << job.status();
      client = std::make_unique<TestClient>(address);
    }
    std::this_thread::sleep_for(milliseconds(job.ok() ? index % 8 : 10));
  }
  return acknowledged;
}

// Returns whether it succeeded.
bool ExpectOneWholeVersionOrNone(StoreClient& client, const v1::Job& acknowledged) {
  const v1::Job job = client.Wait(acknowledged);
  const absl::StatusOr<v1::PriceResponse> price = client.Price(job.model(), job.version());
  if (job.state() == v1::JOB_STATE_SUCCEEDED) {
    EXPECT_NEAR(Must(price).price(0), job.summary().price(), 1e-9) << job.id();
    return true;
  }
  EXPECT_THAT(job.error().message(), testing::HasSubstr("died 3 times")) << job.id();
  EXPECT_EQ(price.status().code(), StatusCode::kNotFound) << job.id();
  return false;
}

class CrashTest : public TestOnBothStores {
 protected:
  TestServer server_{{.store = location(), .flags = {"--workers=2", "--lease=1s"}}};
};
KTD_RUN_ON_BOTH_STORES(CrashTest);

TEST_P(CrashTest, NoAcknowledgedJobIsLost) {
  const char* wanted = std::getenv("KTD_CRASH_KILLS");
  const int kills = wanted != nullptr ? std::stoi(wanted) : 20;
  std::stop_source stop;
  std::vector<std::future<std::vector<v1::Job>>> clients;
  for (const char* model : {"a", "b", "c"}) {
    clients.push_back(
        std::async(std::launch::async, SubmitUntil, stop.get_token(), server_.address(), model));
  }
  std::mt19937 random(20);
  std::string logs;
  for (int kill = 1; kill <= kills; ++kill) {
    // Every fourth kill comes as the server starts and recovers.
    std::this_thread::sleep_for(milliseconds(random() % (kill % 4 == 0 ? 40 : 150)));
    server_.Kill();
    logs += server_.log();
    if (kill % 4 == 3 && kill < kills) {
      server_.Launch();
    } else {
      EXPECT_NO_THROW(server_.Restart());
    }
  }
  stop.request_stop();

  StoreClient client(server_);
  int total = 0;
  int succeeded = 0;
  for (auto& submitted : clients) {
    uint32_t version = 0;
    for (const v1::Job& job : submitted.get()) {
      ASSERT_EQ(job.version(), ++version) << "a retry made a second job";
      ++total;
      succeeded += ExpectOneWholeVersionOrNone(client, job) ? 1 : 0;
    }
  }
  EXPECT_GT(succeeded, kills);
  const std::vector<std::string> between = absl::StrSplit(logs + server_.log(), "server_lost");
  std::cout << kills << " kills cut " << between.size() - 1 << " attempts short; " << succeeded
            << " of " << total << " jobs succeeded\n";
}

TEST_P(CrashTest, APoisonJobFailsAloneAndLaterJobsRun) {
  const v1::Job innocent = StoreClient(server_).Submit(TimedRequest("innocent", 1.5));
  const v1::Job poison = StoreClient(server_).Submit(EndlessRequest("poison"));
  // The test plays the poison: the server dies whenever that job starts.
  for (const std::string attempt : {"1", "2", "3"}) {
    ASSERT_TRUE(Eventually(
        [&] { return Logs(server_, "model=poison version=1 state=running attempt=" + attempt); }));
    server_.Restart();
  }
  StoreClient client(server_);
  EXPECT_FALSE(ExpectOneWholeVersionOrNone(client, poison));
  EXPECT_EQ(client.Wait(innocent).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Must(client.TrainAndWait(PutRequest("later"))).state(), v1::JOB_STATE_SUCCEEDED);
}

TEST_P(CrashTest, ACancelOutlivesACrash) {
  StoreClient before(server_);
  const v1::Job job = before.Submit(EndlessRequest("long"));
  ASSERT_TRUE(before.StartsRunning(job));
  before.Cancel(job);
  server_.Restart();
  StoreClient after(server_);
  Must(after.TrainAndWait(PutRequest("later")));
  EXPECT_EQ(after.Get(job).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_FALSE(Logs(server_, "model=long"));
}

TEST_P(CrashTest, SigtermHandsJobsBackAndEachTransitionIsOneLine) {
  const v1::Job job = StoreClient(server_).Submit(EndlessRequest("long"));
  EXPECT_TRUE(Logs(server_, "job=1 model=long version=1 state=queued attempt=0\n"));
  for (const std::string attempt : {"1", "2", "3", "4"}) {
    ASSERT_TRUE(
        Eventually([&] { return Logs(server_, "state=running attempt=" + attempt + "\n"); }));
    EXPECT_EQ(server_.Terminate(), 0);
    EXPECT_TRUE(Logs(server_, "state=queued attempt=" + attempt + " cause=handed_back\n"));
    EXPECT_FALSE(Logs(server_, TestPostgres::kPassword));
    server_.Restart();
  }
  EXPECT_TRUE(StoreClient(server_).StartsRunning(job));
}

TEST(TakeoverTest, AFrozenReplicaLosesItsJobAndCannotFinishIt) {
  const TestServerOptions options = {.store = SharedPostgres().NewSchema(),
                                     .flags = {"--workers=1", "--lease=1s"}};
  TestServer frozen(options);
  const v1::Job job = StoreClient(frozen).Submit(TimedRequest("put", 1));
  ASSERT_TRUE(Eventually([&] { return Logs(frozen, "state=running"); }));
  frozen.process().Signal(SIGSTOP);

  TestServer healthy(options);
  ASSERT_TRUE(Eventually([&] { return Logs(healthy, "state=running attempt=2"); }));
  // Its time limit has passed, so it wakes ready to publish.
  frozen.process().Signal(SIGCONT);
  EXPECT_EQ(StoreClient(frozen).Wait(job).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_TRUE(Eventually([&] { return Logs(healthy, "state=succeeded attempt=2"); }));
  EXPECT_FALSE(Logs(frozen, "state=succeeded"));
}

TEST(TakeoverTest, AFrozenDatabaseStopsNeitherQueriesNorShutdown) {
  TestServer server({.store = SharedPostgres().NewSchema()});
  StoreClient client(server);
  Must(client.TrainAndWait(PutRequest("put")));
  ASSERT_TRUE(client.StartsRunning(client.Submit(EndlessRequest("long"))));
  SharedPostgres().Pause();
  for (int query = 0; query < 50; ++query) {
    EXPECT_TRUE(client.Price("put").ok());
    EXPECT_TRUE(
        client.Call(&v1::ModelService::Stub::GetModel, ParseText<v1::ModelRequest>("model: 'put'"))
            .ok());
    std::this_thread::sleep_for(milliseconds(2));
  }
  // A server that is not done in time exits with 1.
  EXPECT_EQ(server.Terminate(), 0) << server.log();
  SharedPostgres().Resume();
}

}  // namespace
}  // namespace kerneltd
