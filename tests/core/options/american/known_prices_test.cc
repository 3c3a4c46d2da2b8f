#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "core/options/risk/quote.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum Right;

struct KnownPrices {
  std::string name;
  FlatOption option;
  std::vector<std::pair<double, double>> spots_and_prices;
  double exercise_from = 0;
  double time = 0;
};

// From an independent finite-difference solver, extrapolated, whose error is typically 1e-9 of the
// strike.
const KnownPrices kKnownPrices[] = {
    {"put, Andersen-Lake-Offengenden",
     {.rate = 0.05, .dividend_yield = 0.05, .volatility = 0.25, .times = {1}},
     {{80, 21.6475215931}, {100, 9.5694452986}, {125, 2.7100418618}}},
    {"put, Longstaff-Schwartz",
     {.strike = 40, .rate = 0.06, .volatility = 0.2, .times = {1}},
     {{36, 4.4866743564}, {40, 2.3195742481}, {44, 1.1129621213}}},
    {"put, at and next to the boundary",
     {.rate = 0.05, .volatility = 0.2, .times = {1}},
     {{80.8, 19.2}, {80.9, 19.1000118585}, {83, 17.0849868006}}},
    {"put, yield above the rate",
     {.rate = 0.04, .dividend_yield = 0.12, .volatility = 0.2, .times = {3}},
     {{25, 75.0}, {60, 47.022743581}, {120, 14.5021474678}}},
    {"call, never exercised",
     {.right = kCall, .rate = 0.05, .volatility = 0.3, .times = {1}},
     {{80, 4.5532193501}, {100, 14.231254786}, {125, 33.0776071371}}},
    {"put, two hours",
     {.rate = 0.05, .volatility = 0.3, .times = {0.000228310502283}},
     {{98, 2.0}, {99.5, 0.5298763511}, {100.5, 0.0310153543}}},
    {"call, one week, hard to borrow",
     {.right = kCall,
      .rate = 0.04,
      .dividend_yield = 0.4,
      .volatility = 0.9,
      .times = {0.0191780821918}},
     {{80, 0.1416518841}, {100, 4.6631843411}, {125, 25.0}}},
    {"put, 10 years",
     {.rate = 0.05, .dividend_yield = 0.01, .volatility = 0.25, .times = {10}},
     {{50, 50.0}, {100, 16.8602003725}, {300, 1.2890601875}}},
    {"put, 50 years",
     {.rate = 0.06, .volatility = 0.2, .times = {50}},
     {{70, 30.0}, {100, 10.5422968087}, {300, 0.3856077886}}},
    {"put, zero volatility, exercised part way",
     {.rate = 0.04, .dividend_yield = 0.1, .volatility = 0, .times = {10}},
     {{30, 70.0}, {60, 45.7885697021}, {200, 0.0}}},
    {"put, zero volatility, dividends",
     {.rate = 0.05, .volatility = 0, .times = {1}, .dividends = {{0.2, 3}, {0.9, 1}}},
     {{60, 41.9751328762}, {100, 1.9751328762}, {103, 0.0}}},
    {"put, volatility 1%",
     {.rate = 0.05, .volatility = 0.01, .times = {1}},
     {{99.8, 0.2}, {100, 0.0367695964}, {100.5, 0.0002508583}}},
    {"put, volatility 0.1%, yield above the rate",
     {.rate = 0.03, .dividend_yield = 0.08, .volatility = 0.001, .times = {5}},
     {{35, 65.0}, {45, 56.0237312284}, {128, 0.2768126671}}},
    {"put, volatility 200%",
     {.rate = 0.05, .volatility = 2, .times = {2}},
     {{3, 97.0}, {50, 83.8436344855}, {400, 64.8301246173}}},
    {"put, zero rate",
     {.rate = 0, .volatility = 0.3, .times = {1}},
     {{80, 23.5343901032}, {100, 11.9235384741}, {125, 4.417987629}}},
    {"put, zero rate, negative yield",
     {.rate = 0, .dividend_yield = -0.03, .volatility = 0.2, .times = {2}},
     {{55, 45.0}, {80, 21.0179491248}, {125, 2.7901088011}}},
    {"put, negative rate, never exercised",
     {.rate = -0.01, .volatility = 0.2, .times = {2}},
     {{80, 24.7651897176}, {100, 12.3981516497}, {125, 4.3993551697}}},
    {"call, negative rate",
     {.right = kCall, .rate = -0.02, .volatility = 0.15, .times = {3}},
     {{80, 1.73477516}, {120, 21.4769925644}, {160, 60.0}}},
    {"put, band",
     {.rate = -0.005, .dividend_yield = -0.01, .volatility = 0.08, .times = {1}},
     {{45, 55.0494650428}, {70, 30.0}, {100, 2.997191212}}},
    {"put, Healy's band",
     {.rate = -0.005, .dividend_yield = -0.01, .volatility = 0.08, .times = {10}},
     {{50, 50.2237832532}, {70, 30.0075623297}, {120, 2.9519212808}}},
    {"call, Vellekoop-Nieuwenhuis",
     {.right = kCall, .rate = 0.05, .volatility = 0.3, .times = {1}, .dividends = {{0.5, 7}}},
     {{80, 3.0084532126}, {100, 11.3260721814}, {125, 29.7506286349}}},
    {"put, one large dividend",
     {.rate = 0.05, .volatility = 0.3, .times = {1}, .dividends = {{0.5, 7}}},
     {{50, 54.3678192086}, {100, 13.326742104}, {125, 4.8401765949}}},
    {"put, region reappears today",
     {.rate = 0.04, .volatility = 0.2, .times = {0.5}, .dividends = {{0.249, 1}}},
     {{50, 50.0}, {70, 30.0045017771}, {100, 5.2877166242}}},
    {"call, dividends and a borrow cost",
     {.right = kCall,
      .rate = 0.04,
      .dividend_yield = 0.03,
      .volatility = 0.35,
      .times = {1},
      .dividends = {{0.1, 0.6}, {0.35, 0.6}, {0.6, 0.6}, {0.85, 0.6}}},
     {{80, 4.4154757598}, {150, 51.1761075909}, {260, 160.0}}},
    {"put, dividends and a negative yield",
     {.rate = 0.04,
      .dividend_yield = -0.02,
      .volatility = 0.2,
      .times = {1},
      .dividends = {{0.2, 1}, {0.45, 1}, {0.7, 1}, {0.95, 1}}},
     {{30, 70.0749830782}, {85, 16.3076145036}, {125, 1.1842553436}}},
    {"call, dividend the day before expiry",
     {.right = kCall,
      .rate = 0.04,
      .volatility = 0.25,
      .times = {0.25},
      .dividends = {{0.247260273973, 1.5}}},
     {{80, 0.1949010534}, {100, 5.4410134131}, {125, 26.1474840664}}},
    {"call, dividend tomorrow",
     {.right = kCall,
      .rate = 0.04,
      .volatility = 0.2,
      .times = {1},
      .dividends = {{0.0027397260274, 4}, {0.5, 1}}},
     {{90, 3.0190136857}, {115, 17.0152748248}, {130, 30.0235314519}}},
    {"put, dividend near the spot's size",
     {.rate = 0.05, .volatility = 0.4, .times = {1}, .dividends = {{0.5, 80}}},
     {{2, 98.0}, {80, 87.6842278476}, {160, 29.5798767621}}},
    {"call, dividend above the strike",
     {.right = kCall, .rate = 0.05, .volatility = 0.3, .times = {1}, .dividends = {{0.4, 120}}},
     {{80, 1.217832109}, {150, 52.0793533586}, {300, 201.9801326791}}},
    {"put, window opens later",
     {.rate = 0.06, .volatility = 0.25, .times = {1}},
     {{50, 47.0475588829}, {100, 7.5698173201}, {125, 1.8321547647}},
     0.5,
     0},
};

TEST(AmericanPrices, AStoredModelMeetsTheDefaultTolerance) {
  for (const auto& [name, option, prices, from, time] : kKnownPrices) {
    const TrainedOption trained(option.American(from));
    const double tolerance = 1e-7 * option.strike;
    EXPECT_EQ(trained.solution().summary.termination, Termination::kConverged) << name;
    EXPECT_DOUBLE_EQ(Must(trained.pricer().ErrorAt({.time = time})), tolerance) << name;
    for (const auto& [spot, price] : prices) {
      EXPECT_NEAR(trained.At(spot, time).price, price, tolerance) << name << " at " << spot;
    }
  }
}

TEST(AmericanPrices, AOneOffQuoteMeetsTheToleranceAskedFor) {
  for (const auto& [name, option, prices, from, time] : kKnownPrices) {
    if (time > 0) continue;
    for (const auto& [spot, price] : prices) {
      OptionProblem problem = option.American(from);
      problem.market.assets[0].spot = spot;
      for (const double share : {1e-7, 3e-6, 1e-4}) {
        const Quote quote = Must(QuoteOnce(problem, {}, share * option.strike));
        EXPECT_DOUBLE_EQ(quote.error_estimate, share * option.strike) << name;
        EXPECT_NEAR(quote.price, price, quote.error_estimate) << name << " at " << spot;
      }
    }
  }
}

}  // namespace
}  // namespace kerneltd
