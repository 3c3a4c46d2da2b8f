#include "core/linalg/power_sums.h"

#include <algorithm>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/power_sums.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// The highest power of a smaller term would be subnormal, and so slow.
constexpr double kLeastExponent = -20;

// Works from `row` on, a vector at a time, and returns the first row left over.
template <class D>
HWY_INLINE size_t SumRows(D d, size_t row, const Columns& logarithms,
                          std::span<const double> offsets, double sign, std::span<double> largest,
                          Columns& sums, Columns* fourths) {
  const size_t rows = logarithms.rows();
  for (; row + hn::Lanes(d) <= rows; row += hn::Lanes(d)) {
    const double* first = logarithms.data() + row;
    const auto signed_term = [&](size_t i) HWY_ATTR {
      const auto term = hn::Add(hn::LoadU(d, first + i * rows), hn::Set(d, offsets[i]));
      return hn::Mul(term, hn::Set(d, sign));
    };
    auto most = signed_term(0);
    for (size_t i = 1; i < offsets.size(); ++i) most = hn::Max(most, signed_term(i));
    hn::Vec<D> totals[kPowerCount];
    std::fill_n(totals, kPowerCount, hn::Zero(d));
    for (size_t i = 0; i < offsets.size(); ++i) {
      auto power = FastExp(d, hn::Max(hn::Sub(signed_term(i), most), hn::Set(d, kLeastExponent)));
      for (size_t k = 0; k < kPowerCount; ++k) {
        power = hn::Mul(power, power);
        totals[k] = hn::Add(totals[k], power);
        if (k == 1 && fourths != nullptr) hn::StoreU(power, d, &(*fourths)[i][row]);
      }
    }
    hn::StoreU(most, d, &largest[row]);
    for (size_t k = 0; k < kPowerCount; ++k) hn::StoreU(totals[k], d, &sums[k][row]);
  }
  return row;
}

}  // namespace

void SumPowers(const Columns& logarithms, std::span<const double> offsets, double sign,
               std::span<double> largest, Columns& sums, Columns* fourths) {
  const size_t row =
      SumRows(hn::ScalableTag<double>(), 0, logarithms, offsets, sign, largest, sums, fourths);
  SumRows(hn::CappedTag<double, 1>(), row, logarithms, offsets, sign, largest, sums, fourths);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPowers);

void PowerSums(const Columns& logarithms, std::span<const double> offsets, double sign,
               std::span<double> largest, Columns& sums, Columns* fourths) {
  sums.Resize(kPowerCount, logarithms.rows());
  if (fourths != nullptr) fourths->Resize(logarithms.count(), logarithms.rows());
  HWY_DYNAMIC_DISPATCH(SumPowers)(logarithms, offsets, sign, largest, sums, fourths);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
