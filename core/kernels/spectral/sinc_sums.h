#ifndef CORE_KERNELS_SPECTRAL_SINC_SUMS_H_
#define CORE_KERNELS_SPECTRAL_SINC_SUMS_H_

#include <array>
#include <cstddef>
#include <span>

namespace kerneltd {

// Multiplies the first half of each row by one square matrix, and the second half by another. A
// half has `half` entries, a multiple of kModeBlock. `rows` and `products` do not overlap.
void MultiplyHalves(std::span<const double> rows, size_t half, const double* first_matrix,
                    const double* second_matrix, double* products);

// Three antiperiodic sums of sinc kernels at an angle, by the barycentric formula. `weights` is a
// row for each sum. The spans hold the sine and cosine of half of each node's angle. The nodes are
// equally spaced, and a multiple of kModeBlock.
std::array<double, 3> SumSincKernels(std::span<const double> half_sines,
                                     std::span<const double> half_cosines, const double* weights,
                                     double angle);

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_SINC_SUMS_H_
