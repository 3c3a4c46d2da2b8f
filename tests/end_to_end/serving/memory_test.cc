// The byte budget, and the clients that would sit on it.

#include <grpcpp/create_channel.h>
#include <sys/resource.h>

#include <array>
#include <deque>

#include "tests/end_to_end/serving/raw_calls.h"
#include "tests/end_to_end/serving/serving_testing.h"
#include "tests/support/server/background_calls.h"
#include "tests/support/server/loopback_connection.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Property;
using testing::StartsWith;
using Queries = v1::QueryService::Stub;

constexpr double kMebibyte = 1 << 20;
constexpr char kToken[] = "a-token-for-tests";
// Its text, some 13 MB, is more than the sockets hold.
constexpr char kLadder[] = "/v1/ladder?model=put&from=50&to=150&step=0.001&greeks=all";

auto HasCode(StatusCode code) { return Property(&absl::Status::code, code); }

v1::PriceRequest Spots(int count) {
  auto request = ParseText<v1::PriceRequest>("model: 'put'");
  request.mutable_spots()->Resize(count, 100);
  return request;
}

std::string Repeated(const std::string& bytes, int count) {
  std::string all;
  for (int copy = 0; copy < count; ++copy) all += bytes;
  return all;
}

class MemoryTest : public testing::Test {
 protected:
  explicit MemoryTest(const std::string& stall_timeout = "1h")
      : server_({.flags = {kHttpFlag, "--in_flight_bytes=96MiB", "--stall_timeout=" + stall_timeout,
                           "--query_threads=1"}}) {
    MustTrain(client_, PutRequest("put"));
  }

  Fetched Get(const std::string& target, const std::vector<std::string>& arguments = {}) const {
    return Fetch("http://" + server_.http_address() + target, arguments);
  }
  double Reserved() const { return Metric(server_, "ktd_in_flight_bytes"); }
  bool AllIsGivenBack() const {
    return Eventually([&] { return Reserved() == 0; });
  }
  // Returns the start of the reply, and leaves the rest unread.
  std::string AskForLadder() {
    const LoopbackConnection& reader = connections_.emplace_back(server_.http_address());
    reader.Send(HttpGet(kLadder));
    return reader.Receive().substr(0, 300);
  }

  TestServer server_;
  TestClient client_{server_.address()};
  std::deque<LoopbackConnection> connections_;
};

TEST_F(MemoryTest, SlowReadersOverHttpUseUpTheBudgetForGrpcTooButNotForSmallCalls) {
  std::vector<std::string> replies;
  for (int reader = 0; reader < 12; ++reader) replies.push_back(AskForLadder());
  EXPECT_THAT(replies.front(), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(replies.back(), StartsWith("HTTP/1.1 429"));
  EXPECT_LE(Reserved(), 72 * kMebibyte);

  const v1::PriceRequest large = Spots(800'000);
  EXPECT_THAT(client_.Call(&Queries::Price, large),
              FailsWith(StatusCode::kResourceExhausted, "try again later"));
  Must(Price(client_, "model: 'put'"));
  EXPECT_EQ(Get("/v1/price?model=put").status, 200);

  connections_.clear();
  EXPECT_TRUE(AllIsGivenBack());
  EXPECT_EQ(Must(client_.Call(&Queries::Price, large)).price_size(), 800'000);
  EXPECT_TRUE(AllIsGivenBack());
}

TEST_F(MemoryTest, LargeCallsAtOnceAreAnsweredOrRefused) {
  EXPECT_THAT(BackgroundCalls(server_.address(), 3, &Queries::Price, Spots(800'000)).AwaitAll(),
              testing::AllOf(
                  Contains(HasCode(StatusCode::kOk)),
                  Each(AnyOf(HasCode(StatusCode::kOk), HasCode(StatusCode::kResourceExhausted)))));
  EXPECT_TRUE(AllIsGivenBack());
}

TEST_F(MemoryTest, ACallThatCouldNeverFitSaysWhatToDo) {
  EXPECT_THAT(client_.Call(&Queries::Price, Spots(2'000'000)),
              FailsWith(StatusCode::kResourceExhausted, "send it in parts, or raise"));
  EXPECT_THAT(Get("/v1/ladder?model=put&from=1&to=1000000&step=1&greeks=all").body,
              HasSubstr("--in_flight_bytes"));
}

TEST_F(MemoryTest, ARequestIsChargedForWhatItParsesInto) {
  // Each ends in a byte that the parser would refuse.
  const std::string rows = Repeated(std::string("\x12\0", 2), 1'000'000) + "\xFF";
  EXPECT_EQ(
      CallWithBytes(client_, "/kerneltd.v1.QueryService/PriceChain", rows).status.error_code(),
      grpc::RESOURCE_EXHAUSTED);
  const ScratchDirectory scratch;
  const std::string file =
      scratch.Write("rows", R"({"rows": [)" + Repeated("{},", 1'000'000) + "?");
  EXPECT_EQ(Get("/v1/json/chain", {"--json", "@" + file}).status, 429);
  EXPECT_TRUE(AllIsGivenBack());
}

TEST_F(MemoryTest, ABodyIsReservedBeforeItIsRead) {
  const auto announce = [&] {
    const LoopbackConnection& sender = connections_.emplace_back(server_.http_address());
    sender.Send(
        "POST /v1/json/price HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        "Content-Length: 50000000\r\n\r\n");
    return sender.Receive();
  };
  EXPECT_THAT(announce(), StartsWith("HTTP/1.1 100"));
  EXPECT_THAT(announce(), StartsWith("HTTP/1.1 429"));
}

TEST_F(MemoryTest, IdleConnectionsMakeWayForNewOnes) {
  rlimit files{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
  files.rlim_cur = files.rlim_max;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  ASSERT_THAT(AskForLadder(), StartsWith("HTTP/1.1 200"));
  for (int count = 0; count < 1100; ++count) connections_.emplace_back(server_.http_address());
  EXPECT_EQ(Get("/healthz").body, "ok\n");
  EXPECT_EQ(Get("/v1/price?model=put").status, 200);
  EXPECT_EQ(connections_[1].Receive(), "");
  // The oldest connection is not idle, and still has its reply.
  EXPECT_GT(Reserved(), kMebibyte);
}

TEST(TokenlessTest, ARequestIsBoundedWhileItArrives) {
  const TestServer server({.flags = {"--in_flight_bytes=16MiB"},
                           .environment = {std::string("KTD_FULL_TOKENS=") + kToken}});
  // Had one been read whole, it would be UNAUTHENTICATED.
  EXPECT_THAT(BackgroundCalls(server.address(), 2, &Queries::Price, Spots(8'000'000)).AwaitAll(),
              Each(HasCode(StatusCode::kResourceExhausted)));
  TestClient client(server.address(), kToken);
  EXPECT_TRUE(Eventually([&] { return absl::IsNotFound(Price(client, "model: 'put'").status()); }));
}

class StallTest : public MemoryTest {
 protected:
  StallTest() : MemoryTest("2s") {}

  // Its small window stays closed until the caller reads.
  std::shared_ptr<grpc::Channel> NarrowChannel() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(server_.address(), grpc::InsecureChannelCredentials(),
                                     arguments);
  }
};

TEST_F(StallTest, AnUnreadHttpReplyIsDropped) {
  ASSERT_THAT(AskForLadder(), StartsWith("HTTP/1.1 200"));
  EXPECT_TRUE(AllIsGivenBack());
}

TEST_F(StallTest, UnreadExportsAreCancelled) {
  MustTrain(client_, PutRequest("large", 100, 2000));
  const auto models = v1::ModelService::NewStub(NarrowChannel());
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts;
  std::vector<std::unique_ptr<grpc::ClientReader<v1::ModelChunk>>> exports;
  for (int count = 0; count < 13; ++count) {
    exports.push_back(models->ExportModel(contexts.emplace_back(client_.Context()).get(),
                                          ParseText<v1::ModelRequest>("model: 'large'")));
  }
  const std::string ended = R"(ktd_call_seconds_count{transport="grpc",method="ExportModel"})";
  EXPECT_TRUE(Eventually([&] { return Metric(server_, ended) == 13; }));
  EXPECT_TRUE(AllIsGivenBack());
  for (const auto& unread : exports) {
    for (v1::ModelChunk chunk; unread->Read(&chunk);) {
    }
    EXPECT_THAT(unread->Finish().error_code(), AnyOf(grpc::CANCELLED, grpc::RESOURCE_EXHAUSTED));
  }
}

TEST_F(StallTest, AnUnreadStreamAndAnUnfinishedImportAreCancelledButAQuietStreamIsNot) {
  const auto queries = v1::QueryService::NewStub(NarrowChannel());
  const std::array contexts = {client_.Context(), client_.Context(), client_.Context()};
  v1::PriceResponse reply;
  const auto quiet = client_.queries().PriceStream(contexts[0].get());
  ASSERT_TRUE(quiet->Write(Spots(1000)) && quiet->Read(&reply));

  const auto unread = queries->PriceStream(contexts[1].get());
  ASSERT_TRUE(unread->Write(Spots(100'000)));
  v1::Model imported;
  const auto unfinished = client_.models().ImportModel(contexts[2].get(), &imported);
  ASSERT_TRUE(unfinished->Write(ParseText<v1::ModelChunk>("model: 'new' data: 'start'")));
  for (const std::string method : {"PriceStream", "ImportModel"}) {
    const std::string ended =
        R"(ktd_call_seconds_count{transport="grpc",method=")" + method + "\"}";
    EXPECT_TRUE(Eventually([&] { return Metric(server_, ended) == 1; })) << method;
  }
  EXPECT_TRUE(AllIsGivenBack());
  EXPECT_EQ(unfinished->Finish().error_code(), grpc::CANCELLED);
  EXPECT_TRUE(quiet->Write(Spots(1)) && quiet->Read(&reply));
}

}  // namespace
}  // namespace kerneltd
