#include "core/linalg/column_products.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/column_products.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Both products keep a tile of twelve sums in registers, which leaves AVX2 four for the operands.
constexpr size_t kTileWidth = 4;
constexpr size_t kTileHeight = 3;

// Columns `first` and on. Past the last column it repeats that one, so every tile is whole.
template <size_t kCount, class C>
HWY_INLINE auto TileColumns(C& columns, size_t first) {
  std::array<decltype(columns.data()), kCount> tile;
  for (size_t i = 0; i < kCount; ++i) {
    tile[i] = columns[std::min(first + i, columns.count() - 1)].data();
  }
  return tile;
}

// What a few results are made of: their rows of the matrix, which are zero outside [begin, end).
struct Combination {
  std::array<const double*, kTileWidth> factors;
  std::array<double*, kTileWidth> results;
  size_t begin;
  size_t end;
};

// Works from `row` on, `kVectors` vectors at a time, and returns the first row left over.
template <size_t kVectors, class D>
HWY_INLINE size_t CombineRows(D d, const Columns& columns, const Combination& tile, size_t row) {
  const size_t lanes = hn::Lanes(d);
  const size_t rows = columns.rows();
  for (; row + kVectors * lanes <= rows; row += kVectors * lanes) {
    hn::Vec<D> sums[kTileWidth][kVectors];
    for (auto& result : sums) std::fill_n(result, kVectors, hn::Zero(d));
    for (size_t i = tile.begin; i < tile.end; ++i) {
      const double* column = columns.data() + i * rows + row;
      for (size_t j = 0; j < kTileWidth; ++j) {
        const auto factor = hn::Set(d, tile.factors[j][i]);
        for (size_t v = 0; v < kVectors; ++v) {
          sums[j][v] = hn::MulAdd(factor, hn::LoadU(d, column + v * lanes), sums[j][v]);
        }
      }
    }
    for (size_t j = 0; j < kTileWidth; ++j) {
      for (size_t v = 0; v < kVectors; ++v) {
        hn::StoreU(sums[j][v], d, tile.results[j] + row + v * lanes);
      }
    }
  }
  return row;
}

// Adds the products of a few columns of each side, over rows [begin, end), to `totals`.
template <class D>
HWY_INLINE void AddTile(D d, const std::array<const double*, kTileWidth>& left,
                        const std::array<const double*, kTileHeight>& right, size_t begin,
                        size_t end, double (&totals)[kTileHeight][kTileWidth]) {
  hn::Vec<D> sums[kTileHeight][kTileWidth];
  for (auto& line : sums) std::fill_n(line, kTileWidth, hn::Zero(d));
  for (size_t row = begin; row < end; row += hn::Lanes(d)) {
    for (size_t i = 0; i < kTileWidth; ++i) {
      const auto value = hn::LoadU(d, left[i] + row);
      for (size_t j = 0; j < kTileHeight; ++j) {
        sums[j][i] = hn::MulAdd(value, hn::LoadU(d, right[j] + row), sums[j][i]);
      }
    }
  }
  for (size_t j = 0; j < kTileHeight; ++j) {
    for (size_t i = 0; i < kTileWidth; ++i) {
      totals[j][i] += hn::GetLane(hn::SumOfLanes(d, sums[j][i]));
    }
  }
}

}  // namespace

void Combine(const Columns& columns, std::span<const double> matrix, Columns& results) {
  const size_t inputs = columns.count();
  for (size_t first = 0; first < results.count(); first += kTileWidth) {
    Combination tile{.results = TileColumns<kTileWidth>(results, first), .begin = inputs, .end = 0};
    for (size_t j = 0; j < kTileWidth; ++j) {
      const double* factors = &matrix[std::min(first + j, results.count() - 1) * inputs];
      tile.factors[j] = factors;
      size_t begin = 0;
      size_t end = inputs;
      while (begin < tile.begin && factors[begin] == 0) ++begin;
      while (end > tile.end && factors[end - 1] == 0) --end;
      tile.begin = begin;
      tile.end = end;
    }
    size_t row = CombineRows<kTileHeight>(hn::ScalableTag<double>(), columns, tile, 0);
    row = CombineRows<1>(hn::ScalableTag<double>(), columns, tile, row);
    CombineRows<1>(hn::CappedTag<double, 1>(), columns, tile, row);
  }
}

// The compiler vectorises these two for each target.
void Accumulate(const double* HWY_RESTRICT terms, double scale, double shift, size_t count,
                double* HWY_RESTRICT sums) {
  for (size_t i = 0; i < count; ++i) sums[i] += scale * terms[i] + shift;
}

void AccumulateSquares(const Columns& columns, double* HWY_RESTRICT sums) {
  const size_t rows = columns.rows();
  for (size_t column = 0; column < columns.count(); ++column) {
    const double* HWY_RESTRICT terms = columns[column].data();
    for (size_t row = 0; row < rows; ++row) sums[row] += terms[row] * terms[row];
  }
}

// Adds the products over rows [begin, end). Of a symmetric result it fills the lower half.
void AddProducts(const Columns& left, const Columns& right, size_t begin, size_t end,
                 Columns& products) {
  const hn::ScalableTag<double> d;
  const size_t whole = end - (end - begin) % hn::Lanes(d);
  for (size_t j = 0; j < right.count(); j += kTileHeight) {
    const auto right_tile = TileColumns<kTileHeight>(right, j);
    for (size_t i = &left == &right ? j : 0; i < left.count(); i += kTileWidth) {
      const auto left_tile = TileColumns<kTileWidth>(left, i);
      double totals[kTileHeight][kTileWidth] = {};
      AddTile(d, left_tile, right_tile, begin, whole, totals);
      if (whole < end) {
        AddTile(hn::CappedTag<double, 1>(), left_tile, right_tile, whole, end, totals);
      }
      for (size_t b = 0; b < std::min(kTileHeight, right.count() - j); ++b) {
        for (size_t a = 0; a < std::min(kTileWidth, left.count() - i); ++a) {
          products[j + b][i + a] += totals[b][a];
        }
      }
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(Combine);
HWY_EXPORT(Accumulate);
HWY_EXPORT(AccumulateSquares);
HWY_EXPORT(AddProducts);

void CombineColumns(const Columns& columns, std::span<const double> matrix, Columns& results) {
  results.Resize(matrix.size() / columns.count(), columns.rows());
  HWY_DYNAMIC_DISPATCH(Combine)(columns, matrix, results);
}

void AddScaled(std::span<const double> terms, double scale, double shift, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(Accumulate)(terms.data(), scale, shift, sums.size(), sums.data());
}

void SumSquares(const Columns& columns, std::span<double> sums) {
  std::ranges::fill(sums, 0);
  HWY_DYNAMIC_DISPATCH(AccumulateSquares)(columns, sums.data());
}

void InnerProducts(const Columns& left, const Columns& right, Columns& products) {
  // A few hundred columns of this many rows stay in the second-level cache.
  constexpr size_t kBlockRows = 512;
  products.Resize(right.count(), left.count());
  std::fill_n(products.data(), right.count() * left.count(), 0.0);
  for (size_t begin = 0; begin < left.rows(); begin += kBlockRows) {
    const size_t end = std::min(begin + kBlockRows, left.rows());
    HWY_DYNAMIC_DISPATCH(AddProducts)(left, right, begin, end, products);
  }
  if (&left != &right) return;
  for (size_t j = 0; j < right.count(); ++j) {
    for (size_t i = 0; i < j; ++i) products[j][i] = products[i][j];
  }
}

}  // namespace kerneltd
#endif  // HWY_ONCE
