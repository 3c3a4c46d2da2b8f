#include <unistd.h>

#include <chrono>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/store/store_client.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

constexpr int kDiskBytes = 12'000'000;
// A put with this many dates takes about 600 kB.
constexpr int kManyDates = 400;

enum class Limit { kFileSystem, kFileSize };

// A server on a small file system in a mount namespace of its own, or under a limit on the size of
// each file, which needs no privilege.
class FullDiskTest : public testing::TestWithParam<Limit> {
 protected:
  void SetUp() override {
    prefix_ = {"prlimit", absl::StrCat("--fsize=", kDiskBytes)};
    if (GetParam() == Limit::kFileSystem) {
      const bool root = geteuid() == 0;
      namespace_holder_.emplace(
          std::vector<std::string>{"unshare", root ? "-m" : "-mUr", "sh", "-c",
                                   absl::StrCat("mount -t tmpfs -o size=", kDiskBytes,
                                                " disk $0 && echo up && exec sleep inf"),
                                   disk_.path()});
      Eventually(
          [&] { return !namespace_holder_->out().empty() || !namespace_holder_->running(); });
      if (!namespace_holder_->running()) GTEST_SKIP() << namespace_holder_->err();
      prefix_ = {"nsenter", absl::StrCat("--target=", namespace_holder_->pid()), "--root",
                 "--preserve-credentials", "--mount"};
      if (!root) prefix_.emplace_back("--user");
    }
    server_.emplace(TestServerOptions{.store = disk_.path() / "store", .prefix = prefix_});
  }

  // Trains until a job is refused or fails, and returns why.
  std::string FillWith(const v1::TrainRequest& request) {
    StoreClient client(*server_);
    while (true) {
      const absl::StatusOr<v1::Job> job = client.TrainAndWait(request);
      if (!job.ok()) return job.status().ToString();
      if (job->state() != v1::JOB_STATE_SUCCEEDED) return job->error().message();
    }
  }

  // As another program would.
  void TakeAllFreeSpace() {
    std::vector<std::string> command = prefix_;
    command.insert(command.end(), {"sh", "-c", "cat /dev/zero >> $0", disk_.path() / "filler"});
    EXPECT_THAT(RunCommand(command, {"LC_ALL=C"}).err, HasSubstr("No space left"));
  }

  const ScratchDirectory disk_;
  std::optional<ChildProcess> namespace_holder_;
  std::vector<std::string> prefix_;
  std::optional<TestServer> server_;
};
INSTANTIATE_TEST_SUITE_P(, FullDiskTest, testing::Values(Limit::kFileSystem, Limit::kFileSize),
                         [](const auto& info) {
                           return info.param == Limit::kFileSystem ? "FileSystem" : "FileSize";
                         });

TEST_P(FullDiskTest, AJobFailsWithTheCauseAndDeletingMakesRoom) {
  StoreClient client(*server_);
  const v1::TrainRequest large = PutRequest("large", 100, kManyDates);
  v1::Job job;
  while ((job = Must(client.TrainAndWait(large))).state() == v1::JOB_STATE_SUCCEEDED) continue;
  EXPECT_GT(job.version(), 5);
  EXPECT_EQ(job.error().code(), static_cast<int>(StatusCode::kResourceExhausted));
  EXPECT_THAT(job.error().message(), HasSubstr("disk is full"));
  EXPECT_THAT(FillWith(PutRequest("small")), HasSubstr("disk is full"));

  EXPECT_TRUE(client.Price("large", 1).ok());
  EXPECT_EQ(Must(client.Delete("large", "keep_newest: 1")).deleted_versions_size(),
            job.version() - 2);
  EXPECT_EQ(Must(client.TrainAndWait(large)).state(), v1::JOB_STATE_SUCCEEDED);
}

class FullFileSystemTest : public FullDiskTest {};
INSTANTIATE_TEST_SUITE_P(, FullFileSystemTest, testing::Values(Limit::kFileSystem));

TEST_P(FullFileSystemTest, ThousandsOfVersionsCanBeDeletedAfterARestart) {
  ASSERT_TRUE(StoreClient(*server_).Trains("kept"));
  EXPECT_THAT(FillWith(PutRequest("small", 100, 2)), HasSubstr("disk is full"));
  EXPECT_EQ(server_->Terminate(), 0);
  TakeAllFreeSpace();
  server_->Restart();
  TakeAllFreeSpace();
  server_->Restart();

  StoreClient client(*server_);
  EXPECT_TRUE(client.Price("kept").ok());
  const auto deleted = Must(client.Delete("small", "all_versions: true")).deleted_versions();
  EXPECT_GT(deleted.size(), 1000);
  EXPECT_EQ(*deleted.rbegin(), deleted.size());
  EXPECT_THAT(client.Price("small"), FailsWith(StatusCode::kNotFound, ""));
  EXPECT_TRUE(client.Trains("small"));
}

TEST_P(FullDiskTest, EveryAcknowledgedJobEndsWhileTheDiskStaysFull) {
  StoreClient client(*server_);
  FillWith(PutRequest("large", 100, kManyDates));
  std::vector<v1::Job> acknowledged;
  absl::StatusOr<v1::Job> job;
  while ((job = client.Call(&v1::TrainingService::Stub::Train, PutRequest("more"))).ok()) {
    acknowledged.push_back(*job);
  }
  EXPECT_THAT(job, FailsWith(StatusCode::kResourceExhausted, "disk is full"));
  for (const v1::Job& kept : acknowledged) {
    const bool succeeded = client.Wait(kept).state() == v1::JOB_STATE_SUCCEEDED;
    EXPECT_EQ(client.Price("more", kept.version()).ok(), succeeded);
  }
}

TEST(FailingDiskTest, AnIdleServerShowsItAndLogsOneLine) {
  TestServer server({.flags = {"--http_listen=127.0.0.1:0"}});
  StoreClient client(server);
  ASSERT_TRUE(client.Trains("put"));
  const auto limit_files_to = [&](const std::string& bytes) {
    RunCommand(
        {"prlimit", "--fsize=" + bytes + ":", absl::StrCat("--pid=", server.process().pid())});
  };
  // Enough for the server's own log, but not for one page of the database's.
  limit_files_to("4096");
  EXPECT_TRUE(StoreUpBecomes(server, 0));
  // Long enough for further writes to fail.
  std::this_thread::sleep_for(std::chrono::seconds(3));
  EXPECT_TRUE(client.Price("put").ok());
  limit_files_to("unlimited");
  EXPECT_TRUE(StoreUpBecomes(server, 1));
  EXPECT_TRUE(Eventually([&] { return Logs(server, "the store works again"); }));
  const std::vector<std::string> around = absl::StrSplit(server.log(), "the store failed");
  EXPECT_EQ(around.size(), 2) << server.log();
  EXPECT_TRUE(client.Trains("put"));
}

}  // namespace
}  // namespace kerneltd
