#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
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

// Every row is another option, so that none shares its work.
v1::PriceChainRequest Chain(int rows, int exercise_count) {
  v1::PriceChainRequest chain;
  const v1::OptionProblem put = PutRequest("", 100, exercise_count).option();
  *chain.mutable_market() = put.market();
  for (int index = 0; index < rows; ++index) {
    v1::PriceChainRequest::Row& row = *chain.add_rows();
    *row.mutable_contract() = put.contract();
    row.mutable_contract()->mutable_expiry()->set_years(1 + 1e-4 * index);
  }
  return chain;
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
  EXPECT_NEAR(Must(client_.Call(&Queries::PriceChain, Chain(3, 12))).rows(0).price(),
              Must(Price(client_, "model: 'put'")).price(0), 1e-5);
}

TEST_F(QueryTest, LongChainsBlockNothingAndStopAtTheirDeadline) {
  const v1::PriceChainRequest minutes_of_work = Chain(20'000, 1000);
  std::vector<std::future<grpc::StatusCode>> chains;
  for (int chain = 0; chain < 6; ++chain) {
    chains.push_back(std::async(std::launch::async, [&] {
      grpc::ClientContext context;
      context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
      v1::PriceChainResponse ignored;
      return client_.queries().PriceChain(&context, minutes_of_work, &ignored).error_code();
    }));
  }
  while (chains.back().wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    Must(Price(client_, "model: 'put'"));
  }
  for (auto& chain : chains) EXPECT_EQ(chain.get(), grpc::DEADLINE_EXCEEDED);
  // A server that was still at work would run out of time to stop.
  EXPECT_EQ(server_.Terminate(), 0) << server_.log();
}

TEST(RequestLimitTest, RefusesLargeQueriesPastTheBytesThatMayWait) {
  TestServer server({.flags = {"--query_threads=1", "--max_request_bytes=1MiB"}});
  TestClient client(server.address());
  // Five of these run, and three or four more fit in the two MiB that may wait.
  const v1::PriceChainRequest minutes_of_work = Chain(20'000, 1000);
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts;
  std::atomic<int> refused = 0;
  std::vector<std::jthread> chains;
  for (int chain = 0; chain < 12; ++chain) {
    chains.emplace_back([&, context = contexts.emplace_back(client.Context()).get()] {
      v1::PriceChainResponse ignored;
      const grpc::Status status = client.queries().PriceChain(context, minutes_of_work, &ignored);
      if (status.error_message().find("too many queries") != std::string::npos) ++refused;
    });
  }
  EXPECT_TRUE(Eventually([&] { return refused > 0; }));
  EXPECT_EQ(Price(client, "model: 'small'").status().code(), StatusCode::kNotFound);
  for (const auto& context : contexts) context->TryCancel();
  chains.clear();
  EXPECT_TRUE(Eventually([&] { return client.Call(&Queries::PriceChain, Chain(1000, 1)).ok(); }));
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
