// What the SIMD loops over gap kernels share. Highway includes this once for each target.
#if defined(CORE_KERNELS_GAP_GAP_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_KERNELS_GAP_GAP_MATH_INL_H_
#undef CORE_KERNELS_GAP_GAP_MATH_INL_H_
#else
#define CORE_KERNELS_GAP_GAP_MATH_INL_H_
#endif

#include "core/kernels/gap/gap_sum.h"
#include "core/linalg/simd_math-inl.h"
#include "core/support/normal.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

using GapTag = hn::CappedTag<double, kGapBlock>;
using Vector = hn::Vec<GapTag>;
inline constexpr GapTag kGapTag;
inline constexpr int kGapLanes = hn::MaxLanes(kGapTag);

// A kernel is constant, to 4e-11 of itself, beyond this many deviations.
inline constexpr double kReach = 6.5;
// Keeps a kernel with no variance a step, and not 0 / 0.
inline constexpr double kTiny = 1e-100;

HWY_INLINE Vector Each(double value) { return hn::Set(kGapTag, value); }
HWY_INLINE Vector Read(const double* values) { return hn::LoadU(kGapTag, values); }
HWY_INLINE void Write(Vector vector, double* values) { hn::StoreU(vector, kGapTag, values); }
HWY_INLINE double Total(Vector vector) { return hn::GetLane(hn::SumOfLanes(kGapTag, vector)); }
HWY_INLINE double Largest(Vector vector) { return hn::GetLane(hn::MaxOfLanes(kGapTag, vector)); }
HWY_INLINE Vector Exp(Vector x) { return FastExp(kGapTag, x); }
HWY_INLINE Vector Log(Vector x) { return hn::Log(kGapTag, x); }
HWY_INLINE Vector Gaussian(Vector z) { return Exp(z * z * Each(-0.5)); }
HWY_INLINE Vector Clamp(Vector x, Vector low, Vector high) {
  return hn::Min(hn::Max(x, low), high);
}

// whole * Phi(z), given `gaussian`, which is whole * exp(-z^2 / 2).
HWY_INLINE Vector CdfTimes(Vector z, Vector whole, Vector gaussian) {
  const Vector tail = gaussian * ScaledNormalTail(kGapTag, hn::Abs(z));
  return hn::IfThenElse(z > hn::Zero(kGapTag), whole - tail, tail);
}

struct ValueAndSlope {
  Vector value;
  // In the log price.
  Vector slope;
};

// A time for each lane, counted back from a sum's own.
struct Lookback {
  Lookback() = default;
  HWY_INLINE Lookback(const Diffusion& diffusion, Vector years)
      : drift(years * Each(diffusion.drift())),
        variance(years * Each(diffusion.variance)),
        discount(Exp(years * Each(-diffusion.rate))),
        retention(Exp(years * Each(-diffusion.yield))) {}

  Vector drift;
  Vector variance;
  Vector discount;
  Vector retention;
};

// The kernels of `sum`, without its line, at a point and a time in each lane. Here and elsewhere
// the work comes in several short loops, which keep a core busier than one long one.
HWY_INLINE ValueAndSlope KernelsAt(const GapSum& sum, const Lookback& back, Vector log_price,
                                   Vector price) {
  const Vector mean = log_price + back.drift;
  const Vector forward = price * back.retention / back.discount;
  Vector cash = hn::Zero(kGapTag), asset = cash, jumps = cash, deviation = cash, sharpness = cash;
  double variance = -1;
  const double highest_mean = Largest(mean);
  const double most_variance = Largest(back.variance);
  for (const GapBlock& block : sum.blocks) {
    // The kernels that are not constant in every lane.
    struct {
      int k;
      Vector z, deviation, sharpness, gaussian;
    } live[kGapBlock];
    int live_count = 0;
    for (int k = 0; k < block.count; ++k) {
      const double widest = block.variances[k] + most_variance;
      const double distance = block.centres[k] - highest_mean - widest;
      if (distance > 0 && distance * distance > kReach * kReach * widest) continue;
      if (block.variances[k] != variance) {
        variance = block.variances[k];
        deviation = hn::Sqrt(back.variance + Each(variance + kTiny));
        sharpness = Each(1) / deviation;
      }
      const Vector z = (mean - Each(block.centres[k])) * sharpness;
      if (hn::AllTrue(kGapTag, z + deviation < Each(-kReach))) continue;
      if (hn::AllTrue(kGapTag, z > Each(kReach))) {
        cash += Each(block.cash[k]);
        asset += Each(block.asset[k]) * forward;
      } else {
        live[live_count++] = {k, z, deviation, sharpness, z};
      }
    }
    for (int i = 0; i < live_count; ++i) live[i].gaussian = Gaussian(live[i].z);
    for (int i = 0; i < live_count; ++i) {
      const Vector whole = Each(block.cash[live[i].k]);
      cash += CdfTimes(live[i].z, whole, whole * live[i].gaussian);
    }
    for (int i = 0; i < live_count; ++i) {
      const auto& [k, z, own_deviation, own_sharpness, gaussian] = live[i];
      const Vector asset_gaussian = Each(block.asset_at_centre[k]) * gaussian;
      jumps += (Each(block.cash[k]) * gaussian + asset_gaussian) * own_sharpness;
      if (block.asset[k] == 0) continue;
      asset += CdfTimes(z + own_deviation, Each(block.asset[k]) * forward, asset_gaussian);
    }
  }
  return {(cash + asset) * back.discount, (asset + jumps * Each(kNormalPeak)) * back.discount};
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_KERNELS_GAP_GAP_MATH_INL_H_
