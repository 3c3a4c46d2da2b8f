#include "core/markov/regression/axis_choice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/markov/regression/state_layout.h"

namespace kerneltd {
namespace {

// The most outputs, over all steps, that levels may bring: when they are the whole state, so that
// each is one number, and when each is a function.
constexpr double kMaxTableEntries = 1 << 23;
constexpr double kMaxFunctions = 1 << 18;
// Each level costs a whole solution over the continuous variables.
constexpr double kMaxLevels[] = {1 << 18, 1 << 10, 1 << 7};

// A variable that is never negative moves in proportion to its size if its box spans this ratio, or
// if it goes this many times above the box.
constexpr double kProportionalRatio = 30;
constexpr double kProportionalOvershoot = 4;
// A range this many times wider than the box would leave it too few kernels.
constexpr double kDilutingRatio = 4;
// Above two dimensions a quadratic trend does much of the work, and needs the state's own scale.
constexpr size_t kMaxCompressedDimensions = 2;

double LevelLimit(const MarkovSpec& spec, size_t feature_count) {
  // A search for the fixed point holds as much as several steps' outputs would.
  constexpr double kStepsForNoHorizon = 8;
  const double outputs_per_level = std::max<double>(spec.actions.size(), 1) *
                                   (spec.horizon > 0 ? spec.horizon : kStepsForNoHorizon);
  const double outputs = feature_count == 0 ? kMaxTableEntries : kMaxFunctions;
  return std::clamp(outputs / outputs_per_level, 1.0,
                    kMaxLevels[std::min<size_t>(feature_count, 2)]);
}

// Poor policies stretch the reach of a queue far beyond what matters. Halves the margins around the
// usual box, down to a quarter of its width. Returns whether any changed.
bool TrimLevels(const Box& usual, std::vector<StateAxis>& axes) {
  bool trimmed = false;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i].levelled) continue;
    const auto trim = [&](double margin) {
      return std::min(margin, std::ceil(std::max(margin / 2, usual[i].width() / 4)));
    };
    const Interval before = axes[i].range;
    axes[i].range = {usual[i].low - trim(usual[i].low - before.low),
                     usual[i].high + trim(before.high - usual[i].high)};
    trimmed = trimmed || axes[i].range != before;
  }
  return trimmed;
}

void ChooseLevels(const MarkovSpec& spec, const ReachableSet& reachable,
                  std::vector<StateAxis>& axes) {
  while (LevelCount(axes) > LevelLimit(spec, FeatureAxisCount(axes))) {
    if (TrimLevels(reachable.usual.back(), axes)) continue;
    const auto widest = std::ranges::max_element(
        axes, {}, [](const StateAxis& axis) { return axis.levelled ? axis.range.width() : -1; });
    widest->levelled = false;
    widest->range = reachable.reach.back()[widest - axes.begin()];
  }
}

void Warp(Interval box, Interval usual, bool may_compress, StateAxis& axis) {
  const Interval range = axis.range;
  const bool proportional = (box.low > 0 && box.high > kProportionalRatio * box.low) ||
                            (box.high > 0 && range.high > kProportionalOvershoot * box.high);
  if (proportional && (range.low > 0 || (range.low == 0 && may_compress))) {
    // Above its scale, asinh is a logarithm.
    const double smallest = box.low > 0 ? box.low : box.high / kProportionalRatio;
    axis.centre = 0;
    axis.scale = box.low > 0 && range.low > 0 ? range.low : smallest;
    return;
  }
  const double core = std::max(box.width(), usual.width() / (kDilutingRatio * kDilutingRatio));
  if (may_compress && core > 0 && range.width() > kDilutingRatio * core) axis.scale = core / 2;
}

}  // namespace

std::vector<StateAxis> ChooseAxes(const MarkovSpec& spec, const ReachableSet& reachable,
                                  bool may_warp) {
  std::vector<StateAxis> axes;
  for (size_t i = 0; i < spec.state.size(); ++i) {
    const Interval range = reachable.reach.back()[i];
    // A variable that never changes is one level, which spares the kernels a dimension.
    axes.push_back({.range = range, .levelled = spec.state[i].integer || range.width() == 0});
  }
  ChooseLevels(spec, reachable, axes);
  const bool may_compress = FeatureAxisCount(axes) <= kMaxCompressedDimensions;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].levelled) continue;
    const Interval box = spec.state[i].box;
    axes[i].centre = std::midpoint(box.low, box.high);
    if (may_warp) Warp(box, reachable.usual.back()[i], may_compress, axes[i]);
  }
  return axes;
}

}  // namespace kerneltd
