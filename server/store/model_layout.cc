#include "server/store/model_layout.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/support/status_macros.h"
#include "server/messages/lattice_messages.h"

namespace kerneltd {
namespace {

struct EngineName {
  EngineKind kind;
  storage::ModelLayout::Engine stored;
};

constexpr EngineName kEngines[] = {
    {EngineKind::kSampled, storage::ModelLayout::ENGINE_SAMPLED},
    {EngineKind::kBermudan, storage::ModelLayout::ENGINE_BERMUDAN},
    {EngineKind::kAmerican, storage::ModelLayout::ENGINE_AMERICAN},
    {EngineKind::kLattice, storage::ModelLayout::ENGINE_LATTICE},
    {EngineKind::kSmallBasket, storage::ModelLayout::ENGINE_SMALL_BASKET},
    {EngineKind::kSmile, storage::ModelLayout::ENGINE_SMILE},
};

}  // namespace

storage::ModelLayout ToLayout(const KernelModel& kernels) {
  storage::ModelLayout layout;
  layout.set_engine(std::ranges::find(kEngines, kernels.engine, &EngineName::kind)->stored);
  layout.set_expansion_count(kernels.continuation.size());
  for (const Box& region : kernels.regions) {
    layout.add_region_sizes(region.size());
    for (const Interval& side : region) {
      layout.add_region_bounds(side.low);
      layout.add_region_bounds(side.high);
    }
  }
  for (const StateAxis& axis : kernels.axes) {
    layout.add_axis_lows(axis.range.low);
    layout.add_axis_highs(axis.range.high);
    layout.add_axis_levelled(axis.levelled);
    layout.add_axis_centres(axis.centre);
    layout.add_axis_scales(axis.scale);
  }
  layout.set_negated(kernels.negated);
  if (kernels.features) {
    layout.mutable_features()->set_proxy(kernels.features->proxy);
    layout.mutable_features()->set_shares(kernels.features->shares);
  }
  layout.set_density(kernels.density);
  layout.set_tolerance(kernels.tolerance);
  if (!kernels.lattice.terms.empty()) *layout.mutable_lattice() = ToMessage(kernels.lattice);
  return layout;
}

absl::StatusOr<KernelModel> FromLayout(const storage::ModelLayout& layout) {
  const auto& sizes = layout.region_sizes();
  if (layout.expansion_count() > kMaxStoredSteps ||
      static_cast<size_t>(sizes.size()) > kMaxStoredSteps) {
    return absl::InvalidArgumentError("it has too many steps");
  }
  const int axes = layout.axis_lows_size();
  if (2 * std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != layout.region_bounds_size() ||
      layout.axis_highs_size() != axes || layout.axis_levelled_size() != axes ||
      layout.axis_centres_size() != axes || layout.axis_scales_size() != axes) {
    return absl::InvalidArgumentError("the sizes of its regions or axes disagree");
  }

  const auto* engine = std::ranges::find(kEngines, layout.engine(), &EngineName::stored);
  if (engine == std::end(kEngines)) return absl::InvalidArgumentError("it names no known engine");

  KernelModel kernels = {.engine = engine->kind};
  auto bound = layout.region_bounds().begin();
  for (const uint32_t size : sizes) {
    for (Interval& side : kernels.regions.emplace_back(size)) {
      side.low = *bound++;
      side.high = *bound++;
    }
  }
  for (int axis = 0; axis < axes; ++axis) {
    kernels.axes.push_back({.range = {layout.axis_lows(axis), layout.axis_highs(axis)},
                            .levelled = layout.axis_levelled(axis),
                            .centre = layout.axis_centres(axis),
                            .scale = layout.axis_scales(axis)});
  }
  kernels.negated = layout.negated();
  if (layout.has_features())
    kernels.features = {layout.features().proxy(), layout.features().shares()};
  kernels.density = layout.density();
  kernels.tolerance = layout.tolerance();
  KTD_ASSIGN_OR_RETURN(kernels.lattice, FromMessage(layout.lattice()));
  return kernels;
}

}  // namespace kerneltd
