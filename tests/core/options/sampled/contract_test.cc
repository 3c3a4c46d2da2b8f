// What sampled training and its pricer promise, besides accuracy.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>
#include <vector>

#include "core/options/engines/sampled/sampled_option.h"
#include "core/options/option_training.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;

const SolverOptions kQuick = {.samples = 1 << 14};

const SampledOption& SmallMaxCall() {
  static const auto* const option = new SampledOption(MaxCall(3), kQuick);
  return *option;
}

absl::Status PriceAt(const SampledOption& option, const std::vector<double>& spots, double time) {
  std::vector<double> values(spots.size() / option.problem().market.assets.size());
  bool exercise[2];
  return option.pricer().Price(Must(Locate(option.problem().contract, time)), spots,
                               {.price = values,
                                .continuation = values,
                                .intrinsic = values,
                                .exercise = {exercise, values.size()}});
}

// Deals the tasks out to three threads, last first.
class ThreeThreads : public Executor {
 public:
  void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override {
    const auto share = [&](size_t first) {
      for (size_t index = first; index < count; index += 3) task(count - 1 - index);
    };
    const std::jthread second(share, 1);
    const std::jthread third(share, 2);
    share(0);
  }
};

TEST(SampledContractTest, TodaysPriceIsTheSummarysAndTheModelIsSmoothThere) {
  const SampledOption& option = SmallMaxCall();
  const BasketQuote quote = option.WithGreeks({100, 100, 100});
  EXPECT_NEAR(quote.price, *option.summary().price, 1e-8);
  EXPECT_TRUE(option.summary().price_interval->Contains(quote.price));
  for (const double move : {-1e-2, -1e-4, 1e-4, 1e-2}) {
    EXPECT_NEAR(option.At({100 + move, 100, 100}).price, quote.price + move * quote.delta[0],
                1e-3 * std::abs(move));
  }
}

TEST(SampledContractTest, ThePriceDoesNotJumpAnInstantFromToday) {
  const SampledOption& option = SmallMaxCall();
  EXPECT_NEAR(option.At({100, 100, 100}, 1e-7).price, *option.summary().price, 1e-5);
}

TEST(SampledContractTest, APutsDeltasAreNeverPositive) {
  OptionProblem problem = BasketPut(Basket::kMinimum, 12);
  for (size_t i = 0; i < 12; ++i) {
    problem.market.assets[i].variance = ForwardCurve::FlatVolatility(0.15 + 0.03 * i);
  }
  const SampledOption put(problem, kQuick);
  for (size_t worst = 0; worst < 12; ++worst) {
    std::vector<double> spots(12, 115);
    spots[worst] = 85;
    const BasketQuote quote = put.WithGreeks(spots);
    EXPECT_THAT(quote.delta, testing::Each(testing::Le(0)));
    EXPECT_LT(quote.delta[worst], -0.03);
  }
}

TEST(SampledContractTest, GivesTheSameModelOnAnyNumberOfThreads) {
  const ThreeThreads threads;
  const SampledOption parallel(MaxCall(3), kQuick, {.executor = &threads});
  EXPECT_EQ(parallel.summary().price_interval, SmallMaxCall().summary().price_interval);
  EXPECT_EQ(parallel.summary().error_estimate, SmallMaxCall().summary().error_estimate);
  EXPECT_EQ(parallel.model().continuation[0].weights,
            SmallMaxCall().model().continuation[0].weights);
}

TEST(SampledContractTest, TheSummarysOptionsTrainTheSameModelAgain) {
  const SampledOption first(BasketPut(Basket::kArithmetic, 2), {.seed = 7});
  const SampledOption second(first.problem(), first.summary().options);
  EXPECT_EQ(second.summary().price, first.summary().price);
}

TEST(SampledContractTest, ExercisesAtThePayoffWithItsDelta) {
  const BasketQuote quote = SmallMaxCall().WithGreeks({80, 165, 80}, 2);
  EXPECT_TRUE(quote.exercise);
  EXPECT_EQ(quote.price, 65);
  EXPECT_LT(quote.continuation, 65);
  EXPECT_THAT(quote.delta, testing::ElementsAre(0, 1, 0));
  EXPECT_THAT(quote.gamma, testing::Each(0));
  EXPECT_FALSE(SmallMaxCall().At({80, 165, 80}, 2.1).exercise);
  EXPECT_EQ(SmallMaxCall().WithGreeks({1, 2, 3}, 3).price, 0);
  EXPECT_EQ(SmallMaxCall().At({1, 2, 5000}, 3).price, 4900);
}

TEST(SampledContractTest, AnswersUpToTheEdgeOfARegionThatWidens) {
  const SampledOption& option = SmallMaxCall();
  EXPECT_TRUE(PriceAt(option, {80, 120, 100}, 0).ok());
  EXPECT_THAT(PriceAt(option, {100, 100, 100, 100, 121, 100}, 0),
              FailsWith(kOutOfRange, "row 1, asset 1 is at 121, outside the trained region"));
  EXPECT_THAT(PriceAt(option, {100, 100, 79}, 0), FailsWith(kOutOfRange, "[80, 120]"));
  EXPECT_TRUE(PriceAt(option, {70, 130, 100}, 0.1).ok());
  EXPECT_THAT(PriceAt(option, {100, 100, 1000}, 1), FailsWith(kOutOfRange, "region"));
}

TEST(SampledContractTest, SaysWhatItCannotGive) {
  EXPECT_THAT(SmallMaxCall().pricer().ExerciseRegions(),
              FailsWith(kFailedPrecondition, "one asset"));
}

TEST(SampledContractTest, RefusesWhatItCannotTrain) {
  OptionProblem problem = MaxCall(50);
  EXPECT_THAT(PlanSampledTraining(problem, {.method = Method::kKbrl}),
              FailsWith(kInvalidArgument, "METHOD_KBRL"));
  EXPECT_THAT(PlanSampledTraining(problem, {.bandwidth = PowerLaw{}}),
              FailsWith(kInvalidArgument, "bandwidth"));
  problem.contract.exercise_times = EqualTimes(5, 1001);
  EXPECT_THAT(PlanSampledTraining(problem, {}), FailsWith(kInvalidArgument, "is 1000"));
}

TEST(SampledContractTest, RefusesAModelOfAnotherOption) {
  const OptionProblem& problem = SmallMaxCall().problem();
  KernelModel model = SmallMaxCall().model();
  EXPECT_THAT(OpenPricer(MaxCall(4), model), FailsWith(kInvalidArgument, "region"));
  EXPECT_THAT(OpenPricer(BasketPut(Basket::kMaximum, 3), model),
              FailsWith(kInvalidArgument, "each date"));
  model.continuation[2].weights.pop_back();
  EXPECT_THAT(OpenPricer(problem, model), FailsWith(kInvalidArgument, ""));
}

// An imported file may hold any finite numbers, and a fit between dates then meets NaN.
TEST(SampledContractTest, OverflowingWeightsGiveNoFiniteAnswerAndNoFit) {
  const OptionProblem& problem = SmallMaxCall().problem();
  KernelModel model = SmallMaxCall().model();
  for (KernelExpansion& step : model.continuation) std::ranges::fill(step.weights, 1e308);
  const auto pricer = Must(OpenPricer(problem, model));
  const SchedulePosition when = Must(Locate(problem.contract, 0.5));
  BasketQuote quote;
  PriceColumns columns = {
      {&quote.price, 1}, {&quote.continuation, 1}, {&quote.intrinsic, 1}, {&quote.exercise, 1}};
  for (const Effort effort : {Effort::kFull, Effort::kApproximate}) {
    columns.effort = effort;
    Must(pricer->Price(when, SpotsOf(problem), columns));
    EXPECT_FALSE(std::isfinite(quote.continuation));
  }
}

TEST(SampledContractTest, ObeysACancellationInEveryPhase) {
  int reports = 0;
  int cancel_at = -1;
  double fraction = 0;
  const TrainingContext context = {[&](const Progress& progress) {
    EXPECT_GE(progress.fraction_done, std::exchange(fraction, progress.fraction_done));
    return ++reports == cancel_at ? Directive::kCancel : Directive::kContinue;
  }};
  Must(TrainBySampling(MaxCall(2), kQuick, context));
  for (const int stop : {1, reports / 8, reports / 2, reports - 1}) {
    cancel_at = stop;
    reports = 0;
    fraction = 0;
    EXPECT_THAT(TrainBySampling(MaxCall(2), kQuick, context), FailsWith(kCancelled, ""));
    EXPECT_EQ(reports, stop);
  }
}

TEST(SampledContractTest, GivesAWholeModelWithItsIntervalAtAnyTimeLimit) {
  for (const uint64_t limit : {0, 1'000'000, 3'000'000}) {
    uint64_t samples = 0;
    const TrainingContext context = {[&](const Progress& progress) {
      samples = progress.samples;
      return samples >= limit ? Directive::kFinish : Directive::kContinue;
    }};
    const SampledOption option(MaxCall(2), {.tolerance = 1e-9}, context);
    EXPECT_EQ(option.summary().termination, Termination::kTimeLimit);
    EXPECT_NEAR(option.At({100, 100}).price, 13.902, option.summary().price_interval->width());
    EXPECT_LT(samples, limit + 1'000'000);
  }
}

}  // namespace
}  // namespace kerneltd
