#include "core/options/engines/american/values/stored_checkpoints.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kerneltd {
namespace {

constexpr size_t kWeightsPerKernel = 3;
// Several times what a sweep can make within its work.
constexpr size_t kMostKernels = 1 << 18;
// Sums and products of smaller numbers stay finite.
constexpr double kLargest = 1e150;

bool AreBounded(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < kLargest; });
}

bool IsSound(const GapCentres& gaps, std::span<const double> weights) {
  const size_t count = gaps.centres.size();
  const std::vector<double> sizes = {gaps.smoothness, gaps.edge_layer, gaps.edge_error,
                                     gaps.strip_error};
  const auto are_not_negative = [](std::span<const double> values) {
    return AreBounded(values) &&
           std::ranges::all_of(values, [](double value) { return value >= 0; });
  };
  return count <= kMostKernels && gaps.variances.size() == count &&
         weights.size() == kWeightsPerKernel * count && AreBounded(weights) &&
         AreBounded(gaps.centres) && are_not_negative(gaps.variances) && are_not_negative(sizes) &&
         std::isfinite(gaps.line.constant) && std::isfinite(gaps.line.slope) &&
         gaps.edges.size() <= kMostEdges && AreBounded(gaps.edges);
}

TimeValue TimeValueOf(const GapCentres& gaps, std::span<const double> weights) {
  TimeValue value = {.sum = {.line = gaps.line},
                     .is_exercised_at_zero = gaps.edges.size() % 2 == 1,
                     .smoothness = gaps.smoothness,
                     .edge_layer = gaps.edge_layer,
                     .edge_error = gaps.edge_error,
                     .strip_error = gaps.strip_error};
  for (const double edge : gaps.edges) value.edges.push_back({edge});
  for (size_t k = 0; k < gaps.centres.size(); ++k) {
    const std::span<const double> own = weights.subspan(kWeightsPerKernel * k);
    value.sum.Add({own[0], own[1], own[2], gaps.centres[k], gaps.variances[k]});
  }
  return value;
}

}  // namespace

KernelExpansion ToExpansion(const Checkpoint& checkpoint) {
  const TimeValue& value = checkpoint.value;
  GapCentres gaps = {.time = checkpoint.time,
                     .line = value.sum.line,
                     .smoothness = value.smoothness,
                     .edge_layer = value.edge_layer,
                     .edge_error = value.edge_error,
                     .strip_error = value.strip_error};
  for (const Edge& edge : value.edges)
    gaps.edges.push_back(std::max(edge.log_price, -kMaxLogPrice));
  std::vector<double> weights;
  for (const GapBlock& block : value.sum.blocks) {
    for (int k = 0; k < block.count; ++k) {
      gaps.centres.push_back(block.centres[k]);
      gaps.variances.push_back(block.variances[k]);
      weights.insert(weights.end(), {block.cash[k], block.asset[k], block.asset_at_centre[k]});
    }
  }
  return {.centres = std::move(gaps), .weights = std::move(weights)};
}

absl::StatusOr<std::vector<Checkpoint>> CheckpointsOf(std::span<const KernelExpansion> expansions,
                                                      double expiry) {
  std::vector<Checkpoint> checkpoints;
  double later = expiry;
  for (const KernelExpansion& expansion : expansions) {
    const auto* gaps = std::get_if<GapCentres>(&expansion.centres);
    if (gaps == nullptr || !IsSound(*gaps, expansion.weights) ||
        !(gaps->time >= 0 && gaps->time < later)) {
      return absl::InvalidArgumentError("an expansion is not an American option's time value");
    }
    later = gaps->time;
    checkpoints.push_back({gaps->time, TimeValueOf(*gaps, expansion.weights)});
  }
  return checkpoints;
}

}  // namespace kerneltd
