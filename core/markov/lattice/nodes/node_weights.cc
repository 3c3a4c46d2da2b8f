#include "core/markov/lattice/nodes/node_weights.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/kernels/tents/tent_axis.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/support/power_mean.h"

namespace kerneltd::lattice {
namespace {

// The share of a cell's error that its neighbours get, since a kink may move into them.
constexpr double kSpill = 0.2;

// For each node along an axis, the root mean square of how far its second difference is from its
// neighbours', times `weights`.
std::vector<double> Roughness(const TentAxis& axis, size_t stride, std::span<const double> values,
                              std::span<const double> weights) {
  std::vector<double> differences(values.size());
  SecondDifferences(axis, stride, values, differences);
  std::vector<double> squares(axis.size());
  for (size_t first = 0; first < values.size();) {
    for (size_t node = 0; node < axis.size(); ++node, first += stride) {
      if (!axis.IsSmoothAt(node)) continue;
      // Those that are not smooth have none.
      const double share = axis.IsSmoothAt(node - 1) && axis.IsSmoothAt(node + 1) ? 0.5 : 1;
      for (size_t i = first; i < first + stride; ++i) {
        const double around = share * (differences[i - stride] + differences[i + stride]);
        const double excess = (differences[i] - around) * weights[i];
        squares[node] += excess * excess;
      }
    }
  }
  for (double& square : squares) square = std::sqrt(square * axis.size() / values.size());
  return squares;
}

}  // namespace

NodeWeights::NodeWeights(const Analysis& analysis, const Lattice& lattice)
    : analysis_(analysis), lattice_(lattice) {
  std::vector<std::vector<double>> by_axis;
  for (size_t variable : analysis.parts.variable_of_axis) {
    std::vector<double>& own = by_axis.emplace_back(lattice.variables[variable].axis().nodes);
    for (double& node : own) node = analysis.scales[variable].Nearness(node);
  }
  nearness_ = OuterProduct(by_axis, 1.0, std::multiplies());
  nearest_ = std::ranges::max(nearness_);
}

double NodeWeights::SizeInBox(std::span<const double> values) const {
  std::vector<double> inside;
  for (size_t node = 0; node < values.size(); ++node) {
    if (nearness_[node] == nearest_) inside.push_back(values[node]);
  }
  return PowerMean(inside, 2);
}

void NodeWeights::RaiseErrors(std::span<const double> values,
                              std::vector<std::vector<double>>& errors) const {
  errors.resize(lattice_.variables.size());
  if (std::ranges::all_of(lattice_.variables, &VariableAxis::exact)) return;
  const double size = SizeInBox(values) + 1e-300;
  std::vector<double> weights(values.size());
  for (size_t node = 0; node < values.size(); ++node) {
    weights[node] = nearness_[node] / (std::abs(values[node]) + size);
  }
  for (size_t variable = 0; variable < errors.size(); ++variable) {
    if (lattice_.variables[variable].exact()) continue;
    const TentAxis& axis = lattice_.variables[variable].axis();
    const size_t stride = lattice_.states.Stride(analysis_.parts.axis_of_variable[variable]);
    const std::vector<double> rough = Roughness(axis, stride, values, weights);
    std::vector<double>& own = errors[variable];
    own.resize(axis.size() - 1);
    for (size_t cell = 0; cell < own.size(); ++cell) {
      const double width = axis.nodes[cell + 1] - axis.nodes[cell];
      const double error = (rough[cell] + rough[cell + 1]) * width * width;
      if (!std::isfinite(error)) continue;
      own[cell] = std::max(own[cell], error);
      if (axis.IsSmoothAt(cell)) own[cell - 1] = std::max(own[cell - 1], kSpill * error);
      if (axis.IsSmoothAt(cell + 1)) own[cell + 1] = std::max(own[cell + 1], kSpill * error);
    }
  }
}

}  // namespace kerneltd::lattice
