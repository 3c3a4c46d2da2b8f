#ifndef CORE_KERNELS_SPECTRAL_CROWDED_MODES_H_
#define CORE_KERNELS_SPECTRAL_CROWDED_MODES_H_

#include <cstddef>
#include <vector>

namespace kerneltd {

// The eigenfunctions of d/dx among antiperiodic sums of sinc kernels on n nodes. The nodes are at
// x = a - e sin a, for the angles a = 2 pi (m + 1/2) / n, so they crowd around zero as the
// eccentricity e nears 1. There d/dx is skew-symmetric, with the eigenvalues +-iu.
//
// A function's even part gives the real parts of its modes, and its odd part the imaginary ones.
// Each matrix is n/2 square, by rows, and multiplies a row vector.
struct CrowdedModes {
  double eccentricity = 0;
  // The n/2 values of u, ascending, for a period of 2 pi.
  std::vector<double> frequencies;
  // From the sums, and the differences, of the values at a and -a.
  std::vector<double> even_to_modes;
  std::vector<double> odd_to_modes;
  // To half of those.
  std::vector<double> modes_to_even;
  std::vector<double> modes_to_odd;
};

inline constexpr int kMostCrowding = 16;

// For 1 - e = 2^(-crowding / 2), with `crowding` from 0 to kMostCrowding and an even `nodes`. Built
// on first use, in time cubic in the nodes, and then kept for good. Safe to call from any thread.
const CrowdedModes& CrowdedModesOf(size_t nodes, int crowding);

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_CROWDED_MODES_H_
