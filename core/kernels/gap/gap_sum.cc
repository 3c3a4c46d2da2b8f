#include "core/kernels/gap/gap_sum.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/gap/gap_sum.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/kernels/gap/gap_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

void AgeGaps(GapSum& sum, const Diffusion& diffusion, double years) {
  const Lookback back(diffusion, Each(years));
  sum.line = {sum.line.constant * hn::GetLane(back.discount),
              sum.line.slope * hn::GetLane(back.retention)};
  for (GapBlock& block : sum.blocks) {
    for (int k = 0; k < kGapBlock; k += kGapLanes) {
      Write(Read(&block.cash[k]) * back.discount, &block.cash[k]);
      Write(Read(&block.asset[k]) * back.retention, &block.asset[k]);
      Write(Read(&block.asset_at_centre[k]) * back.discount, &block.asset_at_centre[k]);
      Write(Read(&block.centres[k]) - back.drift, &block.centres[k]);
      Write(Read(&block.variances[k]) + back.variance, &block.variances[k]);
    }
  }
}

// Each kernel less its line far above the strike is minus the same option below its strike.
Jet SumPutValue(const GapSum& sum, double log_price, double price) {
  Vector cash = hn::Zero(kGapTag), asset = cash, jumps = cash, bends = cash;
  for (const GapBlock& block : sum.blocks) {
    for (int k = 0; k < block.count; k += kGapLanes) {
      const Vector deviation = hn::Sqrt(Read(&block.variances[k]) + Each(kTiny));
      const Vector sharpness = Each(1) / deviation;
      const Vector z = (Read(&block.centres[k]) - Each(log_price)) * sharpness;
      const Vector gaussian = hn::IfThenElseZero(hn::Abs(z) < Each(34), Gaussian(z));
      const Vector cash_gaussian = Read(&block.cash[k]) * gaussian;
      const Vector asset_gaussian = Read(&block.asset_at_centre[k]) * gaussian;
      const Vector jump = (cash_gaussian + asset_gaussian) * sharpness;
      cash += CdfTimes(z, Read(&block.cash[k]), cash_gaussian);
      asset += CdfTimes(z - deviation, Read(&block.asset[k]) * Each(price), asset_gaussian);
      jumps += jump;
      bends += (jump * z - cash_gaussian) * sharpness;
    }
  }
  return {-Total(cash + asset), Total(jumps * Each(kNormalPeak) - asset),
          kNormalPeak * Total(bends)};
}

void SumHeldTimeValues(const GapSum& sum, const Diffusion& diffusion, double years,
                       std::span<const double> log_prices, std::span<double> values) {
  const Lookback back(diffusion, Each(years));
  const PriceLine line = HeldLine(sum.line, diffusion, years);
  for (size_t first = 0; first < values.size(); first += kGapLanes) {
    const Vector log_price = Read(&log_prices[first]);
    const Vector price = Exp(log_price);
    Write(KernelsAt(sum, back, log_price, price).value + Each(line.constant) +
              Each(line.slope) * price,
          &values[first]);
  }
}

void SumConvexities(const GapSum& sum, std::span<const double> log_prices,
                    std::span<double> convexities) {
  std::ranges::fill(convexities, 0);
  for (const GapBlock& block : sum.blocks) {
    // A kernel's convexity is (even + odd * z) times its Gaussian.
    GapBlock::Column sharpness, even, odd;
    for (int k = 0; k < kGapBlock; k += kGapLanes) {
      const Vector sharp = Each(1) / hn::Sqrt(Read(&block.variances[k]) + Each(kTiny));
      const Vector scale = sharp * Each(-kNormalPeak);
      Write(sharp, &sharpness[k]);
      Write(Read(&block.cash[k]) * scale, &even[k]);
      Write((Read(&block.cash[k]) + Read(&block.asset_at_centre[k])) * scale * sharp, &odd[k]);
    }
    for (size_t first = 0; first < log_prices.size(); first += kGapLanes) {
      const Vector log_price = Read(&log_prices[first]);
      Vector total = Read(&convexities[first]);
      for (int k = 0; k < block.count; ++k) {
        const Vector z = (log_price - Each(block.centres[k])) * Each(sharpness[k]);
        if (hn::AllTrue(kGapTag, hn::Abs(z) > Each(kReach))) continue;
        total += Gaussian(z) * (Each(even[k]) + Each(odd[k]) * z);
      }
      Write(total, &convexities[first]);
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(AgeGaps);
HWY_EXPORT(SumPutValue);
HWY_EXPORT(SumHeldTimeValues);
HWY_EXPORT(SumConvexities);

void GapSum::Add(const GapKernel& kernel) {
  if (blocks.empty() || blocks.back().count == kGapBlock) blocks.emplace_back();
  GapBlock& block = blocks.back();
  const int k = block.count++;
  block.cash[k] = kernel.cash;
  block.asset[k] = kernel.asset;
  block.asset_at_centre[k] = kernel.asset_at_centre;
  block.centres[k] = kernel.centre;
  block.variances[k] = kernel.variance;
}

void GapSum::Age(const Diffusion& diffusion, double years) {
  HWY_DYNAMIC_DISPATCH(AgeGaps)(*this, diffusion, years);
}

PriceLine HeldLine(PriceLine line, const Diffusion& diffusion, double years) {
  return {line.constant + (line.constant + 1) * std::expm1(-diffusion.rate * years),
          line.slope + (line.slope - 1) * std::expm1(-diffusion.yield * years)};
}

Jet PutValueAt(const GapSum& sum, double log_price, double price) {
  return HWY_DYNAMIC_DISPATCH(SumPutValue)(sum, log_price, price);
}

void HeldTimeValues(const GapSum& sum, const Diffusion& diffusion, double years,
                    std::span<const double> log_prices, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(SumHeldTimeValues)(sum, diffusion, years, log_prices, values);
}

void Convexities(const GapSum& sum, std::span<const double> log_prices,
                 std::span<double> convexities) {
  HWY_DYNAMIC_DISPATCH(SumConvexities)(sum, log_prices, convexities);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
