#include "core/kernels/moments/normal_maximum.h"

#include <algorithm>
#include <span>

#include "core/linalg/simd_targets.h"
#include "core/support/normal.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/moments/normal_maximum.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kDoubles;
constexpr size_t kLanes = hn::MaxLanes(kDoubles);
// Each join waits for the one before it, so several vectors of rows take turns.
constexpr size_t kRows = 4 * kLanes;
// Added to a variance before its root is taken, which keeps that smooth and safe to divide by.
constexpr double kLeastVariance = 1e-8;
// Beyond this many deviations a lead is certain, and the density is left a normal number.
constexpr double kSafeLead = 9;

// A number for each row of a block.
struct alignas(sizeof(double) * kLanes) Rows {
  // Past the end of `column` it holds zeros.
  void Read(std::span<const double> column, size_t first) {
    if (first + kRows <= column.size()) {
      std::copy_n(&column[first], kRows, values);
    } else {
      std::fill(std::copy(&column[first], column.data() + column.size(), values), values + kRows,
                0);
    }
  }
  void Write(std::span<double> column, size_t first) const {
    std::copy_n(values, std::min(kRows, column.size() - first), &column[first]);
  }
  Vector At(size_t row) const { return hn::Load(kDoubles, values + row); }
  void Set(size_t row, Vector vector) { hn::Store(vector, kDoubles, values + row); }

  double values[kRows];
};

HWY_INLINE Vector All(double value) { return hn::Set(kDoubles, value); }

HWY_INLINE Vector Deviation(Vector variance) {
  return hn::Sqrt(hn::Max(variance, All(0)) + All(kLeastVariance));
}

// The maximum so far against the next variable.
struct Contest {
  // Of their difference: its mean and its deviation.
  Vector lead, spread;
  // The chance that the maximum stays ahead, and the normal density at that quantile.
  Vector chance, density;
  // By how much the new maximum is expected to exceed the next variable's mean.
  Vector excess;
};

HWY_INLINE Contest Hold(Vector lead, Vector variance_of_lead) {
  const Vector spread = Deviation(variance_of_lead);
  const Vector distance = hn::Min(hn::Abs(lead) / spread, All(kSafeLead));
  const Vector gaussian = FastExp(kDoubles, distance * distance * All(-0.5));
  const Vector tail = ScaledNormalTail(kDoubles, distance) * gaussian;
  const Vector chance = hn::IfThenElse(lead < All(0), tail, All(1) - tail);
  const Vector density = gaussian * All(kNormalPeak);
  return {lead, spread, chance, density, lead * chance + spread * density};
}

// The recursion for a block of rows. Stage k is the maximum of the variables up to k.
class Block {
 public:
  // Going back needs every stage kept.
  Block(const std::vector<double>& covariance, size_t count, bool keep)
      : covariance_(covariance.data()),
        count_(count),
        stride_(keep ? count + 2 : 0),
        storage_(2 * count + 2 + stride_ * count) {}

  void Forward(const Columns& means, size_t first) {
    for (size_t k = 0; k < count_; ++k) own_mean(k).Read(means[k], first);
    mean(0) = own_mean(0);
    std::fill_n(variance(0).values, kRows, entry(0, 0));
    for (size_t j = 1; j < count_; ++j) std::fill_n(shared(0, j).values, kRows, entry(0, j));
    Rows chances;
    for (size_t k = 1; k < count_; ++k) {
      for (size_t row = 0; row < kRows; row += kLanes) {
        const auto [lead, spread, chance, density, excess] = ContestAt(k, row);
        const Vector own = All(entry(k, k));
        const Vector gap = variance(k - 1).At(row) - own;
        mean(k).Set(row, own_mean(k).At(row) + excess);
        variance(k).Set(row, own + chance * gap + excess * (lead - excess));
        chances.Set(row, chance);
      }
      for (size_t j = k + 1; j < count_; ++j) {
        const Vector own = All(entry(k, j));
        for (size_t row = 0; row < kRows; row += kLanes) {
          shared(k, j).Set(row, own + chances.At(row) * (shared(k - 1, j).At(row) - own));
        }
      }
    }
  }

  void Write(Columns& moments, size_t first) {
    Rows deviations;
    for (size_t row = 0; row < kRows; row += kLanes) {
      deviations.Set(row, Deviation(variance(count_ - 1).At(row)));
    }
    mean(count_ - 1).Write(moments[0], first);
    deviations.Write(moments[1], first);
  }

  // Each stage's derivatives take the place of its numbers, from the last stage down.
  void Backward(const Columns& gradient, size_t first, Columns& slopes) {
    const size_t last = count_ - 1;
    Rows in_deviation;
    in_deviation.Read(gradient[1], first);
    mean(last).Read(gradient[0], first);
    for (size_t row = 0; row < kRows; row += kLanes) {
      variance(last).Set(row, All(0.5) * in_deviation.At(row) / Deviation(variance(last).At(row)));
    }
    for (size_t k = last; k > 0; --k) {
      for (size_t row = 0; row < kRows; row += kLanes) Unjoin(k, row);
      own_mean(k).Write(slopes[k], first);
    }
    mean(0).Write(slopes[0], first);
  }

 private:
  HWY_INLINE Contest ContestAt(size_t k, size_t row) {
    return Hold(mean(k - 1).At(row) - own_mean(k).At(row),
                variance(k - 1).At(row) + All(entry(k, k)) - All(2) * shared(k - 1, k).At(row));
  }

  HWY_INLINE void Unjoin(size_t k, size_t row) {
    const auto [lead, spread, chance, density, excess] = ContestAt(k, row);
    const Vector in_mean = mean(k).At(row);
    const Vector in_variance = variance(k).At(row);
    Vector in_chance = in_variance * (variance(k - 1).At(row) - All(entry(k, k)));
    for (size_t j = k + 1; j < count_; ++j) {
      const Vector in_shared = shared(k, j).At(row);
      in_chance = in_chance + in_shared * (shared(k - 1, j).At(row) - All(entry(k, j)));
      shared(k - 1, j).Set(row, in_shared * chance);
    }
    const Vector in_excess = in_mean + in_variance * (lead - All(2) * excess);
    const Vector inverse = All(1) / spread;
    const Vector through_chance = in_chance * density * inverse;
    const Vector in_lead = in_excess * chance + in_variance * excess + through_chance;
    // Twice the derivative in the variance of the lead.
    const Vector twice = (in_excess * density - through_chance * lead * inverse) * inverse;
    own_mean(k).Set(row, in_mean - in_lead);
    mean(k - 1).Set(row, in_lead);
    variance(k - 1).Set(row, in_variance * chance + All(0.5) * twice);
    shared(k - 1, k).Set(row, hn::Neg(twice));
  }

  double entry(size_t i, size_t j) const { return covariance_[i * count_ + j]; }
  Rows& own_mean(size_t k) { return storage_[k]; }
  // A stage's covariance with a later variable, its mean and its variance.
  Rows& shared(size_t stage, size_t j) { return storage_[count_ + stage * stride_ + j]; }
  Rows& mean(size_t stage) { return shared(stage, count_); }
  Rows& variance(size_t stage) { return shared(stage, count_ + 1); }

  const double* covariance_;
  size_t count_;
  size_t stride_;
  std::vector<Rows> storage_;
};

}  // namespace

void JoinAll(const Columns& means, const std::vector<double>& covariance, Columns& moments) {
  Block block(covariance, means.count(), /*keep=*/false);
  for (size_t first = 0; first < means.rows(); first += kRows) {
    block.Forward(means, first);
    block.Write(moments, first);
  }
}

void UnjoinAll(const Columns& means, const std::vector<double>& covariance, const Columns& gradient,
               Columns& slopes) {
  Block block(covariance, means.count(), /*keep=*/true);
  for (size_t first = 0; first < means.rows(); first += kRows) {
    block.Forward(means, first);
    block.Backward(gradient, first, slopes);
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(JoinAll);
HWY_EXPORT(UnjoinAll);

void NormalMaximum(const Columns& means, const std::vector<double>& covariance, Columns& moments) {
  moments.Resize(2, means.rows());
  HWY_DYNAMIC_DISPATCH(JoinAll)(means, covariance, moments);
}

void PullBackNormalMaximum(const Columns& means, const std::vector<double>& covariance,
                           const Columns& gradient, Columns& slopes) {
  slopes.Resize(means.count(), means.rows());
  HWY_DYNAMIC_DISPATCH(UnjoinAll)(means, covariance, gradient, slopes);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
