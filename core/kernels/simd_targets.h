#ifndef CORE_KERNELS_SIMD_TARGETS_H_
#define CORE_KERNELS_SIMD_TARGETS_H_

// Include this before any Highway header. Each target is one more compilation of every SIMD file,
// so only AVX-512, AVX2, NEON and the portable baseline are kept.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#endif  // CORE_KERNELS_SIMD_TARGETS_H_
