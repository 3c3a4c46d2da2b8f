// The vector code under the lattice, on each instruction set.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/kernels/lines/kink_correction.h"
#include "core/kernels/lines/line_choice.h"
#include "core/kernels/lines/tap_sums.h"
#include "core/support/normal.h"
#include "tests/core/kernels/each_target.h"

namespace kerneltd {
namespace {

using LineKernelsTest = EachTargetTest;

// The mean of sin(f x) is sin(f centre) exp(-(f deviation)^2 / 2).
TEST_P(LineKernelsTest, TapsAverageAWaveHoweverNarrowTheyAre) {
  constexpr double kFrequency = 0.3;
  constexpr double kCentre = 30.37;
  std::vector<double> wave(120);
  for (size_t i = 0; i < wave.size(); ++i) wave[i] = std::sin(kFrequency * static_cast<double>(i));
  for (const double deviation : {0.01, 0.5, 1.0, 3.0}) {
    const GaussianTaps kernel(deviation, 7, 0.9);
    std::vector<double> rows(3 * kernel.row_size());
    const auto [first, count] = kernel.Write(kCentre, 2, rows.data());
    for (const size_t size : {1, 3, 8, 19, 45}) {
      std::vector<double> sums(3 * size);
      ApplyTaps({rows.data(), static_cast<size_t>(count), 3, kernel.row_size()}, &wave[first], 1,
                size, sums.data(), size);
      std::vector<PlacedTaps> placed(size);
      for (size_t i = 0; i < size; ++i) placed[i] = {rows.data(), first + static_cast<int>(i)};
      std::vector<double> each(size);
      ApplyPlacedTaps(placed, kernel.row_size(), wave.data(), each.data());
      const double height = 0.9 * std::exp(-std::pow(kFrequency * deviation, 2) / 2);
      for (size_t i = 0; i < size; ++i) {
        const double phase = kFrequency * (kCentre + static_cast<double>(i));
        EXPECT_NEAR(sums[i], height * std::sin(phase), 1e-6);
        EXPECT_NEAR(sums[size + i], height * kFrequency * std::cos(phase), 1e-5);
        EXPECT_NEAR(sums[2 * size + i], -kFrequency * kFrequency * sums[i], 1e-5);
        EXPECT_NEAR(each[i], sums[i], 1e-14);
      }
    }
  }
}

// Bachelier's call, on three nodes a deviation. The plain sum is off by up to 4e-3.
TEST_P(LineKernelsTest, AKinksCorrectionMakesTheSumExact) {
  constexpr double kSpacing = 1.0 / 3;
  constexpr size_t kStrikes = 11;
  const auto strike_of = [&](size_t i) { return kSpacing * static_cast<double>(i) / kStrikes; };
  Stencils batch = {};
  for (size_t i = 0; i < kStrikes; ++i) {
    for (int k = 0; k < kStencilNodes; ++k) {
      batch[k * kKinksAtOnce + i] = kSpacing * (k - kNodeBeforeKink) - strike_of(i);
    }
  }
  CorrectKinks(kStrikes, batch);
  for (size_t i = 0; i < kStrikes; ++i) {
    const double strike = strike_of(i);
    double sum = 0;
    for (int k = 0; k < 30; ++k) {
      const double x = kSpacing * (k - kNodeBeforeKink);
      const double correction = k < kStencilNodes ? batch[k * kKinksAtOnce + i] : 0;
      sum += kSpacing * (std::max(x - strike, 0.0) + correction) * NormalDensity(x);
    }
    EXPECT_NEAR(sum, NormalDensity(strike) - strike * NormalCdf(-strike), 2e-7);
  }
}

TEST_P(LineKernelsTest, ALineLabelsEachOfItsFourOutcomes) {
  const LineChoice choice = {2, -1, 8, /*takes_greater=*/false, {{{10, 11}, {12, 13}}}};
  for (const size_t size : {1, 3, 11}) {
    std::vector<double> shape(size);
    std::iota(shape.begin(), shape.end(), 0);
    std::vector<double> rivals(size);
    for (size_t i = 0; i < size; i += 2) rivals[i] = 20;
    std::vector<double> values(size);
    std::vector<uint8_t> labels(size);
    ChooseAlongLine(choice, shape, rivals.data(), values.data(), labels.data());
    for (size_t i = 0; i < size; ++i) {
      EXPECT_EQ(values[i], std::max(std::min(2 * shape[i] - 1, 8.0), rivals[i]));
      EXPECT_EQ(labels[i], 10 + 2 * (i % 2) + (i < 5 ? 1 : 0));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, LineKernelsTest, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace kerneltd
