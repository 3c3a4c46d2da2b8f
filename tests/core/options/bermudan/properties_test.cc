#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr Variety kNoDividends = {.calls = true, .negative_rates = true};
constexpr Variety kEverything = {.calls = true, .negative_rates = true, .dividends = true};
constexpr double kAccuracy = 1e-8;

void ForRandomOptions(Variety variety, const std::function<void(const FlatOption&)>& check) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    check(RandomOption(random, variety));
  }
}

double PriceOf(const FlatOption& option) { return *TrainedOption(option).solution().summary.price; }

FlatOption EuropeanOf(FlatOption option) {
  option.times = {option.times.back()};
  return option;
}

TEST(Properties, NeverBelowTheEuropean) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    EXPECT_GE(PriceOf(option), PriceOf(EuropeanOf(option)) - kAccuracy * option.strike);
  });
}

TEST(Properties, AnotherExerciseTimeNeverLowersThePrice) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    FlatOption richer = option;
    richer.times.push_back(option.times.back() / std::sqrt(2));
    std::ranges::sort(richer.times);
    EXPECT_GE(PriceOf(richer), PriceOf(option) - kAccuracy * option.strike);
  });
}

TEST(Properties, ConvexInTheSpotWithNoCashDividends) {
  ForRandomOptions(kNoDividends, [](const FlatOption& option) {
    std::vector<double> spots;
    for (int step = 1; step <= 40; ++step) spots.push_back(option.strike * step / 16);
    const std::vector<Quote> quotes = TrainedOption(option).At(spots, option.times.back() / 3);
    for (size_t row = 1; row + 1 < quotes.size(); ++row) {
      ASSERT_GE(quotes[row - 1].price + quotes[row + 1].price,
                2 * quotes[row].price - kAccuracy * option.strike);
      ASSERT_GE(quotes[row].gamma, 0);
    }
  });
}

TEST(Properties, ScalesWithTheStrike) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    FlatOption scaled = option;
    scaled.strike *= 37;
    scaled.spot *= 37;
    for (Dividend& dividend : scaled.dividends) dividend.amount *= 37;
    EXPECT_NEAR(PriceOf(scaled), 37 * PriceOf(option), 1e-9 * scaled.strike);
  });
}

TEST(Properties, EuropeanPutCallParity) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    FlatOption put = EuropeanOf(option);
    put.right = Right::kPut;
    // Parity needs the spot to stay above the dividends.
    put.volatility = std::min(put.volatility, 0.1 / std::sqrt(put.times[0]));
    put.dividend_yield = std::min(put.dividend_yield, put.rate);
    FlatOption call = put;
    call.right = Right::kCall;
    const double expiry = put.times[0];
    double forward = put.spot * std::exp((put.rate - put.dividend_yield) * expiry);
    for (const auto [time, amount] : put.dividends) {
      forward -= amount * std::exp((put.rate - put.dividend_yield) * (expiry - time));
    }
    EXPECT_NEAR(PriceOf(call) - PriceOf(put), std::exp(-put.rate * expiry) * (forward - put.strike),
                kAccuracy * put.strike);
  });
}

// A fourth-order difference.
double Slope(const std::function<double(double)>& value, double step) {
  return (8 * (value(step) - value(-step)) - value(2 * step) + value(-2 * step)) / (12 * step);
}

TEST(Properties, EachGreekAgreesWithABump) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    // A quarter of a day in, so that no bump crosses an event.
    const double time = 0.25 / 365;
    const double spot = option.spot;
    const TrainedOption trained(option);
    const Quote quote = trained.At(spot, time);
    const auto bumped = [&](double FlatOption::* member) {
      return [&, member](double shift) {
        FlatOption other = option;
        other.*member += shift;
        return TrainedOption(other).At(spot, time).price;
      };
    };
    const auto expect_near = [&](double greek, double bump, double unit) {
      EXPECT_NEAR(greek, bump, 5e-5 * (unit + std::abs(bump)));
    };
    const double nudge = 2e-4 * spot;
    expect_near(quote.delta,
                Slope([&](double h) { return trained.At(spot + h, time).price; }, nudge), 0.1);
    expect_near(quote.gamma,
                Slope([&](double h) { return trained.At(spot + h, time).delta; }, nudge), 1 / spot);
    expect_near(quote.theta,
                Slope([&](double h) { return trained.At(spot, time + h).price; }, 5e-5), spot);
    expect_near(quote.vega, Slope(bumped(&FlatOption::volatility), 5e-4), spot);
    expect_near(quote.rho, Slope(bumped(&FlatOption::rate), 1e-4), spot);
  });
}

TEST(Properties, PriceThenInvert) {
  int inverted = 0;
  ForRandomOptions(kEverything, [&](const FlatOption& option) {
    const Quote quote = Must(QuoteOnce(option.Problem(), {.vega = true}));
    // A price that hardly moves with the volatility does not determine it.
    if (quote.vega < 1e-3 * option.strike) return;
    ++inverted;
    EXPECT_NEAR(Must(ImpliedVolatility(option.Problem(), quote.price)), option.volatility, 1e-8);
  });
  EXPECT_GT(inverted, 200);
}

TEST(Properties, DecisionsAgreeWithTheExerciseRegions) {
  ForRandomOptions(kEverything, [](const FlatOption& option) {
    const TrainedOption trained(option);
    const size_t index = option.times.size() / 2;
    const std::vector<Interval> region = Must(trained.pricer().ExerciseRegions())[index].spots;
    std::vector<double> spots;
    for (int step = -30; step <= 30; ++step) spots.push_back(option.strike * std::exp(0.05 * step));
    const std::vector<Quote> quotes = trained.At(spots, option.times[index]);
    for (size_t row = 0; row < spots.size(); ++row) {
      if (std::abs(quotes[row].continuation - quotes[row].intrinsic) < kAccuracy * option.strike) {
        continue;
      }
      ASSERT_EQ(quotes[row].exercise, std::ranges::any_of(region, [&](Interval span) {
                  return span.Contains(spots[row]);
                }));
    }
  });
}

}  // namespace
}  // namespace kerneltd
