#ifndef CORE_OPTIONS_CALIBRATION_SMILE_PARAMETERS_H_
#define CORE_OPTIONS_CALIBRATION_SMILE_PARAMETERS_H_

#include <span>
#include <vector>

#include "core/options/market.h"

namespace kerneltd {

enum class SmileModel { kHeston, kMerton, kBates };

// A search moves freely over points, each of which stands for valid parameters in plausible ranges.

// An asset that has only the dynamics of a point.
Asset DynamicsAt(SmileModel model, std::span<const double> point);

// Where to start, for quotes of about this volatility.
std::vector<std::vector<double>> StartingPoints(SmileModel model, double volatility);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CALIBRATION_SMILE_PARAMETERS_H_
