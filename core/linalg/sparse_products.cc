#include <cstddef>
#include <cstdint>

#include "core/linalg/simd_targets.h"
#include "core/linalg/sparse_matrix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/sparse_products.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Inputs = std::span<const double* const>;

// A shorter run is summed sooner one term at a time.
constexpr size_t kShortestRun = 8;

double DotRun(const double* left, const double* right, size_t count) {
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, left + i), hn::LoadU(d, right + i), even);
    odd = hn::MulAdd(hn::LoadU(d, left + i + lanes), hn::LoadU(d, right + i + lanes), odd);
  }
  if (i + lanes <= count) {
    even = hn::MulAdd(hn::LoadU(d, left + i), hn::LoadU(d, right + i), even);
    i += lanes;
  }
  double sum = 0;
  for (; i < count; ++i) sum += left[i] * right[i];
  return sum + hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

double RowTimesVector(const SparseMatrix& matrix, size_t row, Inputs inputs) {
  const size_t start = matrix.starts[row];
  const size_t count = matrix.starts[row + 1] - start;
  const uint32_t* columns = matrix.columns.data() + start;
  const bool run = count >= kShortestRun && columns[count - 1] - columns[0] == count - 1;
  double sum = 0;
  for (size_t k = 0; k < inputs.size(); ++k) {
    const double* weights = matrix.layers[k].data() + start;
    if (run) {
      sum += DotRun(weights, inputs[k] + columns[0], count);
    } else {
      for (size_t i = 0; i < count; ++i) sum += weights[i] * inputs[k][columns[i]];
    }
  }
  return sum;
}

// Fills `results` kVectors vectors at a time, unless they are too few for that. Where the last
// stretch would overrun, it steps back and repeats some.
template <size_t kVectors, typename Tag>
bool RowTimesMatrix(Tag d, const SparseMatrix& matrix, size_t row, Inputs inputs, size_t width,
                    double* results) {
  const size_t lanes = hn::Lanes(d);
  if (width < kVectors * lanes) return false;
  for (size_t next = 0; next < width; next += kVectors * lanes) {
    const size_t first = HWY_MIN(next, width - kVectors * lanes);
    hn::Vec<Tag> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (size_t k = 0; k < inputs.size(); ++k) {
      const double* weights = matrix.layers[k].data();
      for (size_t entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        const auto weight = hn::Set(d, weights[entry]);
        const double* terms = inputs[k] + matrix.columns[entry] * width + first;
        for (size_t v = 0; v < kVectors; ++v) {
          sums[v] = hn::MulAdd(weight, hn::LoadU(d, terms + v * lanes), sums[v]);
        }
      }
    }
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], d, results + first + v * lanes);
  }
  return true;
}

}  // namespace

double DotProduct(const double* left, const double* right, size_t count) {
  return DotRun(left, right, count);
}

void MultiplyRows(const SparseMatrix& matrix, size_t first_row, Inputs inputs, size_t width,
                  std::span<double> results) {
  const hn::ScalableTag<double> d;
  size_t row = first_row;
  for (double* out = results.data(); out != results.data() + results.size(); out += width, ++row) {
    if (width == 1) {
      *out = RowTimesVector(matrix, row, inputs);
    } else if (!RowTimesMatrix<4>(d, matrix, row, inputs, width, out) &&
               !RowTimesMatrix<1>(d, matrix, row, inputs, width, out)) {
      RowTimesMatrix<2>(hn::CappedTag<double, 1>(), matrix, row, inputs, width, out);
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(DotProduct);
HWY_EXPORT(MultiplyRows);

void Multiply(const SparseMatrix& matrix, size_t first_row, std::span<const double* const> inputs,
              size_t width, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MultiplyRows)(matrix, first_row, inputs, width, results);
}

double Dot(std::span<const double> left, std::span<const double> right) {
  return HWY_DYNAMIC_DISPATCH(DotProduct)(left.data(), right.data(), left.size());
}

}  // namespace kerneltd
#endif  // HWY_ONCE
