#include "core/kernels/expansion_evaluator.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "core/kernels/lines/lattice_stencils.h"
#include "core/kernels/scattered/neighbour_search.h"
#include "core/linalg/column_products.h"

namespace kerneltd {
namespace {

// Rows at a time, so that a batch of any size works in the first two levels of cache.
constexpr size_t kChunkRows = 256;

struct Scratch {
  Columns features;
  Columns coordinates;
  Columns sums;
  LatticeStencils stencils;
  Neighbours neighbours;
  std::vector<double> averaging_weights;
};

// Solvers evaluate small batches millions of times, and allocation would be much of the cost.
Scratch& ThreadScratch() {
  thread_local Scratch scratch;
  return scratch;
}

// In each row, the first of the outputs that are wanted.
struct FirstOutputs {
  size_t operator[](size_t row) const { return levels.empty() ? first : levels[row] * count; }

  size_t first = 0;
  size_t count = 0;
  std::span<const int> levels;
};

void SumLattice(const KernelExpansion& expansion, const FirstOutputs& wanted, Scratch& scratch) {
  const auto& lattice = std::get<LatticeCentres>(expansion.centres);
  if (lattice.normalised) {
    // An average goes on level beyond the last node.
    for (size_t axis = 0; axis < lattice.counts.size(); ++axis) {
      const double last = lattice.counts[axis] - 1;
      for (double& position : scratch.coordinates[axis]) position = std::clamp(position, 0.0, last);
    }
  }
  scratch.stencils.Place(lattice.counts, scratch.coordinates, {&lattice.bandwidth, 1});
  if (lattice.normalised) scratch.stencils.Normalise();
  const size_t nodes = expansion.weights.size() / expansion.output_count;
  for (size_t output = 0; output < wanted.count; ++output) {
    for (size_t row = 0; row < scratch.sums.rows(); ++row) {
      scratch.sums[output][row] =
          scratch.stencils.Dot(row, &expansion.weights[(wanted[row] + output) * nodes]);
    }
  }
}

void AverageNeighbours(const KernelExpansion& expansion, const NeighbourSearch& search,
                       const FirstOutputs& wanted, Scratch& scratch) {
  const auto& centres = std::get<ScatteredCentres>(expansion.centres);
  const Neighbours& found = scratch.neighbours;
  search.Find(scratch.coordinates, centres.neighbours, scratch.neighbours);
  AveragingWeights(expansion.shape, centres.bandwidths, found, scratch.averaging_weights);
  for (size_t output = 0; output < wanted.count; ++output) {
    for (size_t row = 0; row < scratch.sums.rows(); ++row) {
      const double* values = &expansion.weights[(wanted[row] + output) * centres.bandwidths.size()];
      double sum = 0;
      for (size_t i = row * found.per_point; i < (row + 1) * found.per_point; ++i) {
        sum += scratch.averaging_weights[i] * values[found.indices[i]];
      }
      scratch.sums[output][row] = sum;
    }
  }
}

// Unless the trend is a constant, every row wants the same outputs.
void AddTrends(const Trend& trend, const FirstOutputs& wanted, Scratch& scratch) {
  for (size_t output = 0; output < wanted.count && !trend.coefficients.empty(); ++output) {
    const std::span<double> sums = scratch.sums[output];
    if (wanted.levels.empty()) {
      AddTrend(trend, wanted.first + output, scratch.features, sums);
      continue;
    }
    for (size_t row = 0; row < sums.size(); ++row) {
      sums[row] += trend.coefficients[wanted[row] + output];
    }
  }
}

}  // namespace

ExpansionEvaluator::ExpansionEvaluator(const KernelExpansion& expansion, Precision precision)
    : expansion_(&expansion) {
  const auto* centres = std::get_if<ScatteredCentres>(&expansion.centres);
  if (centres == nullptr || centres->bandwidths.empty()) return;
  if (centres->neighbours > 0) {
    search_ = std::make_shared<NeighbourSearch>(centres->coordinates, centres->bandwidths.size());
  } else {
    sum_.emplace(expansion.shape, *centres, precision);
  }
}

void ExpansionEvaluator::Evaluate(const Columns& features, Columns& outputs) const {
  Evaluate(features, 0, expansion_->output_count, outputs);
}

void ExpansionEvaluator::Evaluate(const Columns& features, int first, int count,
                                  Columns& outputs) const {
  EvaluateInChunks(features, first, {}, count, outputs);
}

void ExpansionEvaluator::EvaluateInChunks(const Columns& features, size_t first,
                                          std::span<const int> levels, size_t count,
                                          Columns& outputs) const {
  const KernelExpansion& expansion = *expansion_;
  const size_t centres = expansion.weights.size() / expansion.output_count;
  Scratch& scratch = ThreadScratch();
  outputs.Resize(count, features.rows());
  for (size_t row = 0; row < features.rows(); row += kChunkRows) {
    const size_t rows = std::min(kChunkRows, features.rows() - row);
    scratch.features.Resize(features.count(), rows);
    for (size_t i = 0; i < features.count(); ++i) {
      std::copy_n(&features[i][row], rows, scratch.features[i].begin());
    }
    ApplyMetric(expansion.metric, scratch.features, scratch.coordinates);
    scratch.sums.Resize(count, rows);
    const FirstOutputs wanted{first, count, levels.empty() ? levels : levels.subspan(row)};
    if (sum_) {
      const auto weights = std::span(expansion.weights).subspan(first * centres, count * centres);
      sum_->Sum(scratch.coordinates, weights, scratch.sums);
    } else if (search_) {
      AverageNeighbours(expansion, *search_, wanted, scratch);
    } else if (centres > 0) {
      SumLattice(expansion, wanted, scratch);
    } else {
      std::fill_n(scratch.sums.data(), count * rows, 0.0);
    }
    AddTrends(expansion.trend, wanted, scratch);
    for (size_t output = 0; output < count; ++output) {
      std::ranges::copy(scratch.sums[output], &outputs[output][row]);
    }
  }
}

void ExpansionEvaluator::EvaluateLevels(const Columns& features, std::span<const int> levels,
                                        int count, Columns& outputs) const {
  if (expansion_->output_count == count) return Evaluate(features, outputs);
  if (!sum_ && expansion_->trend.degree == 0) {
    return EvaluateInChunks(features, 0, levels, count, outputs);
  }
  // A SIMD sum takes one set of weights for all its rows, so the levels go one at a time.
  outputs.Resize(count, features.rows());
  std::vector<size_t> order(features.rows());
  for (size_t row = 0; row < order.size(); ++row) order[row] = row;
  std::ranges::stable_sort(order, {}, [&](size_t row) { return levels[row]; });
  Columns gathered;
  Columns values;
  for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    const int level = levels[order[begin]];
    while (end < order.size() && levels[order[end]] == level) ++end;
    gathered.Resize(features.count(), end - begin);
    for (size_t i = 0; i < features.count(); ++i) {
      for (size_t k = begin; k < end; ++k) gathered[i][k - begin] = features[i][order[k]];
    }
    Evaluate(gathered, level * count, count, values);
    for (int output = 0; output < count; ++output) {
      for (size_t k = begin; k < end; ++k) outputs[output][order[k]] = values[output][k - begin];
    }
  }
}

size_t CoordinateCount(const Metric& metric, size_t feature_count) {
  return metric.matrix.empty() ? feature_count : metric.offset.size();
}

void ApplyMetric(const Metric& metric, const Columns& features, Columns& coordinates) {
  const size_t count = features.count();
  coordinates.Resize(CoordinateCount(metric, count), features.rows());
  if (metric.matrix.empty()) {
    std::copy_n(features.data(), count * features.rows(), coordinates.data());
    return;
  }
  CombineColumns(features, metric.matrix, coordinates);
  for (size_t axis = 0; axis < coordinates.count(); ++axis) {
    const double offset = metric.offset[axis];
    for (double& coordinate : coordinates[axis]) coordinate += offset;
  }
}

size_t TrendTermCount(int degree, size_t feature_count) {
  if (degree == 0) return 1;
  return degree == 1 ? 1 + feature_count : (feature_count + 1) * (feature_count + 2) / 2;
}

void AddTrend(const Trend& trend, size_t output, const Columns& features, std::span<double> sums) {
  const size_t count = features.count();
  const double* coefficient = &trend.coefficients[output * TrendTermCount(trend.degree, count)];
  const double constant = *coefficient++;
  for (double& sum : sums) sum += constant;
  for (size_t i = 0; trend.degree >= 1 && i < count; ++i) {
    AddScaled(features[i], *coefficient++, 0, sums);
  }
  for (size_t i = 0; trend.degree >= 2 && i < count; ++i) {
    for (size_t j = i; j < count; ++j) {
      const double scale = *coefficient++;
      for (size_t row = 0; row < sums.size(); ++row) {
        sums[row] += scale * features[i][row] * features[j][row];
      }
    }
  }
}

void TrendTerms(int degree, const Columns& features, Columns& terms) {
  const size_t count = features.count();
  terms.Resize(TrendTermCount(degree, count), features.rows());
  std::ranges::fill(terms[0], 1.0);
  if (degree >= 1) std::copy_n(features.data(), count * features.rows(), terms[1].data());
  size_t term = 1 + count;
  for (size_t i = 0; degree >= 2 && i < count; ++i) {
    for (size_t j = i; j < count; ++j) {
      std::ranges::transform(features[i], features[j], terms[term++].begin(), std::multiplies());
    }
  }
}

}  // namespace kerneltd
