#include <chrono>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/support/postgres/test_postgres.h"
#include "tests/support/store/store_client.h"

namespace kerneltd {
namespace {

// A server whose URL names a primary and its standby.
class FailoverTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(client_.Trains("put")); }

  void SetReadOnly(const std::string& value) {
    primary_.Administer("ALTER SYSTEM SET default_transaction_read_only = " + value);
    primary_.Administer("SELECT pg_reload_conf()");
  }

  TestPostgres primary_;
  const std::string url_ = primary_.NewDatabase();
  TestPostgres standby_{&primary_};
  TestServer server_{
      {.store = url_ + "," + standby_.host(), .flags = {"--http_listen=127.0.0.1:0"}}};
  StoreClient client_{server_};
};

TEST_F(FailoverTest, ComesBackToAPrimaryThatRestarts) {
  primary_.Stop();
  EXPECT_TRUE(StoreUpBecomes(server_, 0));
  EXPECT_FALSE(client_.Trains("put"));
  primary_.Start();
  EXPECT_TRUE(StoreUpBecomes(server_, 1));
  EXPECT_TRUE(client_.Trains("put"));
}

TEST_F(FailoverTest, OutlastsAPrimaryThatIsReadOnlyForAMoment) {
  SetReadOnly("on");
  EXPECT_TRUE(StoreUpBecomes(server_, 0));
  EXPECT_FALSE(client_.Trains("put"));
  EXPECT_TRUE(client_.Call(&v1::ModelService::Stub::ListModels, {}).ok());
  SetReadOnly("off");
  EXPECT_TRUE(StoreUpBecomes(server_, 1));
  EXPECT_TRUE(client_.Trains("put"));
}

TEST_F(FailoverTest, MovesReadsAndWritesFromAFencedPrimaryToItsSuccessor) {
  const std::string written = primary_.Administer("SELECT quote_literal(pg_current_wal_lsn())");
  ASSERT_TRUE(Eventually([&] {
    return standby_.Administer("SELECT pg_last_wal_replay_lsn() >= " + written) == "t\n";
  }));
  SetReadOnly("on");
  EXPECT_TRUE(StoreUpBecomes(server_, 0));
  standby_.Administer("SELECT pg_promote()");
  EXPECT_TRUE(StoreUpBecomes(server_, 1));
  EXPECT_TRUE(client_.Trains("put"));
  EXPECT_EQ(Must(client_.Price("put")).version(), 2);
}

TEST(IdleReplicaTest, RunsFewTransactions) {
  // Starting takes a few dozen, and each second then about five.
  constexpr int kMostAtStart = 50, kMostEachSecond = 8;
  TestPostgres postgres;
  const auto start = std::chrono::steady_clock::now();
  TestServer server({.store = postgres.NewDatabase()});
  std::this_thread::sleep_for(std::chrono::seconds(5));
  server.Terminate();
  const std::chrono::duration<double> lifetime = std::chrono::steady_clock::now() - start;
  // A backend reports its counts as it exits.
  const auto statistic = [&](const char* column) {
    return std::stoi(postgres.Administer(
        absl::StrCat("SELECT ", column, " FROM pg_stat_database WHERE datname LIKE 'test%'")));
  };
  ASSERT_TRUE(Eventually([&] { return statistic("numbackends") == 0; }));
  const int transactions = statistic("xact_commit + xact_rollback");
  RecordProperty("transactions", transactions);
  EXPECT_GT(transactions, 0);
  EXPECT_LT(transactions, kMostAtStart + kMostEachSecond * lifetime.count());
}

}  // namespace
}  // namespace kerneltd
