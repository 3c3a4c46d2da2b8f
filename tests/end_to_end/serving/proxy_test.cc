#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/client.h"
#include "tests/end_to_end/serving/serving_testing.h"
#include "tests/support/postgres/test_postgres.h"

namespace kerneltd {
namespace {

using testing::HasSubstr;
using testing::Not;

// What docker/compose.yaml runs, as local processes: only the addresses differ.
class ProxyTest : public testing::Test {
 protected:
  void SetUp() override {
    files_.Write("nginx.conf", absl::StrReplaceAll(ReadWholeFile("docker/nginx.conf"),
                                                   {{"listen 50051", "listen " + grpc_address_},
                                                    {"listen 8443", "listen " + http_address_}}));
    files_.Write("replicas.conf",
                 absl::StrReplaceAll(ReadWholeFile("docker/compose/replicas.conf"),
                                     {{"replica-1:50051", first_.address()},
                                      {"replica-2:50051", second_.address()},
                                      {"replica-1:8080", first_.http_address()},
                                      {"replica-2:8080", second_.http_address()}}));
    std::filesystem::create_directory_symlink(
        std::filesystem::path(certificate_.key()).parent_path(), files_.path() / "tls");
    // One process, so that killing it leaves no worker behind.
    nginx_.emplace(std::vector<std::string>{"/usr/sbin/nginx", "-p", files_.path(), "-e", "stderr",
                                            "-c", files_.path() / "nginx.conf", "-g",
                                            "daemon off; master_process off;"});
    ASSERT_TRUE(Eventually([&] { return Get("/").status == 404 || !nginx_->running(); }));
    ASSERT_TRUE(nginx_->running()) << nginx_->err();
  }

  Fetched Get(const std::string& target) const {
    return Fetch("https://" + http_address_ + target, {"--cacert", certificate_.authority()});
  }

  const TestServerOptions replica_ = {
      .store = SharedPostgres().NewDatabase(),
      .flags = {kHttpFlag},
      .environment = {"KTD_FULL_TOKENS=full-secret", "KTD_READ_TOKENS=read-secret"}};
  TestServer first_{replica_};
  TestServer second_{replica_};
  const std::string grpc_address_ = absl::StrCat("127.0.0.1:", FreePort());
  const std::string http_address_ = absl::StrCat("127.0.0.1:", FreePort());
  const TestCertificate certificate_;
  const ScratchDirectory files_;
  std::optional<ChildProcess> nginx_;
  TestClient client_{grpc_address_, "full-secret", certificate_.Credentials()};
};

TEST_F(ProxyTest, BothReplicasAnswerEveryKindOfCall) {
  const v1::Job job = MustTrain(client_, PutRequest("put"));
  for (int call = 0; call < 4; ++call) {
    EXPECT_NEAR(Must(Price(client_, "model: 'put' version: 1")).price(0), job.summary().price(),
                1e-12);
  }
  for (const TestServer* replica : {&first_, &second_}) {
    EXPECT_THAT(Fetch("http://" + replica->http_address() + "/metrics").body,
                HasSubstr("method=\"Price\",code=\"OK\"} 2\n"));
  }

  auto large = ParseText<v1::PriceRequest>("model: 'put' version: 1");
  large.mutable_spots()->Resize(1'000'000, 100);
  EXPECT_EQ(Must(client_.Call(&v1::QueryService::Stub::Price, large)).price_size(), 1'000'000);

  const auto context = client_.Context();
  const auto stream = client_.queries().PriceStream(context.get());
  v1::PriceResponse reply;
  for (int message = 0; message < 3; ++message) {
    ASSERT_TRUE(stream->Write(ParseText<v1::PriceRequest>("model: 'put' version: 1")));
    ASSERT_TRUE(stream->Read(&reply));
    EXPECT_EQ(reply.price_size(), 1);
  }
  stream->WritesDone();
  EXPECT_TRUE(stream->Finish().ok());

  TestClient anonymous(grpc_address_, "", certificate_.Credentials());
  EXPECT_THAT(Price(anonymous, "model: 'put'"),
              FailsWith(absl::StatusCode::kUnauthenticated, "needs a token"));
  EXPECT_TRUE(Must(IsServing(anonymous)));
  EXPECT_EQ(Get("/v1/price?model=put&version=1").status, 401);
  EXPECT_EQ(Get("/metrics").status, 404);
}

TEST_F(ProxyTest, ManyOpenCallsOnOneConnectionBlockNoOther) {
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts;
  std::vector<decltype(client_.queries().PriceStream(nullptr))> streams;
  for (int call = 0; call < 200; ++call) {
    streams.push_back(
        client_.queries().PriceStream(contexts.emplace_back(client_.Context()).get()));
    v1::PriceResponse reply;
    ASSERT_TRUE(streams.back()->Write({}) && streams.back()->Read(&reply)) << call;
  }
  EXPECT_TRUE(Must(IsServing(client_)));
}

TEST_F(ProxyTest, NoCallFailsWhileTheReplicasRestartInTurn) {
  MustTrain(client_, PutRequest("put"));
  std::atomic<int> answers[3] = {};
  const auto keep_calling = [](std::atomic<int>& answered, std::function<void()> call) {
    return std::jthread([&answered, call](const std::stop_token& stop) {
      for (; !stop.stop_requested() && !HasFailure(); ++answered) call();
    });
  };
  const Client client = Must(Client::Create({.address = grpc_address_,
                                             .token = "full-secret",
                                             .tls_ca = ReadWholeFile(certificate_.authority())}));
  const auto submit = [&] {
    EXPECT_EQ(client.Submit(PutRequest("more", 100, 2)).status(), absl::OkStatus());
  };
  const auto fetch = [&] { EXPECT_EQ(Get("/v1/price?model=put&token=read-secret").status, 200); };
  // A bare stub does not repeat a call that reaches a replica at the instant when it stops.
  std::atomic<int> stops_not_met = 0;
  const auto price = [&] {
    const absl::Status status = Price(client_, "model: 'put'").status();
    EXPECT_TRUE(status.ok() || stops_not_met-- > 0) << status;
  };
  const std::jthread callers[] = {keep_calling(answers[0], submit), keep_calling(answers[1], fetch),
                                  keep_calling(answers[2], price)};
  // Enough calls of each kind that nginx tries both replicas.
  const auto await_answers = [&] {
    for (std::atomic<int>& answered : answers) {
      answered = 0;
      EXPECT_TRUE(Eventually([&] { return answered > 3 || HasFailure(); }));
    }
  };
  for (TestServer* replica : {&first_, &second_, &first_, &second_}) {
    await_answers();
    stops_not_met = 1;
    EXPECT_EQ(replica->Terminate(), 0);
    await_answers();
    stops_not_met = 0;
    replica->Restart();
  }
}

TEST_F(ProxyTest, OutlivesAReplicaAndLogsNoSecret) {
  MustTrain(client_, PutRequest("before"));
  first_.Kill();
  MustTrain(client_, PutRequest("after"));
  for (int call = 0; call < 4; ++call) {
    Must(Price(client_, "model: 'before' version: 1"));
    EXPECT_EQ(Get("/v1/price?model=after&version=1&token=read-secret").status, 200);
  }
  ASSERT_TRUE(Eventually([&] { return nginx_->out().find("/v1/price") != std::string::npos; }));
  const std::string logs = nginx_->out() + nginx_->err() + first_.log() + second_.log();
  EXPECT_THAT(logs, Not(HasSubstr("secret")));
  EXPECT_THAT(logs, Not(HasSubstr(TestPostgres::kPassword)));
}

}  // namespace
}  // namespace kerneltd
