#include "core/options/calibration/european_smile.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "core/options/risk/black_formula.h"
#include "core/options/smile_moments.h"

namespace kerneltd {
namespace {

// The integral ends at a term this small. Only parameters far from any market need the most terms,
// and a fit's result is priced by the sweep.
constexpr double kLeastTerm = 1e-11;
constexpr int kMostTerms = 4096;
// Added to each price, as a share of the strike, so that the integral's error cannot leave it with
// no volatility.
constexpr double kLeastShare = 1e-9;

}  // namespace

// With M(z) = E[(S / F)^z], an option at k = log(K / F) is worth more than in a Black-Scholes model
// by
//
//   sqrt(F K) / pi times the integral over u > 0 of Re[exp(-iuk) (M_BS - M)(1/2 + iu)] / (u^2 +
//   1/4).
//
// The difference has no poles, so the trapezoid rule errs only by its like at strikes 2 pi / step
// away.
void EuropeanSmile(const Asset& dynamics, double years, std::span<const double> log_strikes,
                   std::span<double> volatilities) {
  using Complex = std::complex<double>;
  const double flat_variance = dynamics.variance.Accrued(0, years);
  const auto diffusion = [&](Complex power) {
    const Complex flat = 0.5 * flat_variance * power * (power - 1.0);
    return dynamics.heston ? flat + LogMoment(*dynamics.heston, power, years) : flat;
  };
  const auto jumps = [&](Complex power) {
    return dynamics.jumps ? years * LogMomentRate(*dynamics.jumps, power) : 0;
  };
  const double variance = -8 * (diffusion(0.5) + jumps(0.5)).real();
  const auto [lowest, highest] = std::ranges::minmax(log_strikes);
  double period = std::max(-lowest, highest) + 30 * std::sqrt(variance);
  if (dynamics.jumps)
    period += 2 * std::abs(dynamics.jumps->log_mean) + 8 * dynamics.jumps->log_deviation;
  const double step = 2 * std::numbers::pi / period;

  // The cosine and sine of uk for each strike, and of their step.
  const size_t count = log_strikes.size();
  std::vector<double> cosines(count, 1), sines(count), step_cosines, step_sines, sums(count);
  for (const double log_strike : log_strikes) {
    step_cosines.push_back(std::cos(step * log_strike));
    step_sines.push_back(std::sin(step * log_strike));
  }
  // The term at zero is nil, since the two models agree there.
  for (int term = 1; term <= kMostTerms; ++term) {
    const Complex power(0.5, step * term);
    const Complex diffusive = diffusion(power);
    const double weight = step / (std::numbers::pi * std::norm(power));
    const Complex gap = weight * (std::exp(-0.5 * variance * std::norm(power)) -
                                  std::exp(diffusive + jumps(power)));
    for (size_t i = 0; i < count; ++i) {
      const double cosine = cosines[i] * step_cosines[i] - sines[i] * step_sines[i];
      sines[i] = sines[i] * step_cosines[i] + cosines[i] * step_sines[i];
      cosines[i] = cosine;
      sums[i] += gap.real() * cosine + gap.imag() * sines[i];
    }
    if (weight * std::exp(diffusive.real()) < kLeastTerm) break;
  }
  for (size_t i = 0; i < count; ++i) {
    const double distance = std::abs(log_strikes[i]);
    const double share =
        BlackShare(std::sqrt(variance), distance) + std::exp(0.5 * distance) * sums[i];
    volatilities[i] =
        BlackDeviation(std::max(share, 0.0) + kLeastShare, distance) / std::sqrt(years);
  }
}

}  // namespace kerneltd
