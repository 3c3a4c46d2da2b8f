#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/options/engines/american/values/value_at_time.h"
#include "core/options/option_training.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "tests/core/kernels/each_target.h"
#include "tests/support/options/american_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum AmericanFamily;

constexpr WantedGreeks kAllGreeks = {true, true, true, true, true};

template <typename Check>
void ForRandomContracts(std::initializer_list<AmericanFamily> families, int count, Check check) {
  for (const AmericanFamily family : families) {
    for (int seed = 0; seed < count; ++seed) {
      SCOPED_TRACE(testing::Message()
                   << "family " << static_cast<int>(family) << ", seed " << seed);
      check(RandomAmerican(family, seed));
    }
  }
}

TEST(AmericanProperties, IsWorthAtLeastABermudanInItsWindowAndItsIntrinsicValue) {
  ForRandomContracts(
      {kPlain, kDividends, kCurves, kNegative, kExtreme}, 30, [](OptionProblem problem) {
        const Quote american = Must(QuoteOnce(problem, {}));
        Contract& contract = problem.contract;
        const double from = *std::exchange(contract.american_from, std::nullopt);
        const double expiry = contract.expiry();
        contract.exercise_times.clear();
        for (int date = 0; date <= 40; ++date)
          contract.exercise_times.push_back(std::lerp(from, expiry, date / 40.0));
        EXPECT_GE(american.price, Must(QuoteOnce(problem, {})).price - american.error_estimate);
        EXPECT_GE(american.price, from == 0 ? american.intrinsic : 0);
      });
}

// The two share no code but the market.
TEST(AmericanProperties, AgreesWithExtrapolatedBermudansWithinTheirError) {
  ForRandomContracts(
      {kPlain, kDividends, kCurves, kNegative, kExtreme}, 12, [](const OptionProblem& problem) {
        const TrainedOption trained(problem);
        for (const double time : {0.0, 0.37 * problem.contract.expiry()}) {
          const auto bermudans = Must(BermudansValue(problem, {}, time));
          for (const double spot : {3.0, 50.0, 80.0, 100.0, 125.0, 300.0}) {
            const auto [jet, is_exercised] = bermudans->At(spot / 100);
            const double price = is_exercised ? problem.contract.Payoff(spot) : 100 * jet.value;
            EXPECT_NEAR(trained.At(spot, time).price, price, 100 * bermudans->error() + 1e-5)
                << spot;
          }
        }
      });
}

TEST(AmericanProperties, ALaterTimeIsTheSameOptionWithLessToRun) {
  const FlatOption whole = {
      .dividend_yield = 0.01, .times = {1}, .dividends = {{0.3, 1}, {0.8, 1.5}}};
  const TrainedOption trained(whole.American());
  for (const double time : {0.1, 0.3 - 1e-7, 0.3, 0.55, 0.8, 0.999}) {
    FlatOption rest = {.dividend_yield = 0.01, .times = {1 - time}};
    for (const auto [ex_time, amount] : whole.dividends) {
      if (ex_time > time) rest.dividends.push_back({ex_time - time, amount});
    }
    for (const double spot : {70, 90, 110}) {
      rest.spot = spot;
      const Quote quote = Must(QuoteOnce(rest.American(), kAllGreeks));
      EXPECT_NEAR(trained.At(spot, time).price, quote.price, 2e-5) << time;
      EXPECT_NEAR(trained.At(spot, time).gamma, quote.gamma, 1e-4) << time;
    }
  }
}

TEST(AmericanProperties, TheGreeksAreThePricesSlopes) {
  ForRandomContracts({kPlain, kDividends, kCurves}, 15, [](const OptionProblem& problem) {
    const Quote quote = Must(QuoteOnce(problem, kAllGreeks));
    // The price bends sharply where it meets the payoff.
    if (quote.price < quote.intrinsic + 0.02) return;
    const auto slope = [&](double step, auto move) {
      OptionProblem up = problem, down = problem;
      move(up.market, step);
      move(down.market, -step);
      return (Must(QuoteOnce(up, {}, 1e-6)).price - Must(QuoteOnce(down, {}, 1e-6)).price) /
             (2 * step);
    };
    EXPECT_NEAR(quote.delta,
                slope(0.01, [](Market& market, double by) { market.assets[0].spot += by; }), 1e-4);
    EXPECT_NEAR(quote.vega,
                slope(2e-4,
                      [](Market& market, double by) {
                        market.assets[0].variance = market.assets[0].variance.Shifted(by);
                      }),
                5e-3);
    EXPECT_NEAR(
        quote.rho,
        slope(1e-4, [](Market& market, double by) { market.rate = market.rate.Shifted(by); }),
        1e-2);
    const TrainedOption trained(problem);
    const double spot = problem.market.assets[0].spot;
    EXPECT_NEAR(quote.gamma,
                (trained.At(spot + 0.005).delta - trained.At(spot - 0.005).delta) / 0.01, 1e-5);
    const double wait = 1e-4 * problem.contract.expiry();
    EXPECT_NEAR(quote.theta, (trained.At(spot, wait).price - trained.At(spot).price) / wait,
                0.02 + 2e-3 * std::abs(quote.theta));
  });
}

TEST(AmericanProperties, ARowIsTheSameAloneAndInABatch) {
  std::vector<double> spots;
  for (int row = 0; row < 1500; ++row) spots.push_back(40 + row / 10.0);
  ForRandomContracts(
      {kPlain, kDividends, kNegative, kNearlyCertain}, 8, [&](const OptionProblem& problem) {
        const TrainedOption trained(problem);
        const std::vector<Quote> batch = trained.At(spots);
        for (size_t row = 0; row < spots.size(); row += 7) {
          const Quote alone = trained.At(spots[row]);
          ASSERT_NEAR(batch[row].price, alone.price, 5e-8) << spots[row];
          ASSERT_NEAR(batch[row].gamma, alone.gamma, 1e-7 + 4e-4 * std::abs(alone.gamma))
              << spots[row];
          ASSERT_EQ(batch[row].exercise, alone.exercise);
        }
      });
}

TEST(AmericanProperties, GammaHasItsLimitOnTheEdge) {
  const TrainedOption put(FlatOption{.times = {1}}.American());
  const double edge = Must(put.pricer().ExerciseRegions()).front().spots.at(0).high;
  const double limit = 2 * 0.05 * 100 / (0.2 * 0.2 * edge * edge);
  for (const double distance : {1e-9, 1e-6, 1e-4, 1e-3}) {
    EXPECT_NEAR(put.At(edge * (1 + distance)).gamma, limit, limit * (1e-4 + 6 * distance));
  }
}

TEST(AmericanProperties, ImpliedVolatilityInvertsThePrice) {
  ForRandomContracts({kPlain, kDividends, kNegative}, 40, [](const OptionProblem& problem) {
    const Quote quote = Must(QuoteOnce(problem, {.vega = true}));
    if (quote.vega < 0.5) return;
    EXPECT_NEAR(Must(ImpliedVolatility(problem, quote.price)),
                std::sqrt(problem.market.assets[0].variance.Forward(0)),
                quote.error_estimate / quote.vega);
  });
  EXPECT_THAT(ImpliedVolatility(FlatOption{.spot = 60}.American(), 40),
              FailsWith(absl::StatusCode::kOutOfRange, "the intrinsic value"));
}

TEST(AmericanProperties, TheRegionsAreWhereItIsExercised) {
  ForRandomContracts({kDividends, kNegative, kNearlyCertain}, 5, [](const OptionProblem& problem) {
    const TrainedOption trained(problem);
    const std::vector<RegionAtTime> regions = Must(trained.pricer().ExerciseRegions());
    EXPECT_TRUE(std::ranges::is_sorted(regions, {}, &RegionAtTime::time));
    EXPECT_EQ(regions.front().time, problem.contract.american_from);
    EXPECT_EQ(regions.back().time, problem.contract.expiry());
    for (size_t index = 0; index + 1 < regions.size(); index += 9) {
      const auto& [time, spots] = regions[index];
      if (regions[index + 1].time < time + 1e-7) continue;
      for (const double spot : {20.0, 60.0, 90.0, 99.0, 101.0, 115.0, 160.0, 350.0}) {
        EXPECT_EQ(trained.At(spot, time).exercise,
                  std::ranges::any_of(spots, [&](Interval span) { return span.Contains(spot); }));
      }
    }
  });
}

class AmericanOnEachTarget : public EachTargetTest {};

TEST_P(AmericanOnEachTarget, GivesTheSamePrice) {
  const FlatOption put = {.dividend_yield = 0.05, .volatility = 0.25, .times = {1}};
  EXPECT_NEAR(Must(QuoteOnce(put.American(), {})).price, 9.5694452986, 1e-6);
  const FlatOption call = {.right = Right::kCall, .times = {1}, .dividends = {{0.5, 4}}};
  FlatOption bermudan = call;
  bermudan.times = {0.5 - 1e-8, 1};
  EXPECT_NEAR(Must(QuoteOnce(call.American(), {})).price,
              Must(QuoteOnce(bermudan.Problem(), {})).price, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(Targets, AmericanOnEachTarget,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace kerneltd
