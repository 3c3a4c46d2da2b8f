#include "core/kernels/spectral/crowded_modes.h"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <utility>

namespace kerneltd {
namespace {

using std::numbers::pi;

CrowdedModes Decompose(size_t nodes, double eccentricity) {
  const auto half = static_cast<Eigen::Index>(nodes / 2);
  const double spacing = 2 * pi / static_cast<double>(nodes);
  // d/da of a sinc kernel, `offset` nodes from its centre.
  const auto kernel_slope = [&](Eigen::Index offset) {
    if (offset == 0) return 0.0;
    return (offset % 2 == 0 ? 0.5 : -0.5) / std::sin(0.5 * spacing * static_cast<double>(offset));
  };
  // Scaling by the root of dx/da makes d/dx skew-symmetric.
  std::vector<double> scales;
  for (Eigen::Index node = 0; node < half; ++node) {
    const double angle = spacing * (static_cast<double>(node) + 0.5);
    scales.push_back(std::sqrt(1 - eccentricity * std::cos(angle)));
  }
  Eigen::MatrixXd even_to_odd(half, half);
  for (Eigen::Index row = 0; row < half; ++row) {
    for (Eigen::Index column = 0; column < half; ++column) {
      even_to_odd(row, column) = (kernel_slope(row - column) + kernel_slope(row + 1 + column)) /
                                 (scales[row] * scales[column]);
    }
  }
  // The frequencies are its singular values.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::MatrixXd(even_to_odd.transpose().lazyProduct(even_to_odd)));
  const Eigen::MatrixXd& even = solver.eigenvectors();
  const Eigen::MatrixXd odd = even_to_odd.lazyProduct(even);

  CrowdedModes modes = {.eccentricity = eccentricity};
  for (Eigen::Index mode = 0; mode < half; ++mode)
    modes.frequencies.push_back(odd.col(mode).norm());
  for (Eigen::Index row = 0; row < half; ++row) {
    for (Eigen::Index column = 0; column < half; ++column) {
      modes.even_to_modes.push_back(0.5 * even(row, column) * scales[row]);
      modes.odd_to_modes.push_back(0.5 * odd(row, column) * scales[row] /
                                   modes.frequencies[column]);
      modes.modes_to_even.push_back(even(column, row) / scales[column]);
      modes.modes_to_odd.push_back(odd(column, row) / (scales[column] * modes.frequencies[row]));
    }
  }
  return modes;
}

}  // namespace

const CrowdedModes& CrowdedModesOf(size_t nodes, int crowding) {
  static std::mutex mutex;
  static auto& built = *new std::map<std::pair<size_t, int>, CrowdedModes>;
  const std::pair key(nodes, crowding);
  {
    const std::lock_guard lock(mutex);
    if (const auto found = built.find(key); found != built.end()) return found->second;
  }
  CrowdedModes modes = Decompose(nodes, 1 - std::exp2(-0.5 * crowding));
  const std::lock_guard lock(mutex);
  return built.try_emplace(key, std::move(modes)).first->second;
}

}  // namespace kerneltd
