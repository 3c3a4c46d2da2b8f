#include "core/kernels/lines/tap_sums.h"

#include <algorithm>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/tap_sums.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

struct Job {
  const TapRows& taps;
  const double* values;
  size_t stride;
  size_t size;
  double* sums;
  size_t sums_spacing;
};

// Sums `vectors`, of at most kVectors, from `start` on. The last is moved back if it would pass the
// end.
template <size_t kRows, size_t kVectors, class D>
HWY_INLINE void SumBlock(D d, const Job& job, size_t start, size_t vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return SumBlock<kRows, kVectors - 1>(d, job, start, vectors);
  }
  const size_t lanes = hn::Lanes(d);
  const size_t last = std::min(start + (kVectors - 1) * lanes, job.size - lanes);
  const auto place = [=](size_t vector) {
    return vector + 1 < kVectors ? start + vector * lanes : last;
  };
  hn::Vec<D> sums[kRows][kVectors];
  for (auto& row : sums) {
    for (auto& sum : row) sum = hn::Zero(d);
  }
  const double* values = job.values;
  for (size_t k = 0; k < job.taps.count; ++k, values += job.stride) {
    hn::Vec<D> taps[kRows];
    for (size_t r = 0; r < kRows; ++r)
      taps[r] = hn::Set(d, job.taps.taps[r * job.taps.spacing + k]);
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const auto value = hn::LoadU(d, values + place(v));
      for (size_t r = 0; r < kRows; ++r) sums[r][v] = hn::MulAdd(taps[r], value, sums[r][v]);
    }
  }
#pragma GCC unroll 3
  for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      hn::StoreU(sums[r][v], d, job.sums + r * job.sums_spacing + place(v));
    }
  }
}

// Eight sums at once hide each one's latency, and twelve still fit AVX2's registers. The last two
// blocks share what is left, so that neither is short.
template <size_t kRows>
HWY_NOINLINE void SumRows(const Job job) {
  constexpr size_t kVectors = kRows == 1 ? 8 : 4;
  const hn::ScalableTag<double> d;
  if (job.size < hn::Lanes(d)) {
    for (size_t i = 0; i < job.size; ++i) SumBlock<kRows, 1>(hn::CappedTag<double, 1>(), job, i, 1);
    return;
  }
  size_t start = 0;
  for (size_t left = (job.size + hn::Lanes(d) - 1) / hn::Lanes(d); left > 0;) {
    const size_t vectors = left <= kVectors ? left : std::min(kVectors, (left + 1) / 2);
    SumBlock<kRows, kVectors>(d, job, start, vectors);
    start += vectors * hn::Lanes(d);
    left -= vectors;
  }
}

template <size_t kSums>
HWY_INLINE void SumPlacedBlock(const PlacedTaps* placed, size_t count, const double* values,
                               double* sums) {
  const hn::CappedTag<double, 4> d;
  hn::Vec<decltype(d)> partial[kSums];
  for (auto& sum : partial) sum = hn::Zero(d);
  for (size_t k = 0; k < count; k += hn::Lanes(d)) {
    for (size_t i = 0; i < kSums; ++i) {
      partial[i] = hn::MulAdd(hn::LoadU(d, placed[i].taps + k),
                              hn::LoadU(d, values + placed[i].first + k), partial[i]);
    }
  }
  for (size_t i = 0; i < kSums; ++i) sums[i] = hn::GetLane(hn::SumOfLanes(d, partial[i]));
}

}  // namespace

void SumStrided(const TapRows& taps, const double* values, size_t stride, size_t size, double* sums,
                size_t sums_spacing) {
  const Job job = {taps, values, stride, size, sums, sums_spacing};
  if (taps.rows == 1) return SumRows<1>(job);
  if (taps.rows == 2) return SumRows<2>(job);
  SumRows<TapRows::kMostRows>(job);
}

void SumPlaced(std::span<const PlacedTaps> placed, size_t count, const double* values,
               double* sums) {
  constexpr size_t kAtOnce = 4;
  size_t i = 0;
  for (; i + kAtOnce <= placed.size(); i += kAtOnce) {
    SumPlacedBlock<kAtOnce>(&placed[i], count, values, sums + i);
  }
  for (; i < placed.size(); ++i) SumPlacedBlock<1>(&placed[i], count, values, sums + i);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumStrided);
HWY_EXPORT(SumPlaced);

void ApplyTaps(const TapRows& taps, const double* values, size_t stride, size_t size, double* sums,
               size_t sums_spacing) {
  HWY_DYNAMIC_DISPATCH(SumStrided)(taps, values, stride, size, sums, sums_spacing);
}

void ApplyPlacedTaps(std::span<const PlacedTaps> placed, size_t count, const double* values,
                     double* sums) {
  HWY_DYNAMIC_DISPATCH(SumPlaced)(placed, count, values, sums);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
