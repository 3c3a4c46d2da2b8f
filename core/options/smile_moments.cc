#include "core/options/smile_moments.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kerneltd {
namespace {

using Complex = std::complex<double>;

// The coefficients of the Riccati equation B' = z (z - 1) / 2 - pull B + xi^2 B^2 / 2.
template <typename Number>
struct Riccati {
  Riccati(const Heston& heston, Number power)
      // Less moves no price, and would leave a quotient of two zeros.
      : xi(std::max(heston.volatility_of_variance, 1e-7)),
        forcing(power * (power - 1.0)),
        pull(heston.mean_reversion - heston.correlation * xi * power),
        discriminant(pull * pull - xi * xi * forcing) {}

  double xi;
  Number forcing;
  Number pull;
  Number discriminant;
};

// Below this, two terms of a series are exact to 1e-10, and better than a difference.
constexpr double kSmall = 1e-5;

}  // namespace

Complex LogMomentRate(const Jumps& jumps, Complex power) {
  const double half_variance = 0.5 * jumps.log_deviation * jumps.log_deviation;
  const double mean_jump = std::expm1(jumps.log_mean + half_variance);
  return jumps.intensity *
         (std::exp(power * (jumps.log_mean + half_variance * power)) - 1.0 - power * mean_jump);
}

// With d the root of the discriminant, E = (1 - exp(-d t)) / d, m = z (z - 1) / (pull + d) and
// y = xi^2 m E / 2, it is v z (z - 1) E / (2 + 2y) + kappa theta m (t - E log(1 + y) / y). This
// form stays on the logarithm's principal branch, and never divides by xi.
Complex LogMoment(const Heston& heston, Complex power, double years) {
  const Riccati equation(heston, power);
  const Complex root = std::sqrt(equation.discriminant);
  const Complex decay = root * years;
  const Complex span = std::norm(decay) < kSmall * kSmall ? years * (1.0 - 0.5 * decay)
                                                          : (1.0 - std::exp(-decay)) / root;
  const Complex limit = equation.forcing / (equation.pull + root);
  const Complex excess = 0.5 * equation.xi * equation.xi * limit * span;
  const Complex damping =
      std::norm(excess) < kSmall * kSmall ? 1.0 - 0.5 * excess : std::log(1.0 + excess) / excess;
  return heston.variance * equation.forcing * span / (2.0 + 2.0 * excess) +
         heston.mean_reversion * heston.long_run_variance * limit * (years - span * damping);
}

// Andersen and Piterbarg (2007), proposition 3.1.
bool HasMoment(const Heston& heston, double power, double years) {
  const Riccati equation(heston, power);
  const double root = std::sqrt(std::abs(equation.discriminant));
  if (equation.discriminant < 0) {
    return 0.5 * root * years < std::numbers::pi - std::atan2(root, equation.pull);
  }
  return equation.pull >= 0 || root + equation.pull * std::tanh(0.5 * root * years) > 0;
}

double MemoryYears(const Heston& heston, double years) {
  const double decay = heston.mean_reversion * years;
  return decay < kSmall ? years : -std::expm1(-decay) / heston.mean_reversion;
}

}  // namespace kerneltd
