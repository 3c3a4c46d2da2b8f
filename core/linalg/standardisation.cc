#include "core/linalg/standardisation.h"

#include <cmath>

#include "core/support/mean.h"

namespace kerneltd {
namespace {

// A smaller deviation, as a share of the mean, is only the rounding of that mean.
constexpr double kLeastRelativeDeviation = 1e-11;

}  // namespace

Standardisation Standardisation::Of(const Columns& sample) {
  const auto rows = static_cast<double>(sample.rows());
  Standardisation result;
  for (size_t column = 0; column < sample.count(); ++column) {
    const double mean = Mean(sample[column]);
    double squares = 0;
    for (const double value : sample[column]) squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt(squares / rows);
    result.means.push_back(mean);
    result.inverse_scales.push_back(
        deviation > kLeastRelativeDeviation * std::abs(mean) ? 1 / deviation : 0);
  }
  return result;
}

Columns Standardisation::Apply(const Columns& columns) const {
  Columns standard = columns;
  for (size_t column = 0; column < columns.count(); ++column) {
    for (double& value : standard[column]) {
      value = (value - means[column]) * inverse_scales[column];
    }
  }
  return standard;
}

}  // namespace kerneltd
