#include "core/solvers/kbrl/averager.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/lines/lattice_stencils.h"
#include "core/linalg/column_math.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// In spacings. Wider kernels blur the values at every step, and narrower ones pull a point toward
// its nearest node. At this one the three nearest nodes of an axis hold over 99% of the weight.
constexpr double kLatticeBandwidth = 0.45;
constexpr int kLinksPerAxis = 3;

// Scattered kernels' bandwidths, as shares of the distance to the last neighbour that counts.
constexpr double kGaussianShare = 0.35;
constexpr double kLaplaceShare = 0.2;

// Each takes a few milliseconds.
constexpr size_t kCentresPerPoll = 1024;
constexpr uint32_t kComparisonsPerPoll = 1 << 16;

// Whether a node is next to a NaN along an axis. Wrapping around an edge only adds a few.
bool BordersGap(std::span<const int> counts, std::span<const double> values, size_t node) {
  size_t stride = 1;
  for (size_t axis = counts.size(); axis-- > 0; stride *= counts[axis]) {
    if (node >= stride && std::isnan(values[node - stride])) return true;
    if (node + stride < values.size() && std::isnan(values[node + stride])) return true;
  }
  return false;
}

// Gives each NaN among `values` the value of the nearest of `points` that has one. On a lattice,
// that one borders the gap.
void FillGaps(const Columns& points, const LatticeCentres* lattice, std::span<double> values) {
  std::vector<size_t> known;
  std::vector<size_t> missing;
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) {
      missing.push_back(i);
    } else if (lattice == nullptr || BordersGap(lattice->counts, values, i)) {
      known.push_back(i);
    }
  }
  if (missing.empty()) return;
  if (known.empty()) return std::fill(values.begin(), values.end(), 0.0);
  Columns selected;
  SelectRows(points, known, selected);
  const NeighbourSearch search(selected);
  SelectRows(points, missing, selected);
  Neighbours nearest;
  search.Find(selected, 1, nearest);
  for (size_t i = 0; i < missing.size(); ++i) {
    values[missing[i]] = values[known[nearest.indices[i]]];
  }
}

}  // namespace

Averager Averager::OnLattice(const Box& box, size_t count) {
  const double per_axis = std::pow(count, 1.0 / box.size());
  std::vector<int> counts(box.size(), std::max(static_cast<int>(per_axis), kLinksPerAxis));
  counts.back() = std::max(counts.back() / kLatticeBlock, 1) * kLatticeBlock;
  std::vector<double> spacings;
  size_t nodes = 1;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    spacings.push_back(box[axis].width() / (counts[axis] - 1));
    nodes *= counts[axis];
  }
  Averager averager;
  averager.features_.Resize(box.size(), nodes);
  for (size_t node = 0; node < nodes; ++node) {
    for (size_t axis = box.size(), rest = node; axis-- > 0; rest /= counts[axis]) {
      averager.features_[axis][node] = box[axis].low + spacings[axis] * (rest % counts[axis]);
    }
  }
  averager.layout_ = {.feature_count = static_cast<int>(box.size()),
                      .metric = AxisMetric(box, spacings),
                      .centres = LatticeCentres{counts, kLatticeBandwidth, /*normalised=*/true}};
  return averager;
}

// Enough to surround a point, or to cover a given bandwidth to three times its length.
int Averager::NeighbourCount(size_t dimensions, bool given_bandwidth) {
  return static_cast<int>(given_bandwidth ? std::min(64.0, 2 * std::pow(4, dimensions))
                                          : std::min<size_t>(16, 4 * dimensions));
}

// A k-d tree slows with each dimension, until it looks at most of the centres.
double Averager::SearchNanoseconds(size_t dimensions) {
  return 150 * std::pow(2, std::min<size_t>(dimensions, 10));
}

Averager Averager::OnPoints(Columns features, const Kernels& kernels) {
  Box origin;
  for (size_t axis = 0; axis < features.count(); ++axis) origin.push_back({features[axis][0]});
  Averager averager;
  averager.layout_ = {.feature_count = static_cast<int>(features.count()),
                      .shape = kernels.shape,
                      .metric = AxisMetric(origin, kernels.units)};
  Columns points;
  ApplyMetric(averager.layout_.metric, features, points);
  averager.features_ = std::move(features);
  averager.search_ = std::make_shared<NeighbourSearch>(points);
  ScatteredCentres centres{Flatten(points),
                           std::vector<double>(points.rows(), kernels.bandwidth.value_or(1)),
                           NeighbourCount(points.count(), kernels.bandwidth.has_value())};
  if (!kernels.bandwidth && kernels.exhaustive) {
    centres.neighbours = 1;
  } else if (!kernels.bandwidth) {
    const double share = kernels.shape == KernelShape::kGaussian ? kGaussianShare : kLaplaceShare;
    Columns batch;
    Neighbours found;
    for (size_t first = 0; first < points.rows() && !Interrupted(); first += kCentresPerPoll) {
      SliceRows(points, first, std::min(kCentresPerPoll, points.rows() - first), batch);
      averager.search_->Find(batch, centres.neighbours + 1, found);
      for (size_t i = 0; i < batch.rows(); ++i) {
        const double square = found.squared_distances[(i + 1) * found.per_point - 1];
        if (square > 1e-200) centres.bandwidths[first + i] = share * std::sqrt(square);
      }
    }
  }
  averager.layout_.centres = std::move(centres);
  return averager;
}

void Averager::Link(const Columns& features, Links& links) const {
  Columns points;
  ApplyMetric(layout_.metric, features, points);
  if (!search_) return LinkOnLattice(points, links);
  const auto& centres = std::get<ScatteredCentres>(layout_.centres);
  Neighbours found;
  search_->Find(points, centres.neighbours, found);
  AveragingWeights(layout_.shape, centres.bandwidths, found, links.weights);
  links.per_point = found.per_point;
  links.centres = std::move(found.indices);
}

void Averager::LinkOnLattice(const Columns& positions, Links& links) const {
  const std::vector<int>& counts = std::get<LatticeCentres>(layout_.centres).counts;
  const size_t rows = positions.rows();
  links.per_point = std::lround(std::pow(kLinksPerAxis, counts.size()));
  links.centres.assign(rows * links.per_point, 0);
  links.weights.assign(rows * links.per_point, 1);
  std::vector<int> starts(rows);
  std::vector<double> factors(rows * kLinksPerAxis);
  for (size_t axis = 0, filled = 1; axis < counts.size(); ++axis, filled *= kLinksPerAxis) {
    for (size_t row = 0; row < rows; ++row) {
      const double position = std::min(std::max(0.0, positions[axis][row]), counts[axis] - 1.0);
      starts[row] = std::min(static_cast<int>(position - 0.5), counts[axis] - kLinksPerAxis);
      for (int i = 0; i < kLinksPerAxis; ++i) {
        const double gap = (starts[row] + i - position) * (1 / kLatticeBandwidth);
        factors[row * kLinksPerAxis + i] = -0.5 * gap * gap;
      }
    }
    ExpEach(factors, factors);
    // Each link so far splits in three, from the last so that none is overwritten early.
    for (size_t row = 0; row < rows; ++row) {
      const double* factor = &factors[row * kLinksPerAxis];
      const double scale = 1 / std::reduce(factor, factor + kLinksPerAxis);
      uint32_t* centres = &links.centres[row * links.per_point];
      double* weights = &links.weights[row * links.per_point];
      for (size_t link = filled; link-- > 0;) {
        const uint32_t first = centres[link] * counts[axis] + starts[row];
        const double weight = weights[link] * scale;
        for (int i = 0; i < kLinksPerAxis; ++i) {
          centres[link * kLinksPerAxis + i] = first + i;
          weights[link * kLinksPerAxis + i] = weight * factor[i];
        }
      }
    }
  }
}

std::vector<uint32_t> Averager::Nearest(const Columns& features) const {
  Columns points;
  ApplyMetric(layout_.metric, features, points);
  if (search_) {
    Neighbours found;
    search_->Find(points, 1, found);
    return std::move(found.indices);
  }
  std::vector<uint32_t> nearest;
  const std::vector<int>& counts = std::get<LatticeCentres>(layout_.centres).counts;
  for (size_t row = 0; row < points.rows(); ++row) {
    uint32_t node = 0;
    for (size_t axis = 0; axis < counts.size(); ++axis) {
      node =
          node * counts[axis] + std::lround(std::clamp(points[axis][row], 0.0, counts[axis] - 1.0));
    }
    nearest.push_back(node);
  }
  return nearest;
}

KernelExpansion Averager::Expansion(std::vector<double> values) const {
  Columns points;
  ApplyMetric(layout_.metric, features_, points);
  for (size_t first = 0; first < values.size(); first += size()) {
    FillGaps(points, std::get_if<LatticeCentres>(&layout_.centres), {&values[first], size()});
  }
  KernelExpansion expansion = layout_;
  expansion.output_count = static_cast<int>(values.size() / size());
  expansion.weights = std::move(values);
  return expansion;
}

std::vector<size_t> DistinctRows(const Columns& columns) {
  const auto before = [&](size_t left, size_t right) {
    for (size_t axis = 0; axis < columns.count(); ++axis) {
      const std::span<const double> values = columns[axis];
      if (values[left] != values[right]) return values[left] < values[right];
    }
    return false;
  };
  std::vector<size_t> rows(columns.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const bool sorted = Escape::Run([&](Escape& escape) {
    std::ranges::sort(rows, [&](size_t left, size_t right) {
      escape.Poll(kComparisonsPerPoll);
      return before(left, right);
    });
  });
  if (!sorted) return {0};
  const auto equal = [&](size_t left, size_t right) { return !before(left, right); };
  rows.erase(std::unique(rows.begin(), rows.end(), equal), rows.end());
  return rows;
}

}  // namespace kerneltd
