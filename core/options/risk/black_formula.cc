#include "core/options/risk/black_formula.h"

#include <algorithm>
#include <cmath>

#include "core/support/normal.h"

namespace kerneltd {

double BlackShare(double deviation, double distance) {
  const double z = 0.5 * deviation - distance / deviation;
  return NormalCdf(z) - std::exp(distance) * NormalCdf(z - deviation);
}

// Newton's method on the logarithm, which is concave.
double BlackDeviation(double share, double distance) {
  constexpr int kMaxSteps = 60;
  share = std::clamp(share, 1e-30, 1 - 1e-12);
  double deviation = std::max(distance / std::sqrt(-2 * std::log(share / 2)), 2.5 * share);
  for (int count = 0; count < kMaxSteps; ++count) {
    const double found = BlackShare(deviation, distance);
    if (!(found > 0)) break;
    const double step =
        std::log(share / found) * found / NormalDensity(0.5 * deviation - distance / deviation);
    deviation = std::max(deviation + step, 0.5 * deviation);
    if (std::abs(step) < 1e-7 * deviation) break;
  }
  return deviation;
}

}  // namespace kerneltd
