// Work that would take minutes: what runs beside it, and how it is stopped.

#include <chrono>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "proto/text/json_printer.h"
#include "tests/end_to_end/serving/serving_testing.h"
#include "tests/support/server/background_calls.h"
#include "tests/support/server/loopback_connection.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::IsEmpty;
using Queries = v1::QueryService::Stub;

v1::TrainRequest BasketRequest(int assets, int exercise_count) {
  v1::TrainRequest request = PutRequest("basket", 100, exercise_count);
  request.mutable_option()->mutable_contract()->set_basket(v1::BASKET_ARITHMETIC);
  v1::Market& market = *request.mutable_option()->mutable_market();
  market.set_correlation(0.3);
  while (market.assets_size() < assets) {
    *market.add_assets() = ParseText<v1::Asset>("spot: 100 volatility: 0.3");
  }
  return request;
}

class LongWorkTest : public testing::Test {
 protected:
  bool ComesToSchedule(int queries) const {
    return Eventually([&] { return Metric(server_, "ktd_queries_scheduled") == queries; },
                      std::chrono::seconds(20));
  }
  void ExpectShortCallsToBeAnswered() {
    MustTrain(client_, PutRequest("put"));
    EXPECT_EQ(Must(client_.Call(&Queries::PriceChain, PutChain(50, 12))).rows_size(), 50);
    EXPECT_EQ(
        Fetch("http://" + server_.http_address() + "/v1/ladder?model=put&from=1&to=9999&step=1")
            .status,
        200);
  }

  const v1::PriceChainRequest minutes_of_work_ = PutChain(2000, 10'000);
  TestServer server_{{.flags = {kHttpFlag, "--query_threads=1"}}};
  TestClient client_{server_.address()};
};

TEST_F(LongWorkTest, ShortCallsPassMoreLongChainsThanThereAreThreads) {
  std::optional<BackgroundCalls> chains(std::in_place, server_.address(), 80, &Queries::PriceChain,
                                        minutes_of_work_);
  ASSERT_TRUE(ComesToSchedule(80));
  ExpectShortCallsToBeAnswered();
  EXPECT_THAT(chains->outcomes(), IsEmpty());
  chains.reset();
  EXPECT_TRUE(ComesToSchedule(0));
}

TEST_F(LongWorkTest, ShortCallsPassBatchesOfBasketVegas) {
  v1::TrainRequest basket = BasketRequest(5, 12);
  basket.mutable_solver()->set_tolerance(0.1);
  MustTrain(client_, basket);
  auto vegas = ParseText<v1::PriceRequest>("model: 'basket' greeks: GREEK_VEGA");
  vegas.mutable_spots()->Resize(5 * 50'000, 100);
  const BackgroundCalls batches(server_.address(), 6, &Queries::Price, vegas);
  ASSERT_TRUE(ComesToSchedule(6));
  ExpectShortCallsToBeAnswered();
  vegas.mutable_spots()->Truncate(5);
  EXPECT_EQ(Must(client_.Call(&Queries::Price, vegas)).vega_size(), 5);
  EXPECT_THAT(batches.outcomes(), IsEmpty());
}

TEST_F(LongWorkTest, AQueryStopsAtItsDeadline) {
  const auto context = client_.Context();
  context->set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  v1::PriceChainResponse ignored;
  EXPECT_EQ(client_.queries().PriceChain(context.get(), minutes_of_work_, &ignored).error_code(),
            grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(ComesToSchedule(0));
}

TEST_F(LongWorkTest, AQueryStopsWhenItsHttpSocketCloses) {
  std::optional<LoopbackConnection> connection(server_.http_address());
  // The second request is unread input, which must not hide the end behind it.
  connection->Send(HttpPost("/v1/json/chain", ToJson(minutes_of_work_)));
  ASSERT_TRUE(ComesToSchedule(1));
  connection->Send(HttpGet("/healthz"));
  connection.reset();
  EXPECT_TRUE(ComesToSchedule(0));
  EXPECT_EQ(server_.Terminate(), 0) << server_.log();
}

TEST_F(LongWorkTest, StoppingTheServerEndsQueriesOnBothPorts) {
  const BackgroundCalls chains(server_.address(), 2, &Queries::PriceChain, minutes_of_work_);
  const LoopbackConnection connection(server_.http_address());
  connection.Send(HttpPost("/v1/json/chain", ToJson(minutes_of_work_)));
  ASSERT_TRUE(ComesToSchedule(3));
  EXPECT_EQ(server_.Terminate(), 0) << server_.log();
  EXPECT_THAT(connection.Receive(), testing::StartsWith("HTTP/1.1 503"));
}

// Each date leaves a kink in the value of this put, which so little volatility does not smooth.
v1::TrainRequest KinkedPut(int exercise_count) {
  v1::TrainRequest request = PutRequest("kinked", 100, exercise_count);
  v1::Asset& asset = *request.mutable_option()->mutable_market()->mutable_assets(0);
  asset.set_dividend_yield(0.1);
  asset.set_volatility(1e-6);
  return request;
}

TEST_F(LongWorkTest, NearZeroVolatilityIsAnsweredAndItsMemoryIsKnownBeforehand) {
  MustTrain(client_, KinkedPut(252));
  const auto held = Must(Price(client_, "model: 'kinked' spots: 80 greeks: GREEK_VEGA"));
  EXPECT_NEAR(held.price(0), 100 * std::exp(-0.05) - 80 * std::exp(-0.1), 1e-6);
  EXPECT_NEAR(held.vega(0), 0, 1e-4);
  const auto regions = Must(client_.Call(&Queries::GetExerciseRegions,
                                         ParseText<v1::ExerciseRegionsRequest>("model: 'kinked'")));
  // Where the interest on the strike equals the yield on the spot.
  EXPECT_NEAR(regions.regions(0).spots(0).high(), 50, 0.01);

  const TestServer small({.flags = {"--memory_budget_bytes=4MiB"}});
  TestClient client(small.address());
  MustTrain(client, PutRequest("ordinary", 100, 252));
  EXPECT_THAT(client.TrainAndWait(KinkedPut(252)),
              FailsWith(StatusCode::kResourceExhausted, "the job needs about"));
}

class TimeLimitTest : public LongWorkTest {
 protected:
  void ExpectToEndInTime(v1::TrainRequest request) {
    request.mutable_solver()->set_time_limit_seconds(1);
    const v1::Job job = Must(client_.TrainAndWait(request));
    // The promise is two seconds, but the machine may be busy.
    EXPECT_LT(job.progress().seconds(), 10);
    if (job.state() == v1::JOB_STATE_SUCCEEDED) return;
    EXPECT_EQ(job.error().code(), static_cast<int>(StatusCode::kDeadlineExceeded));
    EXPECT_THAT(job.error().message(), testing::HasSubstr("solver.time_limit_seconds is 1"));
  }
};

TEST_F(TimeLimitTest, HoldsForABasketWithTenThousandDates) {
  ExpectToEndInTime(BasketRequest(5, 10'000));
}

TEST_F(TimeLimitTest, HoldsForAThousandActions) {
  auto request = ParseText<v1::TrainRequest>(R"(
      model: "many"
      markov {
        state { name: "x" next: "0.8 * x + 0.1 * action + 0.3 * z" min: -3 max: 3 }
        state { name: "y" next: "0.7 * y + 0.2 * x + 0.3 * w" min: -3 max: 3 }
        noise { name: "z" normal {} }
        noise { name: "w" normal {} }
        reward: "-x * x - y * y - action * action"
        discount: 0.95
      })");
  for (int index = 0; index < 1024; ++index) {
    auto& action = *request.mutable_markov()->add_actions();
    action.set_name(absl::StrCat("a", index));
    action.set_value(index / 512.0 - 1);
  }
  ExpectToEndInTime(request);
}

}  // namespace
}  // namespace kerneltd
