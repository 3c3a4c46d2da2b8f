#include "core/markov/lattice/solve/expectation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/kernels/tents/tent_axis.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr double kTaskWork = 2e5;
// For each entry of a matrix that multiplies one vector, or each of many.
constexpr double kLoneEntryWork = 0.5;
constexpr double kEntryWork = 0.12;
constexpr double kCurvatureWork = 3;
constexpr size_t kBatchRows = 4096;

}  // namespace

Expectation::Expectation(const Analysis& analysis, const Lattice& lattice, Meter& meter)
    : meter_(meter), node_count_(lattice.features[0].size()) {
  const std::vector<TentAxis>& axes = lattice.features[0].axes;
  size_t earlier = 0;
  for (size_t index = 0; index < analysis.parts.blocks.size(); ++index) {
    const Block& block = analysis.parts.blocks[index];
    if (!block.noisy) {
      plain_count_ *= axes[block.features[0]].size();
      continue;
    }
    Factor& factor = factors_.emplace_back(Integration::OfBlock(analysis, lattice, index, meter));
    factor.timed = analysis.block_plans[index].timed;
    std::vector<std::vector<uint32_t>> offsets;
    for (size_t axis = 0; axis < earlier; ++axis) offsets.emplace_back(axes[axis].size());
    size_t stride = 1;
    for (auto feature = block.features.rbegin(); feature != block.features.rend(); ++feature) {
      const size_t size = axes[*feature].size();
      if (*feature < offsets.size()) {
        for (size_t node = 0; node < size; ++node) offsets[*feature][node] = node * stride;
      } else {
        factor.own_rows *= size;
        ++earlier;
      }
      stride *= size;
    }
    factor.first_rows = OuterProduct<uint32_t>(offsets, 0, std::plus());
  }
}

absl::StatusOr<bool> Expectation::MoveTo(int step) {
  bool changed = false;
  for (Factor& factor : factors_) {
    if (!factor.timed && factor.matrix.weights.rows() > 0) continue;
    KTD_ASSIGN_OR_RETURN(factor.matrix, factor.integration.Transitions(step));
    changed = true;
  }
  return changed;
}

absl::Status Expectation::ApplyFactor(const Factor& factor, std::span<const double> values,
                                      bool curved, std::span<double> results) {
  const TentCentres& targets = factor.integration.targets();
  const size_t slice = values.size() / factor.first_rows.size();
  const size_t width = slice / targets.size();
  absl::InlinedVector<const double*, 4> layers = {values.data()};
  curvatures_.resize(std::max(curvatures_.size(), targets.axes.size()));
  for (size_t axis = 0; curved && axis < targets.axes.size(); ++axis) {
    if (!IsCurved(targets.axes[axis])) continue;
    KTD_RETURN_IF_ERROR(meter_.Spend(kCurvatureWork * values.size()));
    curvatures_[axis].resize(values.size());
    Curvatures(targets.axes[axis], targets.Stride(axis) * width, values, curvatures_[axis]);
    layers.push_back(curvatures_[axis].data());
  }

  const SparseMatrix& matrix = factor.matrix.weights;
  const double entries = static_cast<double>(layers.size() * matrix.columns.size()) / matrix.rows();
  const double row_work = 4 + entries * (kLoneEntryWork + kEntryWork * (width - 1));
  const Batches batches{results.size() / width, static_cast<size_t>(kTaskWork / row_work) + 1};
  return meter_.ForEach(batches.parts(), row_work * batches.count, [&](size_t batch) {
    absl::InlinedVector<const double*, 4> inputs(layers.size());
    const size_t end = batches.first(batch) + batches.size_of(batch);
    for (size_t row = batches.first(batch); row < end;) {
      const size_t outer = row / factor.own_rows;
      const size_t own = row % factor.own_rows;
      const size_t count = std::min(end - row, factor.own_rows - own);
      for (size_t k = 0; k < layers.size(); ++k) inputs[k] = layers[k] + outer * slice;
      Multiply(matrix, factor.first_rows[outer] + own, inputs, width,
               results.subspan(row * width, count * width));
      row += count;
    }
    return absl::OkStatus();
  });
}

absl::Status Expectation::Apply(std::span<const double> values, bool curved,
                                std::span<double> expected) {
  if (factors_.empty()) std::ranges::copy(values, expected.begin());
  for (size_t index = 0; index < factors_.size(); ++index) {
    const Factor& factor = factors_[index];
    std::span<double> results = expected;
    if (index + 1 < factors_.size()) {
      const size_t size = values.size() / factor.integration.targets().size() * factor.own_rows;
      if (size > 8 * kMostNodes) return absl::ResourceExhaustedError("the lattice is too large");
      std::vector<double>& buffer = buffers_[index % 2];
      buffer.resize(std::max(buffer.size(), size));
      results = std::span(buffer).first(size);
    }
    KTD_RETURN_IF_ERROR(ApplyFactor(factor, values, curved, results));
    values = results;
  }
  return absl::OkStatus();
}

template <typename Visit>
size_t Expectation::ForRows(size_t node, Visit visit) const {
  auto rest = static_cast<uint32_t>(node / plain_count_);
  for (auto factor = factors_.rbegin(); factor != factors_.rend(); ++factor) {
    const uint32_t own = rest % static_cast<uint32_t>(factor->own_rows);
    rest /= static_cast<uint32_t>(factor->own_rows);
    visit(*factor, factor->first_rows[rest] + own);
  }
  return node % plain_count_;
}

std::vector<Flaws> Expectation::FindFlaws() const {
  const auto sound = [](const Factor& factor) {
    return std::ranges::max(factor.matrix.flaws) == 0;
  };
  if (std::ranges::all_of(factors_, sound)) return {};
  std::vector<Flaws> flaws(node_count_);
  for (size_t node = 0; node < node_count_; node += plain_count_) {
    Flaws own = 0;
    ForRows(node, [&](const Factor& factor, size_t row) { own |= factor.matrix.flaws[row]; });
    std::fill_n(&flaws[node], plain_count_, own);
  }
  return flaws;
}

absl::StatusOr<std::optional<SparseMatrix>> Expectation::After(const SparseMatrix& policy,
                                                               double most) {
  double terms = 0;
  for (uint32_t node : policy.columns) {
    double own = 1;
    ForRows(node, [&](const Factor& factor, size_t row) {
      own *= factor.matrix.weights.starts[row + 1] - factor.matrix.weights.starts[row];
    });
    terms += own;
  }
  if (terms > most) return std::nullopt;

  const Batches batches{policy.rows(),
                        static_cast<size_t>(kBatchRows * 8 * policy.rows() / (terms + 1)) + 1};
  std::vector<SparseMatrix> parts(batches.parts());
  const auto multiply_out = [&](size_t batch) {
    RowBuilder builder(parts[batch]);
    std::vector<std::pair<size_t, double>> product;
    std::vector<std::pair<size_t, double>> longer;
    for (size_t row = batches.first(batch), left = batches.size_of(batch); left > 0;
         ++row, --left) {
      for (size_t entry = policy.starts[row]; entry < policy.starts[row + 1]; ++entry) {
        product = {{0, policy.layers[0][entry]}};
        size_t stride = plain_count_;
        const size_t plain = ForRows(policy.columns[entry], [&](const Factor& factor, size_t own) {
          const SparseMatrix& matrix = factor.matrix.weights;
          longer.clear();
          for (size_t i = matrix.starts[own]; i < matrix.starts[own + 1]; ++i) {
            for (const auto& [column, weight] : product) {
              longer.emplace_back(matrix.columns[i] * stride + column,
                                  matrix.layers[0][i] * weight);
            }
          }
          std::swap(product, longer);
          stride *= factor.integration.targets().size();
        });
        for (const auto& [column, weight] : product) *builder.Add(column + plain) += weight;
      }
      // Every row has its diagonal, for the factorisation.
      builder.Add(row);
      builder.EndRow();
    }
    return absl::OkStatus();
  };
  KTD_RETURN_IF_ERROR(
      meter_.ForEach(parts.size(), 12 * terms + 40.0 * policy.rows(), multiply_out));
  return Stack(std::move(parts));
}

bool Expectation::exact() const {
  return std::ranges::all_of(factors_,
                             [](const Factor& factor) { return factor.integration.exact(); });
}

}  // namespace kerneltd::lattice
