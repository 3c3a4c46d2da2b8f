#ifndef CORE_LINALG_SIMD_TARGETS_H_
#define CORE_LINALG_SIMD_TARGETS_H_

// Include this before any Highway header. Each target is one more compilation of every SIMD file,
// so only AVX-512, AVX2, NEON and the portable baseline are kept.
#define KTD_UNUSED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#ifdef KTD_NO_AVX512
#define HWY_DISABLED_TARGETS (KTD_UNUSED_TARGETS | HWY_AVX3 | HWY_AVX3_DL)
#else
#define HWY_DISABLED_TARGETS KTD_UNUSED_TARGETS
#endif

#endif  // CORE_LINALG_SIMD_TARGETS_H_
