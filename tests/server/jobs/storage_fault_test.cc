#include <algorithm>
#include <map>
#include <mutex>

#include "absl/strings/match.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_host.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

absl::Status Injected() { return absl::UnavailableError("injected"); }

// Counts each kind of operation, and fails one occurrence of one kind. Background polls make the
// order of operations vary from run to run, but not this way of numbering them.
struct OneFault {
  absl::Status operator()(const std::string& attempted) {
    const std::lock_guard lock(mutex);
    return ++counts[attempted] == occurrence && attempted == operation ? Injected()
                                                                       : absl::OkStatus();
  }

  std::string operation;
  int occurrence = 0;
  std::mutex mutex;
  std::map<std::string, int> counts;
};

// As a client would: a call that meets the fault says so, and works when it is made again.
template <typename Call>
auto Retrying(Call call) {
  auto result = call();
  if (result.status() != Injected()) return result;
  return call();
}

void TrainCopyAndDelete(TestHost& host, const std::string& name) {
  v1::TrainRequest request = PutRequest(name, 100, 2);
  request.set_request_id(name);
  const v1::Job job = Must(Retrying([&] { return host.jobs().Submit(request); }));
  EXPECT_EQ(job.version(), 1);
  EXPECT_EQ(Must(Retrying([&] { return host.Watch(job.id()); })).back().state(),
            v1::JOB_STATE_SUCCEEDED);
  Must(Retrying([&] { return host->LoadModel(name, 0); }));
  const std::string file = Must(Retrying([&] { return host.models().Export(NameVersion(name)); }));
  const uint32_t copy = Must(Retrying([&] { return host.models().Import(name, file); })).version();
  EXPECT_EQ(Must(Retrying([&] { return host->LoadModel(name, 0); }))->description.version(), copy);
  Must(Retrying([&] { return host.Delete(name, "keep_newest: 1"); }));
  EXPECT_THAT(Retrying([&] { return host->LoadModel(name, 1); }),
              FailsWith(StatusCode::kNotFound, ""));
  host.database().SetHook(nullptr);
  EXPECT_THAT(host.Versions(name), ElementsAre(copy));
  EXPECT_TRUE(Must(host.models().Export(NameVersion(name))) == file);
}

class StorageFaultTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(StorageFaultTest);

TEST_P(StorageFaultTest, AnyOneOperationMayFail) {
  // More than any one operation occurs in the scenario, background polls aside.
  constexpr int kMostOccurrences = 8;
  TestHost host(location(), {.lease = absl::Seconds(1)});
  const auto run = [&](const std::shared_ptr<OneFault>& fault, const std::string& name) {
    host.database().SetHook([fault](const std::string& operation) { return (*fault)(operation); });
    TrainCopyAndDelete(host, name);
    const std::lock_guard lock(fault->mutex);
    return fault->counts;
  };
  int runs = 0;
  for (const auto& [operation, count] : run(std::make_shared<OneFault>(), "clean")) {
    for (int occurrence = 1; occurrence <= std::min(count, kMostOccurrences); ++occurrence) {
      SCOPED_TRACE(testing::Message() << "occurrence " << occurrence << " of " << operation);
      const auto fault = std::make_shared<OneFault>();
      fault->operation = operation;
      fault->occurrence = occurrence;
      run(fault, "m" + std::to_string(++runs));
    }
  }
  EXPECT_GT(runs, 40);
  EXPECT_EQ(Must(host.database().QueryInteger("SELECT count(*) FROM ktd_jobs")), runs + 1);
  EXPECT_EQ(Must(host.database().QueryInteger("SELECT count(*) FROM ktd_chunks")), runs + 1);
}

TEST_P(StorageFaultTest, LoadedModelsAnswerWithoutADatabase) {
  TestHost host(location(), {.lease = absl::Seconds(1)});
  host.Train(PutRequest("put"));
  host.database().SetHook([](const std::string&) { return Injected(); });
  EXPECT_TRUE(Eventually([&] { return !host->Statistics().store_reachable; }));
  EXPECT_NE(host->FindModel("put", 0), nullptr);
  EXPECT_EQ(host.jobs().Submit(PutRequest("put")).status(), Injected());
  host.database().SetHook(nullptr);
  EXPECT_TRUE(Eventually([&] { return host->Statistics().store_reachable; }));
  EXPECT_EQ(host.Train(PutRequest("put")).version(), 2);
}

TEST_P(StorageFaultTest, AModelThatCannotBeStoredFailsItsJob) {
  TestHost host(location());
  host.database().SetHook([](const std::string& operation) {
    return absl::StartsWith(operation, "INSERT INTO ktd_chunks") ? Injected() : absl::OkStatus();
  });
  EXPECT_EQ(host.Wait(host.Submit(PutRequest("put"))).error().message(), "injected");
  EXPECT_THAT(host->LoadModel("put", 0), FailsWith(StatusCode::kNotFound, ""));
}

TEST_P(StorageFaultTest, ADamagedRequestFailsOnlyItsJob) {
  v1::Job damaged;
  {
    TestHost host(location(), {.workers = 0});
    damaged = host.Submit(PutRequest("put"));
    Must(host.database().Transact([](Session& transaction) {
      return transaction.Execute("UPDATE ktd_requests SET request = substr(request, 2)");
    }));
  }
  TestHost host(location());
  EXPECT_EQ(host.Wait(damaged).error().code(), static_cast<int>(StatusCode::kDataLoss));
  EXPECT_EQ(host.Train(PutRequest("put")).version(), 2);
}

TEST_P(StorageFaultTest, ALongDeletionThatIsCutShortHasTakenTheOldest) {
  TestHost host(location());
  host.Train(PutRequest("put", 100, 2));
  const std::string file = Must(host.models().Export(NameVersion("put")));
  for (int copy = 2; copy <= 100; ++copy) Must(host.models().Import("put", file));
  const auto fault = std::make_shared<OneFault>();
  fault->operation = "UPDATE ktd_store SET revision = revision + 1";
  fault->occurrence = 2;
  host.database().SetHook([fault](const std::string& sql) { return (*fault)(sql); });
  EXPECT_EQ(host.Delete("put", "keep_newest: 2").status(), Injected());
  const std::vector<uint32_t> left = host.Versions("put");
  EXPECT_LT(left.size(), 100);
  EXPECT_EQ(left.back(), 101 - left.size());
  EXPECT_EQ(Must(host.Delete("put", "keep_newest: 2")).size(), left.size() - 2);
  EXPECT_THAT(host.Versions("put"), ElementsAre(100, 99));
}

TEST(FullSqlite, RefusesClearlyKeepsServingAndRecoversAfterADelete) {
  const ScratchDirectory store;
  TestHost host(store.path());
  host.Train(PutRequest("large", 100, 500));
  const std::string file = Must(host.models().Export(NameVersion("large")));
  Must(host.database().Transact([](Session& transaction) {
    const int64_t pages = Must(transaction.QueryInteger("PRAGMA page_count")).value();
    return transaction.Execute("PRAGMA max_page_count = " + std::to_string(pages + 10));
  }));
  EXPECT_THAT(host.models().Import("copy", file),
              FailsWith(StatusCode::kResourceExhausted, "disk is full"));
  EXPECT_THAT(host.Wait(host.Submit(PutRequest("copy", 100, 500))).error().message(),
              HasSubstr("disk is full"));
  EXPECT_TRUE(host->LoadModel("large", 0).ok());
  Must(host.Delete("large", "all_versions: true"));
  EXPECT_TRUE(host.models().Import("copy", file).ok());
}

}  // namespace
}  // namespace kerneltd
