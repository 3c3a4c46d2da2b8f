#ifndef TESTS_SUPPORT_OPTIONS_AMERICAN_OPTIONS_H_
#define TESTS_SUPPORT_OPTIONS_AMERICAN_OPTIONS_H_

#include <array>
#include <cstdint>

#include "core/options/option_problem.h"

namespace kerneltd {

// Each family but the last two adds to the one before.
enum class AmericanFamily {
  // A day to 3 years, volatility of 8 to 150%, and rates and yields of 0 to 10%.
  kPlain,
  // Up to 2 years, with 1 to 8 dividends of 0.1 to 2%, some of them proportional.
  kDividends,
  // Curves of five points for the rate, the yield and the volatility, and some vesting.
  kCurves,
  // Rates from -3% and yields from -5%, with or without dividends.
  kNegative,
  // Also volatility of 1 to 300%, up to 15 years, dividends of up to 30%, and some curves.
  kExtreme,
  // As kNegative, with volatility of 0.001 to 2%.
  kNearlyCertain,
};

inline constexpr std::array kAmericanFamilies = {
    AmericanFamily::kPlain,    AmericanFamily::kDividends, AmericanFamily::kCurves,
    AmericanFamily::kNegative, AmericanFamily::kExtreme,   AmericanFamily::kNearlyCertain};

// A put or a call with a strike of 100, and a spot of 50 to 200.
OptionProblem RandomAmerican(AmericanFamily family, uint64_t seed);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_OPTIONS_AMERICAN_OPTIONS_H_
