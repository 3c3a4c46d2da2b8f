#include "server/queries/option_queries.h"

#include <gmock/gmock.h>

#include "server/messages/chains/option_chain.h"
#include "server/messages/options/option_messages.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

absl::StatusOr<v1::PriceResponse> PriceDatedPut(const std::string& request) {
  const auto description = ParseText<v1::Model>(
      "option { contract { right: RIGHT_PUT strike: 100 expiry { date: '2028-01-04' }"
      " exercise_times { date: '2027-03-18' } }"
      " market { valuation_date: '2027-01-04' rate: 0.05 assets { spot: 90 volatility: 0.2 } } }");
  const OptionProblem problem = Must(ParseOptionProblem(description.option()));
  const auto model = Must(Model::Create(problem, Must(Train(Problem(problem), {})).model));
  v1::PriceResponse response;
  const absl::Status status = AnswerPrice(description, *model, ParseText<v1::PriceRequest>(request),
                                          kSerialExecutor, absl::OkStatus, response);
  if (!status.ok()) return status;
  return response;
}

TEST(Price, AnswersAtADateWithOnlyTheGreeksAskedFor) {
  const v1::PriceResponse response =
      Must(PriceDatedPut("spots: [70, 100] at { date: '2027-03-18' } greeks: GREEK_RHO"));
  const Quote expected = TrainedOption({.times = {0.2, 1}}).At(100, 0.2);
  EXPECT_DOUBLE_EQ(response.years(), 0.2);
  EXPECT_TRUE(response.exercisable());
  EXPECT_THAT(response.exercise(), testing::ElementsAre(true, false));
  EXPECT_THAT(response.price(), testing::ElementsAre(30, testing::DoubleEq(expected.price)));
  EXPECT_THAT(response.rho(), testing::ElementsAre(0, testing::DoubleNear(expected.rho, 1e-6)));
  EXPECT_TRUE(response.delta().empty());
}

TEST(Price, RefusesBadQueries) {
  EXPECT_THAT(PriceDatedPut(""), FailsWith(StatusCode::kInvalidArgument, "give the date"));
  EXPECT_THAT(PriceDatedPut("exercise_index: 2"),
              FailsWith(StatusCode::kOutOfRange, "exercise_index is 2"));
  EXPECT_THAT(PriceDatedPut("at { date: '2027-01-03' }"),
              FailsWith(StatusCode::kOutOfRange, "valuation date"));
  EXPECT_THAT(PriceDatedPut("at { date: '2027-02-01T00:00:00Z' }"),
              FailsWith(StatusCode::kInvalidArgument, "do not mix"));
  EXPECT_THAT(PriceDatedPut("spots: [1, inf] exercise_index: 0"),
              FailsWith(StatusCode::kInvalidArgument, "spots[1] (row 1) is inf"));
  EXPECT_THAT(PriceDatedPut("greeks: 0 exercise_index: 0"),
              FailsWith(StatusCode::kInvalidArgument, "greeks is 0"));
}

TEST(Price, AnInterruptionStopsTheSweepBehindVegaWhichIsQuickOnceSolved) {
  const OptionProblem problem = Must(ParseOptionProblem(PutRequest("put", 100, 500).option()));
  const auto model = Must(Model::Create(problem, Must(Train(Problem(problem), {})).model));
  const auto request = ParseText<v1::PriceRequest>("greeks: GREEK_VEGA");
  const auto price = [&](absl::Status interruption) {
    v1::PriceResponse response;
    return AnswerPrice(
        {}, *model, request, kSerialExecutor, [&] { return interruption; }, response);
  };
  EXPECT_THAT(price(absl::DeadlineExceededError("late")),
              FailsWith(StatusCode::kDeadlineExceeded, "late"));
  EXPECT_GT(CostOf({}, *model, request).seconds, 1e-4);
  EXPECT_TRUE(price(absl::OkStatus()).ok());
  EXPECT_LT(CostOf({}, *model, request).seconds, 1e-5);
}

TEST(Price, TheCostHasTheSizeOfTheReply) {
  const OptionProblem problem = Must(ParseOptionProblem(PutRequest("put").option()));
  const auto model = Must(Model::Create(problem, Must(Train(Problem(problem), {})).model));
  for (const std::string greeks :
       {"", "greeks: [GREEK_DELTA, GREEK_GAMMA, GREEK_THETA, GREEK_VEGA, GREEK_RHO]"}) {
    auto request = ParseText<v1::PriceRequest>(greeks);
    request.mutable_spots()->Resize(1000, 100);
    v1::PriceResponse response;
    Must(AnswerPrice({}, *model, request, kSerialExecutor, absl::OkStatus, response));
    EXPECT_NEAR(CostOf({}, *model, request).reply_bytes, response.ByteSizeLong(), 100);
  }
}

TEST(ExerciseRegions, StopWhenInterrupted) {
  const OptionProblem problem = Must(ParseOptionProblem(PutRequest("put").option()));
  const auto model = Must(Model::Create(problem, Must(Train(Problem(problem), {})).model));
  v1::ExerciseRegionsResponse response;
  const auto late = [] { return absl::DeadlineExceededError("late"); };
  EXPECT_THAT(AnswerExerciseRegions({}, *model, {}, kSerialExecutor, late, response),
              FailsWith(StatusCode::kDeadlineExceeded, "late"));
}

v1::PriceChainRequest ChainOf(const std::vector<std::string>& quotes) {
  auto request = ParseText<v1::PriceChainRequest>("market { rate: 0.05 assets { spot: 100 } }");
  for (const std::string& quote : quotes) {
    *request.add_rows() = ParseText<v1::PriceChainRequest::Row>(
        "contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 12 }" + quote);
  }
  return request;
}

TEST(PriceChain, ABadRowLeavesTheOthers) {
  const Quote expected = TrainedOption(FlatOption{}).At(100);
  v1::PriceChainRequest request =
      ChainOf({"volatility: 20", "volatility: 0.2", "", "market_price: 200", ""});
  request.mutable_rows(4)->set_market_price(expected.price);
  request.add_greeks(v1::GREEK_VEGA);
  v1::PriceChainResponse response;
  Must(AnswerPriceChain(request, kSerialExecutor, absl::OkStatus, response));
  EXPECT_THAT(response.rows(0).error().message(), HasSubstr("volatility is 20"));
  EXPECT_FALSE(response.rows(0).has_price());
  EXPECT_DOUBLE_EQ(response.rows(1).price(), expected.price);
  EXPECT_THAT(response.rows(2).error().message(), HasSubstr("volatility is missing"));
  EXPECT_EQ(response.rows(3).error().code(), static_cast<int>(StatusCode::kOutOfRange));
  EXPECT_NEAR(response.rows(4).implied_volatility(), 0.2, 1e-8);
  EXPECT_NEAR(response.rows(4).vega(), expected.vega, 1e-4);
}

TEST(PriceChain, ABadMarketFailsOnlyItsRows) {
  v1::PriceChainRequest request = ChainOf({"market: 'a'", "market: 'bad'", "market: 'absent'", ""});
  request.clear_market();
  auto& markets = *request.mutable_markets();
  markets["a"] = ParseText<v1::Market>("rate: 0.05 assets { spot: 100 volatility: 0.2 }");
  markets["bad"] = ParseText<v1::Market>("rate: 5 assets { spot: 100 volatility: 0.2 }");
  v1::PriceChainResponse response;
  Must(AnswerPriceChain(request, kSerialExecutor, absl::OkStatus, response));
  EXPECT_NEAR(response.rows(0).price(), TrainedOption(FlatOption{}).At(100).price, 1e-9);
  EXPECT_THAT(response.rows(1).error().message(), HasSubstr("\"bad\"], market.rate is 5"));
  EXPECT_THAT(response.rows(2).error().message(), HasSubstr("market is \"absent\""));
  EXPECT_THAT(response.rows(3).error().message(), HasSubstr("market is missing"));
}

TEST(PriceChain, StopsWhenInterrupted) {
  int polls = 0;
  const auto deadline = [&] {
    return ++polls < 5 ? absl::OkStatus() : absl::DeadlineExceededError("late");
  };
  v1::PriceChainResponse response;
  EXPECT_THAT(AnswerPriceChain(ChainOf(std::vector<std::string>(100, "volatility: 0.2")),
                               kSerialExecutor, deadline, response),
              FailsWith(StatusCode::kDeadlineExceeded, "late"));
  EXPECT_FALSE(response.rows(10).has_price());
}

TEST(PriceChain, RefusesTooManyRows) {
  v1::PriceChainRequest request = ChainOf({});
  for (int row = 0; row <= 100'000; ++row) request.add_rows();
  v1::PriceChainResponse response;
  EXPECT_THAT(AnswerPriceChain(request, kSerialExecutor, absl::OkStatus, response),
              FailsWith(StatusCode::kInvalidArgument, "the limit is 100000"));
}

}  // namespace
}  // namespace kerneltd
