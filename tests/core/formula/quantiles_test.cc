// Each law's quantile against its distribution function, for random and extreme parameters.

#include "core/formula/quantiles.h"

#include <gtest/gtest.h>

#include <array>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <random>
#include <vector>

#include "core/support/normal.h"

namespace kerneltd {
namespace {

// Its range holds every term of a tail's chance.
using Wide = long double;

constexpr int kTrials = 1500;
// A draw below this stands for any that is.
constexpr double kTiny = 1e-290;

class Quantiles : public testing::Test {
 protected:
  double Between(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random_() >> 11), -53);
  }
  double PowerOfTen(double low, double high) { return std::pow(10, Between(low, high)); }
  double Score() { return random_() % 2 == 0 ? Between(-8, 8) : Between(-36, 36); }
  double Shape() {
    if (random_() % 3 == 0) return std::round(Between(1, 12)) / 2;
    return random_() % 2 == 0 ? PowerOfTen(-1, 2) : PowerOfTen(-6, 8);
  }
  double Chance() { return random_() % 3 == 0 ? 1 - PowerOfTen(-12, 0) : PowerOfTen(-12, 0); }

  // Whether the score's tail lies between two chances.
  static bool Holds(double score, Wide one, Wide other) {
    const double tail = NormalCdf(-std::abs(score));
    return std::min(one, other) <= tail * (1 + 1e-7) && std::max(one, other) >= tail * (1 - 1e-7);
  }
  static Wide Below(double draw) { return draw < kTiny ? 0 : draw * (1 - 1e-7L); }
  static Wide Above(double draw) { return std::max(draw, kTiny) * (1 + 1e-7L); }

  std::mt19937_64 random_{1};
  Tables tables_;
};

TEST_F(Quantiles, OfABetaLawInvertItsDistribution) {
  const auto check = [](double score, double a, double b) {
    const BetaDraw beta = BetaAt(score, a, b);
    ASSERT_NEAR(beta.draw + beta.rest, 1, 1e-15) << a << ", " << b << " at " << score;
    // The smaller of the two has the digits.
    const bool mirrored = beta.rest < beta.draw;
    const Wide first = mirrored ? b : a;
    const Wide second = mirrored ? a : b;
    const auto tail = [&](Wide at) {
      return (score < 0) != mirrored ? boost::math::ibeta(first, second, at)
                                     : boost::math::ibetac(first, second, at);
    };
    const double least = std::min(beta.draw, beta.rest);
    EXPECT_TRUE(Holds(score, tail(Below(least)), tail(Above(least))))
        << a << ", " << b << " at " << score << " gives " << least << " with tail " << tail(least);
  };
  for (const auto [a, b] :
       {std::array{2.0, 5.0}, {5, 2}, {3, 3}, {1.5, 4}, {600, 37}, {2, 1e15}, {3, 1e30}}) {
    for (double score = -36; score <= 36; score += 0.5) check(score, a, b);
  }
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = Shape();
    const double b = Shape();
    check(Score(), a, b);
  }
}

TEST_F(Quantiles, OfAGammaLawInvertItsDistribution) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const double score = Score();
    const Wide shape = Shape();
    const auto tail = [&](Wide at) -> Wide {
      if (at == 0) return score < 0 ? 0 : 1;
      return score < 0 ? boost::math::gamma_p(shape, at) : boost::math::gamma_q(shape, at);
    };
    const double draw = GammaAt(score, static_cast<double>(shape));
    EXPECT_TRUE(Holds(score, tail(Below(draw)), tail(Above(draw))))
        << shape << " at " << score << " gives " << draw << " with tail " << tail(draw);
  }
}

TEST_F(Quantiles, OfACountLawInvertItsDistribution) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const double score = Score();
    // `tail(count)` is the chance of less than `count`, or for a positive score, of the rest.
    const auto check = [&](const CountLaw& law, auto tail) {
      const double count = law.At(score);
      EXPECT_TRUE(Holds(score, count == 0 ? (score < 0 ? 0 : 1) : tail(count), tail(count + 1)))
          << law.first << ", " << law.second << " at " << score << " gives " << count;
    };
    const double mean = PowerOfTen(-9, 6);
    check({Operation::kPoisson, mean, 0, tables_}, [&](Wide count) {
      return score < 0 ? boost::math::gamma_q(count, Wide{mean})
                       : boost::math::gamma_p(count, Wide{mean});
    });
    const double chance = Chance();
    check({Operation::kGeometric, chance, 0, tables_}, [&](Wide count) {
      const Wide logarithm = count * std::log1p(Wide{-chance});
      return score < 0 ? -std::expm1(logarithm) : std::exp(logarithm);
    });
    const double trials = std::round(PowerOfTen(0, 6));
    check({Operation::kBinomial, trials, chance, tables_}, [&](Wide count) -> Wide {
      if (count > trials) return score < 0 ? 1 : 0;
      return score < 0 ? boost::math::ibetac(count, trials - count + 1, Wide{chance})
                       : boost::math::ibeta(count, trials - count + 1, Wide{chance});
    });
    const double rare = PowerOfTen(-30, -1);
    const std::array<double, 3> row = {rare, 1 - 2 * rare, rare};
    check({Operation::kCategorical, tables_.Add(row), 0, tables_}, [&](double count) -> Wide {
      if (count == 3) return score < 0 ? 1 : 0;
      return (count == 1) == (score < 0) ? rare : 1 - rare;
    });
  }
}

TEST_F(Quantiles, AscendWithinTheirRangeAtAnyParameters) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const double a = trial % 3 == 0 ? Shape() : PowerOfTen(-300, 300);
    const double b = trial % 3 == 1 ? Shape() : PowerOfTen(-300, 300);
    double last_beta = 0;
    double last_gamma = 0;
    for (const double score : {-kInfinity, -20.0, -1.0, 0.0, 3.0, 30.0, kInfinity}) {
      const double beta = BetaAt(score, a, b).draw;
      const double gamma = GammaAt(score, a);
      ASSERT_TRUE(beta >= last_beta * (1 - 1e-9) - kTiny && beta <= 1)
          << a << ", " << b << " at " << score << " gives " << beta << " after " << last_beta;
      ASSERT_TRUE(gamma >= last_gamma - kTiny && gamma < kInfinity) << a << " at " << score;
      last_beta = beta;
      last_gamma = gamma;
    }
  }
}

}  // namespace
}  // namespace kerneltd
