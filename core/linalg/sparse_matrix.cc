#include "core/linalg/sparse_matrix.h"

#include <algorithm>
#include <utility>

namespace kerneltd {

SparseMatrix Stack(std::vector<SparseMatrix> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  size_t entries = 0;
  for (const SparseMatrix& part : parts) entries += part.columns.size();
  SparseMatrix whole{.layers = std::vector<std::vector<double>>(parts[0].layers.size())};
  whole.columns.reserve(entries);
  for (std::vector<double>& layer : whole.layers) layer.reserve(entries);
  for (SparseMatrix& part : parts) {
    for (size_t row = 1; row <= part.rows(); ++row) {
      whole.starts.push_back(whole.columns.size() + part.starts[row]);
    }
    whole.columns.insert(whole.columns.end(), part.columns.begin(), part.columns.end());
    for (size_t k = 0; k < whole.layers.size(); ++k) {
      whole.layers[k].insert(whole.layers[k].end(), part.layers[k].begin(), part.layers[k].end());
    }
    part = {};
  }
  return whole;
}

void RowBuilder::Grow() {
  columns_.resize(2 * count_ + 16);
  weights_.resize(layers_ * columns_.size());
}

void RowBuilder::EndRow() {
  order_.resize(count_);
  for (size_t term = 0; term < count_; ++term) order_[term] = uint64_t{columns_[term]} << 32 | term;
  if (!std::ranges::is_sorted(order_)) std::ranges::sort(order_);
  for (size_t i = 0; i < count_; ++i) {
    const auto term = static_cast<uint32_t>(order_[i]);
    const bool repeated = i > 0 && matrix_.columns.back() == columns_[term];
    if (!repeated) matrix_.columns.push_back(columns_[term]);
    for (size_t k = 0; k < layers_; ++k) {
      const double weight = std::exchange(weights_[layers_ * term + k], 0);
      if (repeated) {
        matrix_.layers[k].back() += weight;
      } else {
        matrix_.layers[k].push_back(weight);
      }
    }
  }
  matrix_.starts.push_back(matrix_.columns.size());
  count_ = 0;
}

}  // namespace kerneltd
