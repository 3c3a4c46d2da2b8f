#include "server/store/database.h"

#include <atomic>
#include <filesystem>
#include <thread>
#include <vector>

#include "core/support/status_macros.h"
#include "server/store/model_table.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::HasSubstr;
using testing::Not;

absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& location) {
  return OpenDatabase(location, absl::Seconds(30));
}

absl::Status Write(Database& database, absl::string_view sql, SqlValues values = {}) {
  return database.Transact([&](Session& transaction) { return transaction.Execute(sql, values); });
}

class DatabaseTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(DatabaseTest);

TEST_P(DatabaseTest, KeepsEveryByteAndTheWholeRangeOfIntegers) {
  const auto database = Must(Open(location()));
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  for (const auto& [id, blob] : {std::pair(INT64_MIN, bytes), {INT64_MAX, ""}}) {
    Must(Write(*database, "INSERT INTO ktd_requests (request, job_id) VALUES ($2, $1)",
               {id, Blob{blob}}));
    std::pair<int64_t, std::string> read;
    Must(database->Query(
        "SELECT job_id, request FROM ktd_requests WHERE job_id = $1", {id},
        [&](const Row& row) { read = {row.Integer(0), std::string(row.Bytes(1))}; }));
    EXPECT_EQ(read, std::pair(id, blob));
  }
}

TEST(Sqlite, OnlyALazyTransactionSkipsTheDisk) {
  constexpr int kNormal = 1, kFull = 2;
  const ScratchDirectory scratch;
  const auto database = Must(Open(scratch.path()));
  std::vector<int64_t> levels;
  const auto note_level = [&](Session& transaction) {
    levels.push_back(*Must(transaction.QueryInteger("SELECT * FROM pragma_synchronous")));
    return absl::OkStatus();
  };
  Must(database->TransactLazily(note_level));
  Must(database->Transact(note_level));
  Must(database->TransactLazily(note_level));
  EXPECT_THAT(levels, testing::ElementsAre(kNormal, kFull, kNormal));
}

TEST_P(DatabaseTest, AFailedTransactionUndoesItsOwnWritesOnly) {
  const auto database = Must(Open(location()));
  std::vector<std::jthread> writers;
  for (int64_t writer = 0; writer < 8; ++writer) {
    writers.emplace_back([&, writer] {
      for (int64_t id = writer * 20; id < (writer + 1) * 20; ++id) {
        const absl::Status status = database->Transact([&](Session& transaction) {
          KTD_RETURN_IF_ERROR(
              transaction.Execute("INSERT INTO ktd_requests VALUES ($1, $2)", {id, Blob{"x"}}));
          return id % 2 == 0 ? absl::OkStatus() : absl::AbortedError("odd");
        });
        EXPECT_EQ(status.code(), id % 2 == 0 ? StatusCode::kOk : StatusCode::kAborted);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(Must(database->QueryInteger("SELECT count(*) FROM ktd_requests")), 80);
  EXPECT_EQ(Must(database->QueryInteger("SELECT max(job_id % 2) FROM ktd_requests")), 0);
}

// A full disk can undo a whole commit, whose one error then goes to several threads.
TEST(Sqlite, StoresExactlyTheWritesThatItConfirmsWhileOthersFillTheDisk) {
  const ScratchDirectory scratch;
  const auto database = Must(Open(scratch.path()));
  Must(Write(*database, "PRAGMA max_page_count = 100"));
  const std::string too_large(1 << 20, 'x');
  std::atomic<int64_t> confirmed = 0;
  std::vector<std::jthread> writers;
  for (int64_t writer = 0; writer < 8; ++writer) {
    writers.emplace_back([&, writer] {
      for (int64_t id = writer * 20; id < (writer + 1) * 20; ++id) {
        const absl::Status status = Write(*database, "INSERT INTO ktd_requests VALUES ($1, $2)",
                                          {id, Blob{id % 7 == 0 ? too_large.c_str() : "x"}});
        if (status.ok()) {
          confirmed.fetch_add(id, std::memory_order_relaxed);
        } else {
          EXPECT_THAT(status, FailsWith(StatusCode::kResourceExhausted, "disk is full"));
        }
      }
    });
  }
  writers.clear();
  Must(Write(*database, "INSERT INTO ktd_requests VALUES (1000, '')"));
  EXPECT_EQ(Must(database->QueryInteger("SELECT sum(job_id) FROM ktd_requests")), confirmed + 1000);
  EXPECT_EQ(Must(database->QueryInteger("SELECT count(*) FROM ktd_requests WHERE job_id % 7 = 0")),
            0);
}

TEST_P(DatabaseTest, RefusesANewerFormatAndLeavesItAlone) {
  Must(Write(*Must(Open(location())), "UPDATE ktd_store SET format = 99"));
  const std::string file = location() + "/kerneltd.db";
  // As a restored backup is.
  if (GetParam() == Engine::kSqlite) RunCommand({"sqlite3", file, "PRAGMA journal_mode = DELETE"});
  const auto contents = [&] {
    if (GetParam() == Engine::kSqlite) return ReadWholeFile(file);
    return RunCommand({PostgresProgram("psql"), location(), "-c", "SELECT xmin, * FROM ktd_store"})
        .out;
  };
  const std::string before = contents();
  EXPECT_THAT(Open(location()), FailsWith(StatusCode::kFailedPrecondition, "format 99"));
  EXPECT_FALSE(before.empty());
  EXPECT_TRUE(contents() == before);
}

TEST_P(DatabaseTest, ConcurrentFirstStartsMigrateOnce) {
  std::atomic<int> opened = 0;
  std::vector<std::jthread> servers;
  for (int server = 0; server < 6; ++server) {
    servers.emplace_back([&] {
      const auto database = Open(location());
      if (database.ok()) {
        ++opened;
      } else {
        EXPECT_THAT(database, FailsWith(StatusCode::kFailedPrecondition, "in use"));
      }
    });
  }
  servers.clear();
  EXPECT_GE(opened, GetParam() == Engine::kPostgres ? 6 : 1);
  EXPECT_EQ(Must(Must(Open(location()))->QueryInteger("SELECT count(*) FROM ktd_store")), 1);
}

TEST_P(DatabaseTest, ReadsAFileOfManyPartsWhole) {
  const auto database = Must(Open(location()));
  v1::Model description;
  description.set_name("large");
  // A read takes 32 parts of 1 MiB at a time.
  for (const size_t bytes : {32 << 20, (33 << 20) + 1}) {
    std::string file(bytes, 'x');
    for (size_t at = 0; at < bytes; at += 1 << 20) file[at] = static_cast<char>(at >> 20);
    Must(database->Transact([&](Session& transaction) {
      description.set_version(Must(ReserveVersion(transaction, "large")));
      return InsertVersion(transaction, description, file);
    }));
    EXPECT_TRUE(Must(ReadModelFile(*database, "large", 0)).bytes == file);
  }
}

TEST(Sqlite, KeepsItsLogShort) {
  const ScratchDirectory scratch;
  const auto database = Must(Open(scratch.path()));
  const std::string megabyte(1 << 20, 'x');
  for (int64_t id = 0; id < 20; ++id) {
    Must(Write(*database, "INSERT INTO ktd_requests (job_id, request) VALUES ($1, $2)",
               {id, Blob{megabyte}}));
  }
  EXPECT_LT(std::filesystem::file_size(scratch.path() / "kerneltd.db-wal"), 6 << 20);
}

TEST(Sqlite, IsForOneServerAndOneUser) {
  const ScratchDirectory scratch;
  const std::string store = scratch.path() / "new" / "store";
  auto first = Must(Open(store));
  EXPECT_EQ(std::filesystem::status(store).permissions(), std::filesystem::perms::owner_all);
  for (const char* file : {"/kerneltd.db", "/kerneltd.db-wal"}) {
    EXPECT_EQ(std::filesystem::status(store + file).permissions(), std::filesystem::perms{0600});
  }
  EXPECT_THAT(Open(store), FailsWith(StatusCode::kFailedPrecondition, "in use by another"));
  first = nullptr;
  EXPECT_TRUE(Open(store).ok());
}

TEST(Sqlite, NamesWhatIsWrongWithItsDirectory) {
  const ScratchDirectory scratch;
  const std::string file = scratch.Write("kerneltd.db", std::string(5000, 'x'));
  EXPECT_THAT(Open(file), FailsWith(StatusCode::kFailedPrecondition, "cannot open the store"));
  EXPECT_THAT(Open(scratch.path()), FailsWith(StatusCode::kDataLoss, "not a database"));
  EXPECT_EQ(ReadWholeFile(file), std::string(5000, 'x'));
}

TEST(Postgres, NoErrorShowsAPassword) {
  const ScratchDirectory no_server;
  const std::string host = "host=" + no_server.path().string();
  for (const std::string& location :
       {"postgresql://u:sesame@/db?" + host, "postgresql://u:sesame%zz@/db?" + host,
        "postgresql://u:open@sesame@/db?" + host, "postgresql://u:sesame/sesame@/db?" + host,
        "postgresql:///db?" + host + "&password=open&sesame", "postgresql://u:sesame@[/db?" + host,
        "postgre://u:sesame@/db?" + host, "postgresql:u:sesame@db?" + host,
        host + " password=sesame"}) {
    const absl::Status status = Open(location).status();
    EXPECT_FALSE(status.ok()) << location;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("sesame")));
  }
}

TEST(Postgres, ReconnectsAfterARestartWithNoFailedCall) {
  const auto database = Must(Open(SharedPostgres().NewSchema()));
  SharedPostgres().Stop();
  SharedPostgres().Start();
  EXPECT_EQ(Must(database->QueryInteger("SELECT format FROM ktd_store")), 1);
}

TEST(Postgres, GivesUpOnAFrozenServerWhenAsked) {
  const auto database = Must(Open(SharedPostgres().NewSchema()));
  SharedPostgres().Pause();
  database->StopWaitingAfter(absl::Milliseconds(50));
  EXPECT_THAT(database->QueryInteger("SELECT 1"), FailsWith(StatusCode::kUnavailable, ""));
  SharedPostgres().Resume();
}

TEST(Postgres, WritersThatWaitForALockHoldUpNeitherReadsNorLeases) {
  const auto database = Must(Open(SharedPostgres().NewSchema()));
  constexpr char kBump[] = "UPDATE ktd_store SET revision = revision + 1";
  std::vector<std::jthread> writers;
  Must(database->Transact([&](Session& holder) {
    KTD_RETURN_IF_ERROR(holder.Execute(kBump));
    for (int writer = 0; writer < 20; ++writer) {
      writers.emplace_back([&] { EXPECT_TRUE(Write(*database, kBump).ok()); });
    }
    EXPECT_TRUE(Eventually([&] {
      return Must(database->QueryInteger("SELECT count(*) FROM pg_locks WHERE NOT granted")) >= 4;
    }));
    return database->TransactPromptly([](Session& session) { return session.Execute("SELECT 1"); });
  }));
}

TEST(Postgres, AStatementThatTimesOutEndsOnTheServerToo) {
  const std::string url = SharedPostgres().NewSchema();
  const auto holder = Must(Open(url));
  const auto waiter = Must(OpenDatabase(url, absl::Milliseconds(500)));
  Must(holder->Transact([&](Session& transaction) {
    KTD_RETURN_IF_ERROR(transaction.Execute("LOCK TABLE ktd_jobs"));
    EXPECT_THAT(waiter->QueryInteger("SELECT count(*) FROM ktd_jobs"),
                FailsWith(StatusCode::kUnavailable, "statement timeout"));
    EXPECT_EQ(Must(holder->QueryInteger("SELECT count(*) FROM pg_locks WHERE NOT granted")), 0);
    return absl::OkStatus();
  }));
}

TEST(Postgres, ReplicasHearOfEachOthersCommitsAcrossARestart) {
  const std::string url = SharedPostgres().NewDatabase();
  const auto listener = Must(Open(url));
  const auto writer = Must(Open(url));
  const auto hears = [&] {
    writer->ExchangeNotifications();
    return listener->ExchangeNotifications();
  };
  for (int start = 0; start < 2; ++start) {
    // Connecting counts as a change, so the two first fall silent.
    EXPECT_TRUE(Eventually([&] { return writer->ExchangeNotifications(); }));
    EXPECT_TRUE(Eventually(hears));
    EXPECT_TRUE(Eventually([&] { return !Eventually(hears, std::chrono::milliseconds(300)); }));
    Must(Write(*writer, "UPDATE ktd_store SET revision = revision + 1"));
    EXPECT_TRUE(Eventually(hears));
    SharedPostgres().Stop();
    SharedPostgres().Start();
  }
}

TEST(Postgres, AStalledTransactionLosesItsLocksAndItsWrites) {
  const std::string url = SharedPostgres().NewSchema();
  const auto healthy = Must(Open(url));
  const auto stalled = Must(OpenDatabase(url, absl::Milliseconds(500)));
  const absl::Status status = stalled->Transact([&](Session& transaction) {
    KTD_RETURN_IF_ERROR(transaction.Execute("UPDATE ktd_store SET revision = revision + 1"));
    return Write(*healthy, "UPDATE ktd_store SET revision = revision + 10");
  });
  EXPECT_EQ(status.code(), StatusCode::kUnavailable);
  EXPECT_EQ(Must(healthy->QueryInteger("SELECT revision FROM ktd_store")), 10);
}

}  // namespace
}  // namespace kerneltd
