#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <vector>

#include "core/options/engines/american/american_option.h"
#include "core/support/columns.h"
#include "tests/support/options/american_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// KTD_AMERICAN_CONTRACTS=2000 tries that many of each family.
int ContractCount() {
  const char* count = std::getenv("KTD_AMERICAN_CONTRACTS");
  return count == nullptr ? 40 : std::atoi(count);
}

std::vector<double> Prices(const SolvedOption& option, const SchedulePosition& when,
                           const std::vector<double>& spots) {
  Columns out(3, spots.size());
  const auto exercise = std::make_unique<bool[]>(spots.size());
  Must(option.Price(when, spots, {out[0], out[1], out[2], {exercise.get(), spots.size()}}, {}));
  return {out[0].begin(), out[0].end()};
}

// From 0.002 to 4 strikes, and closely on either side of where the option starts to be exercised.
std::vector<double> TellingSpots(const OptionProblem& problem, const SolvedOption& option,
                                 const SchedulePosition& when) {
  std::vector<double> spots;
  for (double spot = 0.2; spot < 400; spot *= spot < 40 ? 1.15 : 1.01) spots.push_back(spot);
  const std::vector<double> prices = Prices(option, when, spots);
  const auto is_exercised = [&](size_t row) {
    return prices[row] == problem.contract.Payoff(spots[row]);
  };
  for (size_t row = 1; row < prices.size(); ++row) {
    if (is_exercised(row) == is_exercised(row - 1)) continue;
    for (int step = 1; step < 32; ++step)
      spots.push_back(std::lerp(spots[row - 1], spots[row], step / 32.0));
  }
  return spots;
}

class AmericanErrorEstimate : public testing::TestWithParam<AmericanFamily> {};

// Today and at one later time, against a sweep to a fiftieth of the tolerance.
TEST_P(AmericanErrorEstimate, HoldsOnRandomContracts) {
  constexpr double kTolerance = 1e-7;
  int missed = 0;
  double worst = 0;
  const int count = ContractCount();
  for (int seed = 0; seed < count; ++seed) {
    const OptionProblem problem = RandomAmerican(GetParam(), seed);
    const auto option = Must(AmericanOption::Solve(problem, {}, kTolerance));
    const auto finer = Must(AmericanOption::Solve(problem, {}, kTolerance / 50));
    missed += Must(option->ErrorAt({})) > 100 * kTolerance * (1 + 1e-9);
    for (const double share : {0.0, (seed % 97 + 1) / 98.0}) {
      const SchedulePosition when =
          Must(Locate(problem.contract, share * problem.contract.expiry()));
      const std::vector<double> spots = TellingSpots(problem, *finer, when);
      const std::vector<double> prices = Prices(*option, when, spots);
      const std::vector<double> references = Prices(*finer, when, spots);
      const double estimate = Must(option->ErrorAt(when));
      const double doubt = Must(finer->ErrorAt(when));
      double error = 0;
      for (size_t row = 0; row < spots.size(); ++row) {
        ASSERT_TRUE(std::isfinite(prices[row])) << "seed " << seed;
        error = std::max(error, std::abs(prices[row] - references[row]));
      }
      EXPECT_LE(error, estimate + (doubt > estimate / 2 ? doubt : 0))
          << "seed " << seed << " at " << when.time;
      if (doubt <= estimate / 2) worst = std::max(worst, error / estimate);
    }
  }
  std::cout << missed << " of " << count << " report more than the tolerance; the worst error is "
            << worst << " of its estimate\n";
  EXPECT_LE(missed, GetParam() <= AmericanFamily::kCurves ? count / 100 : count / 10);
}

// Puts on a spot that their dividends nearly use up, where a negative yield leaves prices held
// between two parts of the region.
TEST(AmericanErrorEstimateCases, HoldsWhereTheRegionHasAGap) {
  const auto price = [](AmericanFamily family, int seed, double spot) {
    const OptionProblem problem = RandomAmerican(family, seed);
    const double bermudans =
        100 * Must(BermudansValue(problem, {}, 0))->At(spot / 100).holding.value;
    EXPECT_NEAR(Prices(*Must(AmericanOption::Solve(problem, {}, 1e-7)), {}, {spot})[0], bermudans,
                1e-3);
  };
  price(AmericanFamily::kNegative, 275, 5.351);
  price(AmericanFamily::kNearlyCertain, 1449, 1.9431);
}

INSTANTIATE_TEST_SUITE_P(Families, AmericanErrorEstimate, testing::ValuesIn(kAmericanFamilies));

}  // namespace
}  // namespace kerneltd
