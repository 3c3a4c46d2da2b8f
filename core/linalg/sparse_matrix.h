#ifndef CORE_LINALG_SPARSE_MATRIX_H_
#define CORE_LINALG_SPARSE_MATRIX_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kerneltd {

// Matrices that share a pattern of compressed rows, in each of which the columns ascend.
struct SparseMatrix {
  size_t rows() const { return starts.size() - 1; }

  // Of the first matrix.
  double RowTimes(size_t row, const double* vector) const {
    const double* const entries = layers[0].data();
    double sum = 0;
    for (size_t i = starts[row]; i < starts[row + 1]; ++i) sum += entries[i] * vector[columns[i]];
    return sum;
  }

  std::vector<uint32_t> starts = {0};
  std::vector<uint32_t> columns;
  // The entries of each matrix.
  std::vector<std::vector<double>> layers = {{}};
};

// The rows of one after those of another. There is at least one, and all have as many layers.
SparseMatrix Stack(std::vector<SparseMatrix> parts);

// Sums terms, given in any order, into the rows of a matrix, which must outlive it.
class RowBuilder {
 public:
  explicit RowBuilder(SparseMatrix& matrix) : matrix_(matrix), layers_(matrix.layers.size()) {}

  // The row's entry in each layer, to add to before the next call.
  double* Add(size_t column) {
    // Terms mostly repeat a recent column, which a small cache finds.
    uint32_t& term = recent_[column % recent_.size()];
    if (term >= count_ || columns_[term] != column) {
      if (count_ == columns_.size()) Grow();
      term = count_++;
      columns_[term] = column;
    }
    return &weights_[layers_ * term];
  }
  void EndRow();

 private:
  void Grow();

  SparseMatrix& matrix_;
  size_t layers_;
  uint32_t count_ = 0;
  std::array<uint32_t, 2048> recent_ = {};
  std::vector<uint32_t> columns_;
  // Zero from the `count_`th term on.
  std::vector<double> weights_;
  std::vector<uint64_t> order_;
};

// Multiplies in SIMD. Each of `inputs` is a matrix with `width` columns, row after row, and is for
// the layer of its index; later layers are left out. `results` gets the sum of the products, from
// `first_row` on, and its size says how many rows.
void Multiply(const SparseMatrix& matrix, size_t first_row, std::span<const double* const> inputs,
              size_t width, std::span<double> results);

double Dot(std::span<const double> left, std::span<const double> right);

}  // namespace kerneltd

#endif  // CORE_LINALG_SPARSE_MATRIX_H_
