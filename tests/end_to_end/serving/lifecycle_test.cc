#include <array>
#include <atomic>
#include <cctype>
#include <csignal>
#include <filesystem>
#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

namespace health = grpc::health::v1;
using testing::HasSubstr;
using testing::Not;

// What a server that must not start writes before it exits.
std::string Refusal(const std::vector<std::string>& flags,
                    const std::vector<std::string>& environment = {}) {
  const ScratchDirectory store;
  std::vector<std::string> command = {ServerProgram(), "--listen=127.0.0.1:0",
                                      "--store=" + store.path().string()};
  command.insert(command.end(), flags.begin(), flags.end());
  ChildProcess server(command, environment);
  Eventually(
      [&] { return !server.running() || server.err().find("listening on") != std::string::npos; });
  if (server.running()) return "it started";
  EXPECT_THAT(server.Wait(), testing::AnyOf(1, 2));
  return server.err();
}

TEST(StartTest, PrintsItsVersionAndAVariableForEachFlag) {
  EXPECT_EQ(RunCommand({ServerProgram(), "--version"}).out, "ktd-server " KTD_VERSION "\n");
  const CommandResult help = RunCommand({ServerProgram(), "--help"});
  EXPECT_EQ(help.exit_code, 0);
  const std::string manual = ReadWholeFile("docs/operations.md");
  int flags = 0;
  for (size_t at = help.out.find("\n  --listen"); at != std::string::npos; ++flags) {
    std::string name = help.out.substr(at + 5, help.out.find(' ', at + 5) - at - 5);
    EXPECT_THAT(manual, HasSubstr("`--" + name + "`"));
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    EXPECT_THAT(help.out, HasSubstr("KTD_" + name));
    at = help.out.find("\n  --", at + 1);
  }
  EXPECT_GT(flags, 10);
}

TEST(StartTest, TakesVariablesAndKeepsItsStoreInTheUsersDataDirectory) {
  const ScratchDirectory home;
  ChildProcess server({ServerProgram(), "--workers=1"},
                      {"KTD_LISTEN=127.0.0.1:0", "KTD_WORKERS=overridden",
                       "XDG_DATA_HOME=", "KTD_FULL_TOKENS=secret", "KTD_ALLOW_ANONYMOUS=false",
                       "HOME=" + home.path().string()});
  ASSERT_TRUE(Eventually([&] { return server.err().find("listening on") != std::string::npos; }))
      << server.err();
  EXPECT_FALSE(std::filesystem::is_empty(home.path() / ".local/share/kerneltd"));
  EXPECT_THAT(server.err(), Not(HasSubstr("allow_anonymous")));
  server.Signal(SIGINT);
  EXPECT_EQ(server.Wait(), 0);
}

TEST(StartTest, NamesABadSetting) {
  EXPECT_THAT(Refusal({"--listen=50051"}), HasSubstr("--listen is \"50051\""));
  EXPECT_THAT(Refusal({"--workers=-1"}), HasSubstr("workers"));
  EXPECT_THAT(Refusal({"--cache_bytes=lots"}), HasSubstr("--cache_bytes"));
  EXPECT_THAT(Refusal({"--cache_bytes=-1"}), HasSubstr("--cache_bytes"));
  EXPECT_THAT(Refusal({}, {"KTD_LEASE=10"}), HasSubstr("--lease"));
  EXPECT_THAT(Refusal({}, {"KTD_ALLOW_ANONYMOUS=never"}), HasSubstr("--allow_anonymous"));
  EXPECT_THAT(Refusal({"--store=/dev/null/store"}), HasSubstr("/dev/null/store"));
  EXPECT_THAT(Refusal({"--read_tokens_file=/dev/null"}), HasSubstr("holds no token"));
}

TEST(StartTest, AnEmptySettingDoesNotTurnAuthenticationOff) {
  for (const std::string variable : {"KTD_FULL_TOKENS", "KTD_READ_TOKENS", "KTD_FULL_TOKENS_FILE",
                                     "KTD_READ_TOKENS_FILE", "KTD_TLS_CLIENT_CA"}) {
    EXPECT_THAT(Refusal({}, {variable + "="}), HasSubstr(variable + " is empty"));
  }
  EXPECT_THAT(Refusal({"--allow_anonymous"}, {"KTD_FULL_TOKENS="}), HasSubstr("is empty"));
  EXPECT_THAT(Refusal({"--full_tokens_file", ""}), HasSubstr("--full_tokens_file is empty"));
  EXPECT_THAT(Refusal({"--full_tokens_file=", "--workers=1"}), HasSubstr("--full_tokens_file"));
  // As the Compose file passes them.
  const TestServer server({.environment = {"KTD_FULL_TOKENS=secret", "KTD_READ_TOKENS="}});
  TestClient anonymous(server.address());
  EXPECT_THAT(Price(anonymous, "model: 'put'"), FailsWith(absl::StatusCode::kUnauthenticated, ""));
}

TEST(StartTest, RepeatsNoSecretFromAMistypedCommand) {
  for (const char* mistake : {"--full_tokens=hunter2", "hunter2", "--full_tokens_file=hunter2"}) {
    EXPECT_THAT(Refusal({mistake}),
                testing::AllOf(HasSubstr("ktd-server: "), Not(HasSubstr("hunter2"))));
  }
}

TEST(StartTest, NamesWhatIsWrongWithTls) {
  const TestCertificate ours;
  const TestCertificate other;
  const std::string certificate = "--tls_cert=" + ours.certificate();
  const std::string key = "--tls_key=" + ours.key();
  EXPECT_THAT(Refusal({certificate}), HasSubstr("both --tls_cert and --tls_key"));
  EXPECT_THAT(Refusal({"--tls_client_ca=" + ours.authority()}), HasSubstr("both --tls_cert"));
  EXPECT_THAT(Refusal({certificate, "--tls_key=" + other.key()}), HasSubstr("not the key of"));
  EXPECT_THAT(Refusal({"--tls_cert=" + ours.key(), key}), HasSubstr("no PEM certificate"));
  EXPECT_THAT(Refusal({certificate, key, "--tls_client_ca=/dev/null"}), HasSubstr("empty file"));
}

TEST(StartTest, SharesNeitherPort) {
  const TestServer first({.flags = {kHttpFlag}});
  EXPECT_THAT(Refusal({"--listen=" + first.address()}),
              HasSubstr("cannot listen on " + first.address()));
  EXPECT_THAT(Refusal({"--http_listen=" + first.http_address()}),
              HasSubstr("cannot listen on " + first.http_address()));
}

TEST(HealthTest, KnowsTheServerAndEachService) {
  const TestServer server;
  TestClient client(server.address());
  EXPECT_TRUE(Must(IsServing(client)));
  EXPECT_TRUE(Must(IsServing(client, "kerneltd.v1.QueryService")));
  EXPECT_EQ(IsServing(client, "other").status().code(), absl::StatusCode::kNotFound);
}

TEST(ShutdownTest, ReportsNotServingEndsWatchesAndFinishesQueries) {
  TestServer server({.flags = {kHttpFlag}});
  TestClient client(server.address());
  MustTrain(client, PutRequest("put"));
  v1::JobRequest job;
  job.set_id(Must(client.Call(&v1::TrainingService::Stub::Train, EndlessRequest("long"))).id());

  const std::array contexts = {client.Context(), client.Context(), client.Context()};
  const auto health_stub = health::Health::NewStub(client.channel());
  const auto health_watch = health_stub->Watch(contexts[0].get(), {});
  const auto job_watch = client.training().WatchJob(contexts[1].get(), job);
  const auto prices = client.queries().PriceStream(contexts[2].get());
  const auto price_comes = [&] {
    v1::PriceResponse reply;
    return prices->Write(ParseText<v1::PriceRequest>("model: 'put'")) && prices->Read(&reply) &&
           reply.price_size() == 1;
  };
  health::HealthCheckResponse health;
  v1::Job progress;
  ASSERT_TRUE(health_watch->Read(&health) && job_watch->Read(&progress) && price_comes());

  server.process().Signal(SIGTERM);
  ASSERT_TRUE(health_watch->Read(&health));
  EXPECT_EQ(health.status(), health::HealthCheckResponse::NOT_SERVING);
  while (job_watch->Read(&progress)) {
  }
  EXPECT_EQ(job_watch->Finish().error_code(), grpc::UNAVAILABLE);
  // Being paused, as by a debugger, does not cut the grace short.
  server.process().Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  server.process().Signal(SIGCONT);
  EXPECT_TRUE(price_comes());
  // The stream and the health watch stay open. Past nine seconds the exit code would be 1.
  EXPECT_EQ(server.process().Wait(), 0) << server.log();
}

TEST(ShutdownTest, UnderLoadEveryCallIsAnsweredOrRefused) {
  // With a cache that holds one model at most, some of the queries wait for the database.
  TestServer server({.flags = {kHttpFlag, "--cache_bytes=1"}});
  TestClient client(server.address());
  for (const char* model : {"a", "b"}) MustTrain(client, PutRequest(model));

  std::atomic<int> answered = 0;
  const auto ask = [&](const char* model, int spots) {
    v1::PriceRequest request;
    request.set_model(model);
    request.mutable_spots()->Resize(spots, 100);
    absl::Status status;
    for (; status.ok(); ++answered) {
      status = client.Call(&v1::QueryService::Stub::Price, request).status();
    }
    // gRPC itself cancels a call that arrives just as the server stops.
    EXPECT_TRUE(absl::IsUnavailable(status) || absl::IsCancelled(status)) << status;
  };
  const auto abandon_streams = [&] {
    const auto request = ParseText<v1::PriceRequest>("model: 'a'");
    for (bool written = true; written;) {
      const auto context = client.Context();
      const auto stream = client.queries().PriceStream(context.get());
      v1::PriceResponse reply;
      written = stream->Write(request) && stream->Read(&reply) && stream->Write(request);
      context->TryCancel();
      stream->Finish();
    }
  };
  const auto fetch_ladders = [&] {
    const std::string url =
        "http://" + server.http_address() + "/v1/ladder?model=b&from=1&to=200&step=0.01";
    while (Fetch(url).status == 200) {
    }
  };
  const std::array load = {std::jthread(ask, "a", 1), std::jthread(ask, "b", 1),
                           std::jthread(ask, "a", 50'000), std::jthread(abandon_streams),
                           std::jthread(fetch_ladders)};
  EXPECT_TRUE(Eventually([&] { return answered > 200; }));
  EXPECT_EQ(server.Terminate(), 0) << server.log();
}

}  // namespace
}  // namespace kerneltd
