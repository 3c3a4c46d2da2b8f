#include "core/kernels/scattered/kernel_sum.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/scattered/kernel_sum.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// Two vectors of points meet four centres at a time: eight independent chains, which hide the
// latency of each and fit AVX2's sixteen registers.
constexpr size_t kGroup = 4;

template <typename T, KernelShape kShape>
class PointBlock {
 public:
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr Tag kTag{};
  static constexpr size_t kLanes = hn::MaxLanes(Tag());
  static constexpr size_t kRows = 2 * kLanes;

  PointBlock(const T* centres, size_t count, size_t dimensions)
      : centres_(centres), count_(count), dimensions_(dimensions), points_(dimensions) {}

  // Returns the number of rows taken. Lanes past them keep finite values from before.
  size_t Take(const Columns& points, size_t first_row) {
    const size_t rows = std::min(kRows, points.rows() - first_row);
    for (size_t axis = 0; axis < dimensions_; ++axis) {
      Copy(points[axis].data() + first_row, rows, points_[axis].values);
    }
    return rows;
  }

  void Sum(const T* weights, size_t rows, double* sums) const {
    Vector low = hn::Zero(kTag);
    Vector high = low;
    for (size_t first = 0; first < count_; first += kGroup) {
      Vector kernels[kGroup][2];
      Kernels(first, kernels);
      for (size_t i = 0; i < kGroup; ++i) {
        const Vector weight = hn::Set(kTag, weights[first + i]);
        low = hn::MulAdd(weight, kernels[i][0], low);
        high = hn::MulAdd(weight, kernels[i][1], high);
      }
    }
    Write(low, high, rows, sums);
  }

  // Computes the kernels and keeps them for the three functions below.
  void Keep() {
    kept_.resize(count_ + kGroup);
    for (size_t first = 0; first < count_; first += kGroup) {
      Vector kernels[kGroup][2];
      Kernels(first, kernels);
      for (size_t i = 0; i < kGroup; ++i) {
        hn::Store(kernels[i][0], kTag, kept_[first + i].values);
        hn::Store(kernels[i][1], kTag, kept_[first + i].values + kLanes);
      }
    }
  }

  void WriteKept(size_t centre, size_t rows, double* values) const {
    Copy(kept_[centre].values, rows, values);
  }

  void InvertKept() {
    for (size_t centre = 0; centre < count_; ++centre) {
      for (T* kernels : {kept_[centre].values, kept_[centre].values + kLanes}) {
        hn::Store(hn::Div(hn::Set(kTag, 1), hn::Load(kTag, kernels)), kTag, kernels);
      }
    }
  }

  void SumKept(const T* weights, size_t rows, double* sums) const {
    Vector partial[kGroup][2];
    for (auto& pair : partial) pair[0] = pair[1] = hn::Zero(kTag);
    for (size_t first = 0; first < count_; first += kGroup) {
      for (size_t i = 0; i < kGroup; ++i) {
        const Vector weight = hn::Set(kTag, weights[first + i]);
        const T* kernels = kept_[first + i].values;
        partial[i][0] = hn::MulAdd(weight, hn::Load(kTag, kernels), partial[i][0]);
        partial[i][1] = hn::MulAdd(weight, hn::Load(kTag, kernels + kLanes), partial[i][1]);
      }
    }
    for (size_t i = 1; i < kGroup; ++i) {
      partial[0][0] = hn::Add(partial[0][0], partial[i][0]);
      partial[0][1] = hn::Add(partial[0][1], partial[i][1]);
    }
    Write(partial[0][0], partial[0][1], rows, sums);
  }

 private:
  struct alignas(kLanes * sizeof(T)) Rows {
    T values[kRows] = {};
  };

  template <typename From, typename To>
  static HWY_INLINE void Copy(const From* HWY_RESTRICT from, size_t rows, To* HWY_RESTRICT to) {
    // A constant length lets the compiler convert whole vectors.
    if (rows == kRows) {
      for (size_t row = 0; row < kRows; ++row) to[row] = static_cast<To>(from[row]);
    } else {
      std::copy_n(from, rows, to);
    }
  }

  static HWY_INLINE void Write(Vector low, Vector high, size_t rows, double* values) {
    Rows staged;
    hn::Store(low, kTag, staged.values);
    hn::Store(high, kTag, staged.values + kLanes);
    Copy(staged.values, rows, values);
  }

  static HWY_INLINE Vector Shape(Vector square, Vector scale) {
    if constexpr (kShape == KernelShape::kGaussian) {
      return FastExp(kTag, hn::Mul(square, scale));
    } else if constexpr (kShape == KernelShape::kLaplace) {
      return FastExp(kTag, hn::Mul(hn::Sqrt(square), scale));
    } else {
      return hn::Sqrt(square);
    }
  }

  HWY_INLINE void Kernels(size_t first, Vector (&kernels)[kGroup][2]) const {
    const size_t stride = dimensions_ + 1;
    const T* group = centres_ + first * stride;
    for (size_t i = 0; i < kGroup; ++i) {
      const T start = kShape == KernelShape::kMultiquadric ? group[i * stride + dimensions_] : 0;
      kernels[i][0] = kernels[i][1] = hn::Set(kTag, start);
    }
    for (size_t axis = 0; axis < dimensions_; ++axis) {
      const Vector low = hn::Load(kTag, points_[axis].values);
      const Vector high = hn::Load(kTag, points_[axis].values + kLanes);
      for (size_t i = 0; i < kGroup; ++i) {
        const Vector centre = hn::Set(kTag, group[i * stride + axis]);
        const Vector low_gap = hn::Sub(low, centre);
        const Vector high_gap = hn::Sub(high, centre);
        kernels[i][0] = hn::MulAdd(low_gap, low_gap, kernels[i][0]);
        kernels[i][1] = hn::MulAdd(high_gap, high_gap, kernels[i][1]);
      }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; ++i) {
      const Vector scale = hn::Set(kTag, group[i * stride + dimensions_]);
      kernels[i][0] = Shape(kernels[i][0], scale);
      kernels[i][1] = Shape(kernels[i][1], scale);
    }
  }

  const T* centres_;
  size_t count_;
  size_t dimensions_;
  std::vector<Rows> points_;
  std::vector<Rows> kept_;
};

// With no weights, `results` gets the kernels themselves. If `inverted`, every output but the first
// sums their reciprocals.
template <KernelShape kShape, typename T>
void Run(const std::vector<T>& centres, size_t count, const Columns& points,
         std::span<const double> weights, bool inverted, Columns& results) {
  const size_t outputs = weights.size() / count;
  const size_t padded = centres.size() / (points.count() + 1);
  std::vector<T> padded_weights(outputs * padded);
  for (size_t output = 0; output < outputs; ++output) {
    std::copy_n(&weights[output * count], count, &padded_weights[output * padded]);
  }
  PointBlock<T, kShape> block(centres.data(), count, points.count());
  for (size_t row = 0, rows = 0; row < points.rows(); row += rows) {
    rows = block.Take(points, row);
    if (outputs == 1) {
      block.Sum(padded_weights.data(), rows, &results[0][row]);
      continue;
    }
    block.Keep();
    for (size_t column = 0; column < results.count(); ++column) {
      if (inverted && column == 1) block.InvertKept();
      if (outputs == 0) {
        block.WriteKept(column, rows, &results[column][row]);
      } else {
        block.SumKept(&padded_weights[column * padded], rows, &results[column][row]);
      }
    }
  }
}

}  // namespace

void RunKernels(const KernelSum::Layout& layout, const Columns& points,
                std::span<const double> weights, bool inverted, Columns& results) {
  using enum KernelShape;
  if (!layout.singles.empty()) {
    Run<kMultiquadric>(layout.singles, layout.count, points, weights, inverted, results);
  } else if (layout.shape == kMultiquadric) {
    Run<kMultiquadric>(layout.doubles, layout.count, points, weights, inverted, results);
  } else if (layout.shape == kGaussian) {
    Run<kGaussian>(layout.doubles, layout.count, points, weights, inverted, results);
  } else {
    Run<kLaplace>(layout.doubles, layout.count, points, weights, inverted, results);
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {
namespace {

double ScaleOf(KernelShape shape, double bandwidth) {
  if (shape == KernelShape::kGaussian) return -0.5 / (bandwidth * bandwidth);
  return shape == KernelShape::kLaplace ? -1 / bandwidth : bandwidth * bandwidth;
}

}  // namespace

HWY_EXPORT(RunKernels);

KernelSum::KernelSum(KernelShape shape, const ScatteredCentres& centres, Precision precision)
    : layout_{shape, centres.bandwidths.size()} {
  const size_t count = layout_.count;
  if (count == 0) return;
  const size_t dimensions = centres.coordinates.size() / count;
  constexpr size_t kGroup = HWY_NAMESPACE::kGroup;
  std::vector<double> packed((count + kGroup - 1) / kGroup * kGroup * (dimensions + 1));
  for (size_t centre = 0; centre < count; ++centre) {
    double* entry = &packed[centre * (dimensions + 1)];
    for (size_t axis = 0; axis < dimensions; ++axis) {
      entry[axis] = centres.coordinates[axis * count + centre];
    }
    entry[dimensions] = ScaleOf(shape, centres.bandwidths[centre]);
  }
  if (precision == Precision::kSingle && shape == KernelShape::kMultiquadric) {
    layout_.singles.assign(packed.begin(), packed.end());
  } else {
    layout_.doubles = std::move(packed);
  }
}

void KernelSum::Sum(const Columns& points, std::span<const double> weights, Columns& sums) const {
  sums.Resize(weights.size() / layout_.count, points.rows());
  HWY_DYNAMIC_DISPATCH(RunKernels)(layout_, points, weights, false, sums);
}

// A kernel k has the gradient (point - centre) * s, where s is 1 / k for a multiquadric and
// -k / h^2 for a Gaussian. So the gradient of a sum is point * sum(w s) - sum(w s centre).
void KernelSum::SumWithGradient(const Columns& points, std::span<const double> weights,
                                std::span<double> sums, Columns& gradient) const {
  const size_t dimensions = points.count();
  const bool multiquadric = layout_.shape == KernelShape::kMultiquadric;
  const auto entry = [&](size_t centre, size_t place) {
    const size_t index = centre * (dimensions + 1) + place;
    return layout_.singles.empty() ? layout_.doubles[index] : layout_.singles[index];
  };
  Columns moments(2 + dimensions, layout_.count);
  for (size_t centre = 0; centre < layout_.count; ++centre) {
    const double scaled = weights[centre] * (multiquadric ? 1 : 2 * entry(centre, dimensions));
    moments[0][centre] = weights[centre];
    moments[1][centre] = scaled;
    for (size_t axis = 0; axis < dimensions; ++axis) {
      moments[2 + axis][centre] = scaled * entry(centre, axis);
    }
  }
  Columns totals(moments.count(), points.rows());
  HWY_DYNAMIC_DISPATCH(RunKernels)
  (layout_, points, moments.all(), multiquadric, totals);
  std::ranges::copy(totals[0], sums.begin());
  gradient.Resize(dimensions, points.rows());
  for (size_t axis = 0; axis < dimensions; ++axis) {
    for (size_t row = 0; row < points.rows(); ++row) {
      gradient[axis][row] = points[axis][row] * totals[1][row] - totals[2 + axis][row];
    }
  }
}

void KernelSum::Matrix(const Columns& points, Columns& matrix) const {
  matrix.Resize(layout_.count, points.rows());
  if (layout_.count > 0) HWY_DYNAMIC_DISPATCH(RunKernels)(layout_, points, {}, false, matrix);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
