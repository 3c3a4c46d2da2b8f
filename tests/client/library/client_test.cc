#include "client/client.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <vector>

#include "client/batches.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;

class ClientTest : public ::testing::Test {
 protected:
  static v1::PriceRequest PutAt(double spot) {
    v1::PriceRequest request;
    request.set_model("put");
    request.add_spots(spot);
    return request;
  }

  TestServer server;
  Client client =
      Must(Client::Create({.address = server.address(), .retry_for = absl::Seconds(30)}));
};

TEST_F(ClientTest, AStreamOutlivesABadRequestButNotTheServer) {
  const v1::Job job = Must(client.Train(PutRequest("put")));
  const auto stream = client.OpenPriceStream();
  EXPECT_THAT(stream->Price(PutAt(-1)), FailsWith(kInvalidArgument, "spots"));
  EXPECT_NEAR(Must(stream->Price(PutAt(100))).price(0), job.summary().price(), 1e-9);
  server.Kill();
  EXPECT_THAT(stream->Price(PutAt(100)), FailsWith(kUnavailable, server.address()));
  EXPECT_THAT(stream->Price(PutAt(100)), FailsWith(kUnavailable, server.address()));
}

TEST_F(ClientTest, KeepaliveEndsAStreamToAFrozenServer) {
  Must(client.Train(PutRequest("put")));
  const auto stream = client.OpenPriceStream();
  Must(stream->Price(PutAt(100)));
  server.process().Signal(SIGSTOP);
  auto reply = std::async(std::launch::async, [&] { return stream->Price(PutAt(100)); });
  EXPECT_EQ(reply.wait_for(std::chrono::minutes(2)), std::future_status::ready);
  server.Kill();
  EXPECT_THAT(reply.get(), FailsWith(kUnavailable, server.address()));
}

TEST_F(ClientTest, RetriesEndWithTheCallsDeadline) {
  server.Kill();
  const Client patient = Must(Client::Create(
      {.address = server.address(), .timeout = absl::Seconds(1), .retry_for = absl::Minutes(2)}));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_THAT(patient.GetJob("1").status().message(), testing::HasSubstr("is unavailable"));
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(30));
}

TEST_F(ClientTest, JoinsLargeBatchesInOrder) {
  Must(client.Train(PutRequest("put")));
  std::vector<double> spots(300'000);
  for (size_t row = 0; row < spots.size(); ++row) spots[row] = 50 + 1e-4 * row;
  const v1::PriceResponse joined = Must(PriceInBatches(client, PutAt(1), spots, 1));
  ASSERT_EQ(joined.price_size(), spots.size());
  for (const int row : {0, 262'143, 262'144, 299'999}) {
    EXPECT_NEAR(joined.price(row), Must(client.Price(PutAt(spots[row]))).price(0), 1e-7);
  }
  spots.back() = -1;
  EXPECT_THAT(PriceInBatches(client, PutAt(1), spots, 1),
              FailsWith(kInvalidArgument, "counting from row 262144"));
}

TEST_F(ClientTest, SplitsAChainThatIsTooLongForOneCall) {
  auto request = ParseText<v1::PriceChainRequest>("market { rate: 0 assets { spot: 100 } }");
  auto row = ParseText<v1::PriceChainRequest::Row>(
      "contract { right: RIGHT_PUT expiry { years: 1 } exercise_count: 1 } volatility: 0.01");
  for (int strike = 200; strike <= 100'200; ++strike) {
    row.mutable_contract()->set_strike(strike);
    *request.add_rows() = row;
  }
  const v1::PriceChainResponse joined = Must(PriceChainInBatches(client, request));
  ASSERT_EQ(joined.rows_size(), 100'001);
  EXPECT_NEAR(joined.rows(0).price(), 100, 1e-6);
  EXPECT_NEAR(joined.rows(100'000).price(), 100'100, 1e-3);
}

TEST_F(ClientTest, WaitingOutlastsARestart) {
  const v1::Job job = Must(client.Submit(EndlessRequest("endless")));
  std::atomic<bool> watching = false;
  auto ended = std::async(std::launch::async, [&] {
    return client.Wait(job.id(), [&](const v1::Job&) { watching = true; });
  });
  EXPECT_TRUE(Eventually([&] { return watching.load(); }));
  server.Restart();
  Must(client.CancelJob(job.id()));
  EXPECT_THAT(ended.get(), FailsWith(kCancelled, "was cancelled"));
}

// Create does no I/O, so nothing is sent to these addresses.
TEST(ClientOptions, KeepsATokenOffTheNetworkInTheClear) {
  for (const char* address : {"pricing.invalid:1", "127.0.0.1.invalid:1", "192.0.2.1:1"}) {
    EXPECT_THAT(Client::Create({.address = address, .token = "secret"}),
                FailsWith(kInvalidArgument, "unencrypted"));
  }
  EXPECT_THAT(Client::Create({.token = "two\nlines"}), FailsWith(kInvalidArgument, "token"));
  EXPECT_THAT(Client::Create({.tls_client_key = "key"}), FailsWith(kInvalidArgument, "both"));
}

}  // namespace
}  // namespace kerneltd
