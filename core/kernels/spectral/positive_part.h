#ifndef CORE_KERNELS_SPECTRAL_POSITIVE_PART_H_
#define CORE_KERNELS_SPECTRAL_POSITIVE_PART_H_

#include <cstddef>
#include <span>

#include "core/kernels/panels/panel_centres.h"

namespace kerneltd {

// These work on rows of `count` equally spaced nodes, a multiple of kModeBlock. What they leave
// near a kink is corrected for the trapezoid rule, and so is right only under a smooth kernel.

// Adds weight * max(gain, 0) to the values.
void AddPositivePart(std::span<const double> gains, size_t count, double weight,
                     std::span<double> values);

// The same for the gain payoff - value, which it writes to `gains`. The part of the weight that is
// above 1 adds no more than `most_premium`, and nothing where that is negative.
//
// `blurs` is empty if the values are smooth. Otherwise it has, for each row, the variance of the
// log spot since the last such correction. Where that is too little to smooth it over the nodes, a
// new one is made only in part, since they would feed on each other.
void AddExerciseGain(std::span<const double> spots, size_t count, PriceLine payoff, double weight,
                     PriceLine most_premium, std::span<const double> blurs,
                     std::span<double> values, std::span<double> gains);

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_POSITIVE_PART_H_
