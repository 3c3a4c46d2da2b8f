#include "core/markov/steep_states.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/markov/markov_spec.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Segments along one axis each, which together are as long as the box is wide.
constexpr size_t kSegments = 32;
// A segment is replaced by the steepest of this many parts, until it is shorter than the spacing of
// the finest lattice.
constexpr size_t kParts = 8;
constexpr int kNarrowings = 4;
// This many get neighbours, at distances that halve from this share of the box to about the spacing
// of the finest lattice.
constexpr size_t kFlanked = 4;
constexpr double kFurthestNeighbour = 1.0 / 32;
constexpr size_t kDistances = 11;

// A row for each end of each part, segment after segment. Points are in the unit cube.
Columns PartEnds(const Columns& starts, std::span<const size_t> axes, double part) {
  std::vector<size_t> rows;
  for (size_t segment = 0; segment < kSegments; ++segment) {
    rows.insert(rows.end(), kParts + 1, segment);
  }
  Columns ends;
  SelectRows(starts, rows, ends);
  for (size_t row = 0; row < rows.size(); ++row) {
    ends[axes[rows[row] % axes.size()]][row] += part * static_cast<double>(row % (kParts + 1));
  }
  return ends;
}

// The listed rows of `points`, and then some on either side of the first few, along their segments.
Columns WithNeighbours(const Columns& points, std::vector<size_t> rows,
                       std::span<const size_t> axes) {
  const size_t listed = rows.size();
  for (size_t i = 0; i < std::min(listed, kFlanked); ++i)
    rows.insert(rows.end(), 2 * kDistances, size_t{rows[i]});
  Columns result;
  SelectRows(points, rows, result);
  for (size_t row = listed; row < rows.size(); ++row) {
    const double distance =
        std::ldexp(kFurthestNeighbour, -static_cast<int>((row - listed) / 2 % kDistances));
    double& position = result[axes[rows[row] % axes.size()]][row];
    position = std::clamp(position + (row % 2 == 0 ? distance : -distance), 0.0, 1.0);
  }
  return result;
}

}  // namespace

absl::StatusOr<Columns> SteepStates(const FormulaProcess& process, int step,
                                    const KernelExpansion& continuation, size_t count) {
  std::vector<size_t> axes;
  for (size_t i = 0; i < process.axes().size(); ++i) {
    if (!process.axes()[i].levelled) axes.push_back(i);
  }
  const double per_axis = std::ceil(1.0 * kSegments / axes.size());
  Columns starts;
  SobolPoints(process.axes().size(), RandomStream(0)).Uniforms(0, kSegments, starts);
  for (size_t segment = 0; segment < kSegments; ++segment) {
    starts[axes[segment % axes.size()]][segment] =
        std::floor(1.0 * segment / axes.size()) / per_axis;
  }

  const Box box = process.problem().spec().box();
  const ExpansionEvaluator evaluator(continuation);
  Columns states;
  Appraisal appraisal;
  // For each segment: the usual rise over a part, and how far the steepest part's is from that.
  std::array<double, kSegments> usual;
  std::array<double, kSegments> excess;
  double part = 1 / per_axis;
  for (int narrowing = 0; narrowing < kNarrowings; ++narrowing) {
    part /= kParts;
    process.FillBox(box, PartEnds(starts, axes, part), states, step);
    KTD_RETURN_IF_ERROR(Lookahead(process).Appraise(step, states, &evaluator, appraisal));
    // An action's jump may show in the values only where its overshoot makes it look the best.
    for (size_t action = 0; action < appraisal.continuation.count(); ++action) {
      std::ranges::transform(appraisal.values, appraisal.continuation[action],
                             appraisal.values.begin(), std::plus());
    }
    for (size_t segment = 0; segment < kSegments; ++segment) {
      const double* values = &appraisal.values[segment * (kParts + 1)];
      std::array<double, kParts> rises;
      std::transform(values + 1, values + kParts + 1, values, rises.begin(), std::minus());
      std::array<double, kParts> sorted = rises;
      std::ranges::sort(sorted);
      usual[segment] = narrowing == 0 ? sorted[kParts / 2] : usual[segment] / kParts;
      const auto gap = [&](double rise) { return std::abs(rise - usual[segment]); };
      const auto steepest = std::ranges::max_element(rises, {}, gap);
      excess[segment] = gap(*steepest);
      starts[axes[segment % axes.size()]][segment] += part * (steepest - rises.begin());
    }
  }

  std::vector<size_t> ranked(kSegments);
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](size_t segment) { return excess[segment]; });
  ranked.resize(std::min(count, kSegments));
  process.FillBox(box, WithNeighbours(starts, ranked, axes), states, step);
  return states;
}

}  // namespace kerneltd
