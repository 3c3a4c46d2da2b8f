#include <grpcpp/create_channel.h>

#include <filesystem>
#include <thread>

#include "tests/support/store/store_client.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;

absl::StatusOr<std::string> Export(TestClient& client, const std::string& model) {
  const auto context = client.Context();
  const auto reader = client.models().ExportModel(
      context.get(), ParseText<v1::ModelRequest>("model: '" + model + "'"));
  std::string file;
  for (v1::ModelChunk chunk; reader->Read(&chunk);) file += chunk.data();
  const absl::Status status = FromGrpc(reader->Finish());
  if (!status.ok()) return status;
  return file;
}

absl::StatusOr<v1::Model> Import(TestClient& client, const std::string& model,
                                 const std::string& file, bool hang_up = false) {
  constexpr size_t kChunk = 100'000;
  const auto context = client.Context();
  v1::Model imported;
  const auto writer = client.models().ImportModel(context.get(), &imported);
  for (size_t sent = 0; sent < file.size(); sent += kChunk) {
    v1::ModelChunk chunk;
    if (sent == 0) chunk.set_model(model);
    chunk.set_data(file.substr(sent, kChunk));
    writer->Write(chunk);
  }
  if (hang_up) context->TryCancel();
  writer->WritesDone();
  const absl::Status status = FromGrpc(writer->Finish());
  if (!status.ok()) return status;
  return imported;
}

class ServiceTest : public TestOnBothStores {
 protected:
  TestServer server_{{.store = location(), .flags = {"--workers=2", "--lease=3s"}}};
  StoreClient client_{server_};
};
KTD_RUN_ON_BOTH_STORES(ServiceTest);

TEST_P(ServiceTest, ExportsAndImportsInChunks) {
  Must(client_.TrainAndWait(PutRequest("put", 100, 1000)));
  const std::string file = Must(Export(client_, "put"));
  EXPECT_GT(file.size(), 1 << 20);
  EXPECT_THAT(Export(client_, "other"), FailsWith(StatusCode::kNotFound, "other"));
  EXPECT_THAT(Import(client_, "", file),
              FailsWith(StatusCode::kInvalidArgument, "model is missing"));
  EXPECT_THAT(Import(client_, "copy", ""), FailsWith(StatusCode::kInvalidArgument, ""));
  EXPECT_THAT(Import(client_, "copy", file.substr(0, 300'000), /*hang_up=*/true),
              FailsWith(StatusCode::kCancelled, ""));
  EXPECT_EQ(Must(Import(client_, "copy", file)).version(), 1);
  EXPECT_EQ(Must(client_.Price("copy")).price(0), Must(client_.Price("put")).price(0));
}

TEST_P(ServiceTest, WatchersThatStallOrLeaveBlockNothing) {
  const v1::Job job = client_.Submit(TimedRequest("put", 1));
  // With a window smaller than one message, the server's first write to this client cannot end.
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  v1::TrainingService::Stub stalling(
      grpc::CreateCustomChannel(server_.address(), grpc::InsecureChannelCredentials(), arguments));
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts;
  std::vector<std::unique_ptr<grpc::ClientReader<v1::Job>>> watches;
  for (int watch = 0; watch < 100; ++watch) {
    contexts.push_back(client_.Context());
    watches.push_back(stalling.WatchJob(contexts.back().get(), StoreClient::IdOf(job)));
    if (watch % 2 == 1) contexts.back()->TryCancel();
  }

  const auto context = client_.Context();
  const auto healthy = client_.training().WatchJob(context.get(), StoreClient::IdOf(job));
  std::vector<v1::Job> seen;
  for (v1::Job update; healthy->Read(&update);) seen.push_back(update);
  Must(FromGrpc(healthy->Finish()));
  ASSERT_GE(seen.size(), 3);
  EXPECT_EQ(seen.back().state(), v1::JOB_STATE_SUCCEEDED);

  v1::Job last;
  for (v1::Job update; watches.front()->Read(&update);) last = update;
  EXPECT_EQ(last.state(), v1::JOB_STATE_SUCCEEDED);
}

TEST_P(ServiceTest, DroppingAWaitLeavesTheJobRunning) {
  const v1::Job job = client_.Submit(EndlessRequest("long"));
  ASSERT_TRUE(client_.StartsRunning(job));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
  v1::Job reply;
  EXPECT_FALSE(client_.training().WaitJob(&context, StoreClient::IdOf(job), &reply).ok());
  EXPECT_EQ(client_.Get(job).state(), v1::JOB_STATE_RUNNING);
}

TEST_P(ServiceTest, EachBatchMatchesTheVersionThatItNames) {
  Must(client_.TrainAndWait(PutRequest("put", 101)));
  const auto query = [&](const std::stop_token& stop) {
    const auto request = ParseText<v1::PriceRequest>("model: 'put' spots: [10, 20, 30]");
    while (!stop.stop_requested()) {
      const auto reply = client_.Call(&v1::QueryService::Stub::Price, request);
      ASSERT_TRUE(reply.ok()) << reply.status();
      const double strike = 100 + reply->version();
      ASSERT_THAT(reply->intrinsic(), testing::ElementsAre(strike - 10, strike - 20, strike - 30));
    }
  };
  const std::jthread readers[] = {std::jthread(query), std::jthread(query)};
  const auto prune = ParseText<v1::DeleteModelRequest>("model: 'put' keep_newest: 1");
  for (int version = 2; version <= 50; ++version) {
    Must(client_.TrainAndWait(PutRequest("put", 100 + version)));
    EXPECT_EQ(Must(client_.Price("put")).version(), version);
    Must(client_.Call(&v1::ModelService::Stub::DeleteModel, prune));
  }
}

class BackupTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(BackupTest);

// The commands are those of docs/storage.md.
TEST_P(BackupTest, ABackupOfABusyServerRestores) {
  const TestServer original({.store = NewLocation(), .flags = {"--workers=2", "--lease=3s"}});
  StoreClient source(original);
  const v1::Job done = Must(source.TrainAndWait(PutRequest("put")));
  const v1::Job running = source.Submit(TimedRequest("slow", 1));
  const ScratchDirectory scratch;
  const std::string backup = scratch.path() / "backup";
  const std::string restored = NewLocation();
  const auto run = [](const std::vector<std::string>& command) {
    const CommandResult result = RunCommand(command);
    EXPECT_EQ(result.exit_code, 0) << result.err;
  };
  {
    const std::jthread busy([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_TRUE(source.TrainAndWait(PutRequest("busy")).ok());
    });
    if (GetParam() == Engine::kSqlite) {
      run({"sqlite3", original.store() + "/kerneltd.db", "VACUUM INTO '" + backup + "'"});
      std::filesystem::create_directory(restored);
      std::filesystem::copy(backup, restored + "/kerneltd.db");
    } else {
      run({PostgresProgram("pg_dump"), "--format=custom", "--file=" + backup, original.store()});
      run({PostgresProgram("pg_restore"), "--no-owner", "--dbname=" + restored, backup});
    }
  }
  const TestServer copy({.store = restored, .flags = {"--lease=1s"}});
  StoreClient client(copy);
  EXPECT_EQ(Must(client.Price("put")).price(0), Must(source.Price("put")).price(0));
  EXPECT_EQ(client.Get(done).DebugString(), done.DebugString());
  EXPECT_EQ(client.Wait(running).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Must(client.TrainAndWait(PutRequest("put"))).version(), 2);
}

TEST(SalvageTest, ADamagedStoreIsCopiedAndCanThenBePrunedAndBackedUp) {
  TestServer damaged;
  Must(StoreClient(damaged).TrainAndWait(PutRequest("put")));
  Must(StoreClient(damaged).TrainAndWait(PutRequest("put", 100, 100)));
  const ScratchDirectory scratch;
  const std::string fresh = scratch.path() / "fresh";
  const std::vector<std::string> salvage = {ServerProgram(), "--store=" + damaged.store(),
                                            "--salvage_to=" + fresh};
  EXPECT_THAT(RunCommand(salvage).err, testing::HasSubstr("in use by another"));
  ASSERT_EQ(damaged.Terminate(), 0);
  const std::string file = damaged.store() + "/kerneltd.db";
  const std::string page = std::to_string(std::filesystem::file_size(file) / 4096 - 10);
  RunCommand(
      {"dd", "if=/dev/zero", "of=" + file, "bs=4096", "count=1", "seek=" + page, "conv=notrunc"});
  damaged.Restart();
  EXPECT_THAT(StoreClient(damaged).Delete("put", "version: 2"),
              FailsWith(StatusCode::kDataLoss, "--salvage_to"));
  damaged.Kill();

  EXPECT_THAT(RunCommand(salvage).out, testing::HasSubstr("version 2 of model \"put\" is damaged"));
  EXPECT_THAT(RunCommand(salvage).err, testing::HasSubstr("already exists"));
  const TestServer server({.store = fresh});
  StoreClient client(server);
  EXPECT_THAT(client.Price("put"), FailsWith(StatusCode::kDataLoss, "version 2"));
  Must(client.Delete("put", "version: 2"));
  EXPECT_EQ(Must(client.Price("put")).version(), 1);
  EXPECT_EQ(Must(client.TrainAndWait(PutRequest("put"))).version(), 3);
  EXPECT_EQ(
      RunCommand({"sqlite3", fresh + "/kerneltd.db", "VACUUM INTO '" + fresh + ".db'"}).exit_code,
      0);
}

TEST(ExclusionTest, ASecondServerOnOneSqliteStoreRefusesToStart) {
  const TestServer first;
  const CommandResult second =
      RunCommand({ServerProgram(), "--listen=127.0.0.1:0", "--store=" + first.store()});
  EXPECT_NE(second.exit_code, 0);
  EXPECT_THAT(second.err, testing::HasSubstr("in use by another ktd-server"));
}

}  // namespace
}  // namespace kerneltd
