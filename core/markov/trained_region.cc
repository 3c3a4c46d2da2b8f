#include "core/markov/trained_region.h"

#include <algorithm>

#include "core/markov/markov_spec.h"
#include "core/sampling/sobol_points.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Above this, a box around the paths is nearly all corners, where no path goes and no fit is good.
constexpr size_t kMaxWidenedFeatures = 2;

// A region at most this many times as wide as the box is measured with it.
constexpr double kSimilarWidths = 1.5;

size_t StatesToMeasure(const Process::Shape& shape) { return shape.state_size == 1 ? 128 : 512; }

std::vector<Box> TrainedRegions(const FormulaProcess& process) {
  if (process.shape().horizon || process.shape().feature_count <= kMaxWidenedFeatures) {
    return process.survey().usual;
  }
  return {process.problem().spec().box()};
}

}  // namespace

void SetRegions(const FormulaProcess& process, KernelModel& model) {
  model.regions = TrainedRegions(process);
  model.axes = process.axes();
}

absl::StatusOr<RegionAccuracy> MeasureRegions(const FormulaProcess& process,
                                              std::span<const KernelExpansion> continuation,
                                              const AccuracyEffort& effort,
                                              const RandomStream& random, Pacer& pacer) {
  const Process::Shape& shape = process.shape();
  Columns uniforms;
  SobolPoints(shape.state_size, random).Uniforms(0, StatesToMeasure(shape), uniforms);
  const auto measure = [&](int step, const Box& box) {
    Columns states;
    process.FillBox(box, uniforms, states);
    return MeasureAccuracy(process, continuation, step, states, effort, random, pacer);
  };
  const Box own_box = process.problem().spec().box();
  const std::vector<Box> regions = TrainedRegions(process);
  RegionAccuracy accuracy;
  const auto similar = [](Interval own, Interval whole) {
    return whole.width() <= kSimilarWidths * own.width();
  };
  if (!shape.horizon && std::ranges::equal(own_box, regions.front(), similar)) {
    KTD_ASSIGN_OR_RETURN(accuracy.whole, measure(0, regions.front()));
    return RegionAccuracy{accuracy.whole, accuracy.whole};
  }
  KTD_ASSIGN_OR_RETURN(accuracy.box, measure(0, own_box));
  accuracy.whole = accuracy.box;
  for (int step : StepsToMeasure(shape)) {
    if (step == 0 && regions.front() == own_box) continue;
    KTD_ASSIGN_OR_RETURN(const Accuracy wider, measure(step, BoxAt(regions, step)));
    accuracy.whole = Worst(accuracy.whole, wider);
  }
  return accuracy;
}

}  // namespace kerneltd
