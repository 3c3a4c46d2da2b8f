#include <cmath>
#include <thread>

#include "core/support/normal.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::ElementsAreArray;
using Queries = v1::QueryService::Stub;

// Black and Scholes's price of PutRequest's put with one exercise time.
double EuropeanPut(double spot) {
  const double d1 = (std::log(spot / 100) + 0.05 + 0.02) / 0.2;
  return 100 * std::exp(-0.05) * NormalCdf(0.2 - d1) - spot * NormalCdf(-d1);
}

class QueryTest : public testing::Test {
 protected:
  QueryTest() { MustTrain(client_, PutRequest("put")); }

  TestServer server_{{.flags = {"--query_threads=1"}}};
  TestClient client_{server_.address()};
};

TEST_F(QueryTest, PricesAndDecides) {
  MustTrain(client_, PutRequest("european", 100, 1));
  EXPECT_THAT(Must(Price(client_, "model: 'european' spots: [80, 120]")).price(),
              ElementsAre(DoubleNear(EuropeanPut(80), 1e-6), DoubleNear(EuropeanPut(120), 1e-6)));

  const auto decided = Must(Price(client_, "model: 'put' spots: [60, 100] exercise_index: 5"));
  EXPECT_THAT(decided.exercise(), ElementsAre(true, false));
  EXPECT_EQ(decided.price(0), 40);
}

TEST_F(QueryTest, AnswersTheNewestOrThePinnedVersionAfterARestart) {
  const double first = Must(Price(client_, "model: 'put'")).price(0);
  MustTrain(client_, PutRequest("put", 110));
  server_.Restart();
  TestClient client(server_.address());
  EXPECT_EQ(Must(Price(client, "model: 'put' version: 1")).price(0), first);
  const auto newest = Must(Price(client, "model: 'put'"));
  EXPECT_EQ(newest.version(), 2);
  EXPECT_GT(newest.price(0), first + 1);
}

TEST_F(QueryTest, NamesWhatIsWrong) {
  EXPECT_THAT(Price(client_, "model: 'other'"), FailsWith(StatusCode::kNotFound, "other"));
  EXPECT_THAT(Price(client_, "model: 'put' version: 7"), FailsWith(StatusCode::kNotFound, "7"));
  EXPECT_THAT(Price(client_, "spots: 100"), FailsWith(StatusCode::kInvalidArgument, "model"));
  EXPECT_THAT(Price(client_, "model: 'put' spots: [100, nan]"),
              FailsWith(StatusCode::kInvalidArgument, "spots[1]"));
  EXPECT_EQ(Price(client_, "model: '" + std::string(100'000, '%') + "'").status().code(),
            StatusCode::kInvalidArgument);
}

TEST_F(QueryTest, AnswersMoreThanAMillionSpotsAsItAnswersOne) {
  auto request = ParseText<v1::PriceRequest>("model: 'put' greeks: [GREEK_DELTA, GREEK_GAMMA]");
  for (int row = 0; row <= 1'200'000; ++row) request.add_spots(50 + row / 12'000.0);
  const auto batch = Must(client_.Call(&Queries::Price, request));
  ASSERT_EQ(batch.gamma_size(), request.spots_size());
  EXPECT_NEAR(batch.price(600'000), Must(Price(client_, "model: 'put' spots: 100")).price(0), 1e-9);
}

TEST_F(QueryTest, StreamRepliesInOrderAndGoesOnAfterAnError) {
  auto large = ParseText<v1::PriceRequest>("model: 'put'");
  large.mutable_spots()->Resize(20'000, 95);
  const auto context = client_.Context();
  const auto stream = client_.queries().PriceStream(context.get());
  const std::jthread writer([&] {
    stream->Write(large);
    for (const char* text : {"model: 'absent'", "model: 'put' spots: -1", "model: 'put'"}) {
      stream->Write(ParseText<v1::PriceRequest>(text));
    }
    stream->WritesDone();
  });
  std::vector<std::pair<int, StatusCode>> replies;
  for (v1::PriceResponse reply; stream->Read(&reply);) {
    replies.emplace_back(reply.price_size(), static_cast<StatusCode>(reply.error().code()));
  }
  EXPECT_THAT(replies, ElementsAreArray({std::pair{20'000, StatusCode::kOk},
                                         {0, StatusCode::kNotFound},
                                         {0, StatusCode::kInvalidArgument},
                                         {1, StatusCode::kOk}}));
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(QueryTest, RegionsAgreeWithDecisions) {
  const auto response = Must(client_.Call(&Queries::GetExerciseRegions,
                                          ParseText<v1::ExerciseRegionsRequest>("model: 'put'")));
  ASSERT_EQ(response.regions_size(), 12);
  const double boundary = response.regions(5).spots(0).high();
  auto request = ParseText<v1::PriceRequest>("model: 'put' exercise_index: 5");
  request.add_spots(boundary - 0.01);
  request.add_spots(boundary + 0.01);
  EXPECT_THAT(Must(client_.Call(&Queries::Price, request)).exercise(), ElementsAre(true, false));
}

TEST_F(QueryTest, EvaluatesAMarkovModel) {
  MustTrain(client_, TwoActionRequest("choice"));
  const auto response = Must(client_.Call(
      &Queries::Evaluate, ParseText<v1::EvaluateRequest>("model: 'choice' states: 0.5")));
  EXPECT_THAT(response.value(), ElementsAre(DoubleNear(4, 0.01)));
  EXPECT_THAT(response.action(), ElementsAre(1));
  EXPECT_THAT(Price(client_, "model: 'choice'"),
              FailsWith(StatusCode::kInvalidArgument, "Evaluate"));
}

TEST_F(QueryTest, ChainAgreesWithTheStoredModel) {
  EXPECT_NEAR(Must(client_.Call(&Queries::PriceChain, PutChain(3, 12))).rows(0).price(),
              Must(Price(client_, "model: 'put'")).price(0), 1e-5);
}

TEST(RequestLimitTest, RefusesALargerRequestAndGoesOn) {
  TestServer server({.flags = {"--max_request_bytes=64KiB"}});
  TestClient client(server.address());
  v1::PriceRequest request;
  request.mutable_spots()->Resize(10'000, 100);
  EXPECT_THAT(client.Call(&Queries::Price, request),
              FailsWith(StatusCode::kResourceExhausted, "65536"));
  EXPECT_TRUE(Must(IsServing(client)));
}

}  // namespace
}  // namespace kerneltd
