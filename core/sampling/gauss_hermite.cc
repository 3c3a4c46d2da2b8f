#include "core/sampling/gauss_hermite.h"

#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <limits>
#include <utility>

namespace kerneltd {
namespace {

// The orthonormal Hermite polynomial of this degree, and its derivative.
std::pair<double, double> Hermite(const std::vector<double>& square_roots, int degree, double x) {
  double previous = 0;
  double value = 1;
  for (int k = 0; k < degree; ++k) {
    previous = std::exchange(value, (x * value - square_roots[k] * previous) / square_roots[k + 1]);
  }
  return {value, square_roots[degree] * previous};
}

}  // namespace

QuadratureRule GaussHermite(int count) {
  std::vector<double> square_roots(count + 1);
  for (int k = 0; k <= count; ++k) square_roots[k] = std::sqrt(k);
  const auto hermite = [&](double x) { return Hermite(square_roots, count, x); };
  // Roots are more than 3 / sqrt(count + 1) apart, so no stride holds two.
  const double stride = 1 / std::sqrt(count + 1);
  QuadratureRule rule{std::vector<double>(count), std::vector<double>(count)};
  double low = stride / 2;
  for (int i = (count + 1) / 2; i < count; ++i, low += stride) {
    while ((hermite(low).first > 0) == (hermite(low + stride).first > 0)) low += stride;
    rule.nodes[i] = boost::math::tools::newton_raphson_iterate(
        hermite, low + stride / 2, low, low + stride, std::numeric_limits<double>::digits - 2);
    rule.nodes[count - 1 - i] = -rule.nodes[i];
  }
  for (int i = 0; i < count; ++i) {
    const double slope = hermite(rule.nodes[i]).second;
    rule.weights[i] = 1 / (slope * slope);
  }
  return rule;
}

}  // namespace kerneltd
