#ifndef TESTS_CORE_KERNELS_EACH_TARGET_H_
#define TESTS_CORE_KERNELS_EACH_TARGET_H_

#include <gtest/gtest.h>

#include <cstdint>

#include "core/linalg/simd_targets.h"
#include "hwy/targets.h"

namespace kerneltd {

// Runs a test once on each instruction set that this machine has.
class EachTargetTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace kerneltd

#endif  // TESTS_CORE_KERNELS_EACH_TARGET_H_
