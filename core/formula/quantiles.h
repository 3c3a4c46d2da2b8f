#ifndef CORE_FORMULA_QUANTILES_H_
#define CORE_FORMULA_QUANTILES_H_

#include <cstddef>
#include <vector>

#include "core/formula/operation.h"
#include "core/formula/tables.h"
#include "core/support/interval.h"

namespace kerneltd {

// Laws as increasing functions of a standard normal score, which keeps the digits of both tails.
// Parameters that make no law give NaN.

// How far the chances of all of a law's outcomes may sum from 1. The margin lets three times
// 0.333333 pass in spite of rounding.
inline constexpr double kProbabilityTolerance = 1e-6 * (1 + 1e-6);
// How far rounding may take a chance, such as 1 - 0.9 - 0.1, below 0 or above 1.
inline constexpr double kChanceRounding = 1e-14;

// With a scale of 1.
double GammaAt(double score, double shape);

struct BetaDraw {
  double draw = 0;
  // What it lacks of 1.
  double rest = 0;
};
BetaDraw BetaAt(double score, double a, double b);

// Unlike std::lgamma, it writes no global.
double LogGamma(double value);

// A law of whole numbers: an operation for which IsCount holds, with its parameters.
struct CountLaw {
  double At(double score) const;
  // Appends the outcomes between two scores, with chances that sum to 1, or else one NaN. False if
  // there are more than `most`.
  bool List(Interval scores, size_t most, std::vector<double>& outcomes,
            std::vector<double>& chances) const;

  Operation operation;
  double first = 0;
  double second = 0;
  const Tables& tables;
};

}  // namespace kerneltd

#endif  // CORE_FORMULA_QUANTILES_H_
