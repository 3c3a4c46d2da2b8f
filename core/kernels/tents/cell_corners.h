#ifndef CORE_KERNELS_TENTS_CELL_CORNERS_H_
#define CORE_KERNELS_TENTS_CELL_CORNERS_H_

#include <cstddef>
#include <cstdint>

namespace kerneltd {

// The nodes around a point, and the weights of multilinear interpolation between them, built up an
// axis at a time. Nodes are numbered with the last axis changing fastest.
struct CellCorners {
  // The point lies `fraction` of the way from node `below` to the next, of the axis's `size`.
  void AddAxis(size_t size, size_t below, double fraction) {
    for (size_t corner = 0; corner < count; ++corner) {
      nodes[corner] = static_cast<uint32_t>(nodes[corner] * size + below);
      nodes[count + corner] = nodes[corner] + 1;
      weights[count + corner] = weights[corner] * fraction;
      weights[corner] *= 1 - fraction;
    }
    count *= 2;
  }

  // Each has room for two to the power of the axes. The caller sets the first `count`.
  uint32_t* nodes = nullptr;
  double* weights = nullptr;
  size_t count = 1;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_TENTS_CELL_CORNERS_H_
