#ifndef CORE_KERNELS_KERNEL_EXPANSION_H_
#define CORE_KERNELS_KERNEL_EXPANSION_H_

#include <variant>
#include <vector>

#include "core/kernels/gap/gap_centres.h"
#include "core/kernels/kernel_shape.h"
#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/spectral/sinc_centres.h"
#include "core/kernels/tents/tent_centres.h"

namespace kerneltd {

// Maps features f to the coordinates u = matrix * f + offset in which distances are measured.
// Empty, it is the identity.
struct Metric {
  // Row after row, one row per coordinate.
  std::vector<double> matrix;
  std::vector<double> offset;
};

// Centres anywhere.
struct ScatteredCentres {
  // Coordinate after coordinate, each as long as `bandwidths`.
  std::vector<double> coordinates;
  std::vector<double> bandwidths;
  // If positive, only this many nearest kernels count, and their sum is divided by the sum of
  // their values: an average of the weights.
  int neighbours = 0;
};

// Gaussians on the whole-numbered points of a box that starts at the origin, the last coordinate
// running fastest. The metric places and spaces them.
struct LatticeCentres {
  std::vector<int> counts;
  double bandwidth = 1;
  // Whether the sum is divided by the sum of the kernels' values: an average of the weights.
  bool normalised = false;
};

// A polynomial in the features: 1, each f_i, then each f_i f_j with i <= j, up to `degree`.
struct Trend {
  int degree = 0;
  // Output after output. Empty if there is no trend.
  std::vector<double> coefficients;
};

// Functions of a problem's features that share their centres:
//
//   output_k(f) = trend_k(f) + sum_i weights_ki * kernel(|metric(f) - centre_i|, bandwidth_i).
//
// Plain data. Every solver produces these, and storage keeps them bit for bit.
struct KernelExpansion {
  int feature_count = 1;
  int output_count = 1;
  KernelShape shape = KernelShape::kGaussian;
  Metric metric;
  std::variant<ScatteredCentres, LatticeCentres, PanelCentres, GapCentres, TentCentres, SincCentres>
      centres;
  // Output after output.
  std::vector<double> weights;
  Trend trend;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_KERNEL_EXPANSION_H_
