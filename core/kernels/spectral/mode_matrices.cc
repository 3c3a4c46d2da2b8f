#include "core/kernels/spectral/mode_matrices.h"

#include <algorithm>
#include <numbers>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/spectral/mode_matrices.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<double, kModeBlock> kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
// A matrix entry is a vector of real parts, and then one of imaginary parts.
constexpr size_t kEntry = 2 * kLanes;
using Vector = hn::Vec<decltype(kTag)>;

struct Complexes {
  Vector real;
  Vector imaginary;
};

// How a column of complex vectors lies in memory.
struct ColumnLayout {
  size_t to_next;
  size_t to_imaginary;
};

HWY_INLINE Complexes Read(const double* from, size_t to_imaginary = kLanes) {
  return {hn::LoadU(kTag, from), hn::LoadU(kTag, from + to_imaginary)};
}

HWY_INLINE void Write(Complexes value, double* to, size_t to_imaginary = kLanes) {
  hn::StoreU(value.real, kTag, to);
  hn::StoreU(value.imaginary, kTag, to + to_imaginary);
}

HWY_INLINE Complexes Repeat(double real, double imaginary) {
  return {hn::Set(kTag, real), hn::Set(kTag, imaginary)};
}

HWY_INLINE Complexes AddProduct(Complexes sum, Complexes first, Complexes second) {
  return {hn::NegMulAdd(first.imaginary, second.imaginary,
                        hn::MulAdd(first.real, second.real, sum.real)),
          hn::MulAdd(first.imaginary, second.real,
                     hn::MulAdd(first.real, second.imaginary, sum.imaginary))};
}

HWY_INLINE void MultiplyColumn(const double* matrix, size_t order, ColumnLayout layout,
                               const double* column, double* product) {
  for (size_t row = 0; row < order; row += kOrderBlock) {
    Complexes sums[kOrderBlock];
    for (Complexes& sum : sums) sum = Repeat(0, 0);
    for (size_t k = 0; k < order; ++k) {
      const Complexes factor = Read(column + k * layout.to_next, layout.to_imaginary);
      for (size_t i = 0; i < kOrderBlock; ++i) {
        sums[i] = AddProduct(sums[i], Read(matrix + ((row + i) * order + k) * kEntry), factor);
      }
    }
    for (size_t i = 0; i < kOrderBlock; ++i) {
      Write(sums[i], product + (row + i) * layout.to_next, layout.to_imaginary);
    }
  }
}

// Gauss-Jordan elimination in place. A dissipative matrix needs no pivoting.
HWY_INLINE void Invert(double* matrix, size_t order) {
  const size_t width = order * kEntry;
  for (size_t pivot = 0; pivot < width; pivot += kEntry) {
    double* HWY_RESTRICT pivot_row = matrix + pivot * order;
    const auto [real, imaginary] = Read(pivot_row + pivot);
    const Vector scale =
        hn::Div(hn::Set(kTag, 1), hn::MulAdd(real, real, hn::Mul(imaginary, imaginary)));
    const Complexes reciprocal = {hn::Mul(real, scale), hn::Neg(hn::Mul(imaginary, scale))};
    Write(Repeat(1, 0), pivot_row + pivot);
    for (size_t k = 0; k < width; k += kEntry) {
      Write(AddProduct(Repeat(0, 0), Read(pivot_row + k), reciprocal), pivot_row + k);
    }
    for (double* row = matrix; row < matrix + order * width; row += width) {
      if (row == pivot_row) continue;
      const Complexes lead = Read(row + pivot);
      const Complexes factor = {hn::Neg(lead.real), hn::Neg(lead.imaginary)};
      Write(Repeat(0, 0), row + pivot);
      for (size_t k = 0; k < width; k += kOrderBlock * kEntry) {
        for (size_t i = 0; i < kOrderBlock * kEntry; i += kEntry) {
          Write(AddProduct(Read(row + k + i), factor, Read(pivot_row + k + i)), row + k + i);
        }
      }
    }
  }
}

// Writes time * generator - (2 + i height), for one vector of frequencies.
HWY_INLINE void WriteShifted(const ModeGenerator& generator, Vector frequency, double time,
                             double height, double* matrix) {
  const size_t order = generator.order();
  for (size_t k = 0; k < order * order; ++k) {
    Write({hn::Set(kTag, time * generator.constant[k]),
           hn::Mul(hn::Set(kTag, time * generator.linear[k]), frequency)},
          matrix + k * kEntry);
  }
  const Vector square = hn::Mul(frequency, frequency);
  for (size_t row = 0; row < order; ++row) {
    double* entry = matrix + row * (order + 1) * kEntry;
    const auto [real, imaginary] = Read(entry);
    const Vector decay =
        hn::MulAdd(hn::Set(kTag, time * generator.quadratic[row]), square, hn::Set(kTag, 2));
    Write({hn::Sub(real, decay), hn::Sub(imaginary, hn::Set(kTag, height))}, entry);
  }
}

}  // namespace

// (6 + 2z) / (6 - 4z + z^2) has poles at 2 +- i sqrt(2), with residues of 1 -+ 2.5 i sqrt(2).
void WriteExponentials(const ModeGenerator& generator, std::span<const double> frequencies,
                       double time, double* matrices) {
  const size_t order = generator.order();
  const size_t size = order * order * kEntry;
  const auto resolvent = hwy::AllocateAligned<double>(size);
  for (size_t mode = 0; mode < frequencies.size(); mode += kLanes, matrices += size) {
    std::fill_n(matrices, size, 0);
    for (const double height : {std::numbers::sqrt2, -std::numbers::sqrt2}) {
      WriteShifted(generator, hn::LoadU(kTag, &frequencies[mode]), time, height, resolvent.get());
      Invert(resolvent.get(), order);
      const Complexes residue = Repeat(1, -2.5 * height);
      for (size_t k = 0; k < size; k += kEntry) {
        Write(AddProduct(Read(matrices + k), residue, Read(resolvent.get() + k)), matrices + k);
      }
    }
  }
}

void WriteSquares(const double* matrices, size_t order, size_t modes, double* squares) {
  const size_t size = order * order * kEntry;
  for (size_t mode = 0; mode < modes; mode += kLanes, matrices += size, squares += size) {
    for (size_t column = 0; column < order * kEntry; column += kEntry) {
      MultiplyColumn(matrices, order, {order * kEntry, kLanes}, matrices + column,
                     squares + column);
    }
    for (size_t k = 0; k < size; k += kLanes) {
      const Vector part = hn::Load(kTag, squares + k);
      const auto is_negligible = hn::Lt(hn::Abs(part), hn::Set(kTag, kNegligibleFactor));
      hn::Store(hn::IfThenZeroElse(is_negligible, part), kTag, squares + k);
    }
  }
}

void WriteProducts(const double* matrices, size_t order, size_t modes, const double* rows,
                   double* products) {
  for (size_t mode = 0; mode < modes; mode += kLanes, matrices += order * order * kEntry) {
    MultiplyColumn(matrices, order, {2 * modes, modes}, rows + mode, products + mode);
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(WriteExponentials);
HWY_EXPORT(WriteSquares);
HWY_EXPORT(WriteProducts);

ModeMatrices::ModeMatrices(size_t order, size_t modes)
    : order_(order),
      modes_(modes),
      entries_(hwy::AllocateAligned<double>(2 * order * order * modes)) {}

ModeMatrices ModeMatrices::Exponential(const ModeGenerator& generator,
                                       std::span<const double> frequencies, double time) {
  ModeMatrices matrices(generator.order(), frequencies.size());
  HWY_DYNAMIC_DISPATCH(WriteExponentials)(generator, frequencies, time, matrices.entries_.get());
  return matrices;
}

ModeMatrices ModeMatrices::Squared() const {
  ModeMatrices squares(order_, modes_);
  HWY_DYNAMIC_DISPATCH(WriteSquares)(entries_.get(), order_, modes_, squares.entries_.get());
  return squares;
}

void ModeMatrices::Multiply(const double* rows, double* products) const {
  HWY_DYNAMIC_DISPATCH(WriteProducts)(entries_.get(), order_, modes_, rows, products);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
