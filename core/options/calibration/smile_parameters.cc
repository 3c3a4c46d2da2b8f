#include "core/options/calibration/smile_parameters.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "core/support/interval.h"

namespace kerneltd {
namespace {

constexpr Interval kVariances = {1e-4, 9};
constexpr Interval kMeanReversions = {0.01, 50};
constexpr Interval kVolatilitiesOfVariance = {0.01, 5};
constexpr Interval kCorrelations = {-0.99, 0.99};
constexpr Interval kVolatilities = {0.02, 3};
constexpr Interval kIntensities = {1e-3, 20};
constexpr Interval kLogMeans = {-1, 1};
constexpr Interval kLogDeviations = {0.005, 1};

// In the order of the fields of Heston, or the volatility; and then of Jumps.
std::vector<Interval> RangesOf(SmileModel model) {
  std::vector<Interval> ranges = {kVolatilities};
  if (model != SmileModel::kMerton)
    ranges = {kVariances, kMeanReversions, kVariances, kVolatilitiesOfVariance, kCorrelations};
  if (model != SmileModel::kHeston)
    ranges.insert(ranges.end(), {kIntensities, kLogMeans, kLogDeviations});
  return ranges;
}

// A coordinate is the logit of a parameter's place in its range, which is nearly its logarithm if
// the range starts near zero.
std::vector<double> PointOf(SmileModel model, std::vector<double> parameters) {
  const std::vector<Interval> ranges = RangesOf(model);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const double place =
        std::clamp((parameters[i] - ranges[i].low) / ranges[i].width(), 1e-5, 0.99);
    parameters[i] = std::log(place / (1 - place));
  }
  return parameters;
}

}  // namespace

Asset DynamicsAt(SmileModel model, std::span<const double> point) {
  const std::vector<Interval> ranges = RangesOf(model);
  size_t index = 0;
  const auto next = [&] {
    const Interval range = ranges[index];
    return range.low + range.width() / (1 + std::exp(-point[index++]));
  };
  Asset dynamics;
  if (model == SmileModel::kMerton) {
    dynamics.variance = ForwardCurve::FlatVolatility(next());
  } else {
    dynamics.heston = {next(), next(), next(), next(), next()};
  }
  if (model != SmileModel::kHeston) dynamics.jumps = {next(), next(), next()};
  return dynamics;
}

// Rare crashes, frequent small jumps, and wide jumps that make most of the variance are separate
// minima. A search that starts with too little in the jumps narrows them to one size, and sticks.
std::vector<std::vector<double>> StartingPoints(SmileModel model, double volatility) {
  // The diffusion makes `share` of the volatility.
  const auto start = [&](double share, std::initializer_list<double> jumps) {
    const double own = share * volatility;
    std::vector<double> parameters = model == SmileModel::kMerton
                                         ? std::vector{0.8 * own}
                                         : std::vector{own * own, 2.0, own * own, 2.5 * own, -0.5};
    parameters.insert(parameters.end(), jumps);
    return PointOf(model, parameters);
  };
  if (model == SmileModel::kHeston) return {start(1, {})};
  std::vector<std::vector<double>> points = {
      start(1, {0.2, -0.2, 0.15}), start(1, {2, -0.02, 0.05}), start(0.6, {1, 0, volatility}),
      start(0.4, {4, 0, 0.5 * volatility})};
  // So are rare jumps of nearly one size, which quotes can tell apart only beside a flat
  // volatility.
  if (model == SmileModel::kMerton) {
    for (const double side : {-1, 1})
      points.push_back(start(1, {0.15, side * 1.5 * volatility, 0.3 * volatility}));
  }
  return points;
}

}  // namespace kerneltd
