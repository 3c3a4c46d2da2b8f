#include "core/kernels/tents/tent_axis.h"

#include <vector>

namespace kerneltd {
namespace {

double Limited(double own, double before, double after) {
  const double low = std::min(0.0, 2 * std::max(before, after));
  const double high = std::max(0.0, 2 * std::min(before, after));
  return std::isnan(own) ? 0 : std::min(std::max(own, low), high);
}

}  // namespace

bool IsCurved(const TentAxis& axis) {
  return std::ranges::find(axis.joints, Joint::kSmooth) != axis.joints.end();
}

void SecondDifferences(const TentAxis& axis, size_t stride, std::span<const double> values,
                       std::span<double> differences) {
  const std::vector<double>& nodes = axis.nodes;
  std::vector<double> falling(axis.size());
  std::vector<double> rising(axis.size());
  for (size_t node = 0; node < axis.size(); ++node) {
    if (!axis.IsSmoothAt(node)) continue;
    const double scale = 2 / (nodes[node + 1] - nodes[node - 1]);
    falling[node] = scale / (nodes[node] - nodes[node - 1]);
    rising[node] = scale / (nodes[node + 1] - nodes[node]);
  }
  const double* here = values.data();
  for (double* out = differences.data(); here != values.data() + values.size();) {
    for (size_t node = 0; node < axis.size(); ++node, here += stride, out += stride) {
      if (!axis.IsSmoothAt(node)) {
        for (size_t i = 0; i < stride; ++i) out[i] = 0;
        continue;
      }
      const double* before = here - stride;
      for (size_t i = 0; i < stride; ++i) {
        out[i] =
            rising[node] * (here[i + stride] - here[i]) - falling[node] * (here[i] - before[i]);
      }
    }
  }
}

void Curvatures(const TentAxis& axis, size_t stride, std::span<const double> values,
                std::span<double> curvatures) {
  SecondDifferences(axis, stride, values, curvatures);
  // The limit is by the neighbours as they were before their own limits.
  std::vector<double> last(stride);
  for (double* here = curvatures.data(); here != curvatures.data() + curvatures.size();) {
    for (size_t node = 0; node < axis.size(); ++node, here += stride) {
      if (!axis.IsSmoothAt(node)) continue;
      const bool has_before = axis.IsSmoothAt(node - 1);
      const size_t after = axis.IsSmoothAt(node + 1) ? stride : 0;
      for (size_t i = 0; i < stride; ++i) {
        const double own = here[i];
        here[i] = Limited(own, has_before ? last[i] : own, here[i + after]);
        last[i] = own;
      }
    }
  }
}

}  // namespace kerneltd
