#include <gmock/gmock.h>

#include "server/messages/options/option_messages.h"
#include "server/queries/option_queries.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

v1::Model GeometricPut() {
  return ParseText<v1::Model>(
      "option { contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 2"
      " basket: BASKET_GEOMETRIC } market { rate: 0.05 correlation: 0.3"
      " assets { spot: 100 volatility: 0.2 } assets { spot: 100 volatility: 0.3 } } }");
}

// The server cuts a batch into slices, of which the last may have only a few rows.
TEST(Price, EveryRowOfABasketsBatchIsAnsweredAlikeAndNeverOnANetworkThread) {
  const v1::Model description = GeometricPut();
  const OptionProblem problem = Must(ParseOptionProblem(description.option()));
  const auto model =
      Must(Model::Create(problem, Must(Train(Problem(problem), {.samples = 1 << 14})).model));
  auto request = ParseText<v1::PriceRequest>("at { years: 0.2 }");
  const auto prices = [&](int rows) {
    request.mutable_spots()->Resize(2 * rows, 97);
    v1::PriceResponse response;
    Must(AnswerPrice(description, *model, request, kSerialExecutor, absl::OkStatus, response));
    return response.price();
  };
  const auto many = prices(259);
  EXPECT_THAT(many, testing::Each(many[0]));
  EXPECT_EQ(prices(1)[0], many[0]);
  EXPECT_GT(CostOf(description, *model, request).seconds, 1e-4);
}

TEST(Price, ABandIsFittedBeforeTheSlicesAreSharedOut) {
  struct Sharing final : Executor {
    void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override {
      slices = count;
      Executor::ForEach(count, task);
    }
    mutable size_t slices = 0;
  };
  const v1::Model description = GeometricPut();
  const OptionProblem problem = Must(ParseOptionProblem(description.option()));
  const Solution solution = Must(Train(Problem(problem), {.method = Method::kLeastSquaresTd}));
  const auto model = Must(Model::Create(problem, solution.model));
  auto request = ParseText<v1::PriceRequest>("at { years: 0.2 } approximate: true");
  request.mutable_spots()->Resize(2 * 20'000, 97);
  const Sharing executor;
  size_t shared_polls = 0;
  const auto poll = [&] {
    if (executor.slices > 0) ++shared_polls;
    return absl::OkStatus();
  };
  v1::PriceResponse response;
  Must(AnswerPrice(description, *model, request, executor, poll, response));
  EXPECT_GT(executor.slices, 1);
  // A fit would poll many more times.
  EXPECT_EQ(shared_polls, executor.slices);
}

}  // namespace
}  // namespace kerneltd
