#ifndef CORE_SAMPLING_SOBOL_POINTS_H_
#define CORE_SAMPLING_SOBOL_POINTS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

inline constexpr size_t kMaxSobolDimensions = 3667;

// Sobol's sequence with a random digital shift, so that each point is uniform and means are
// unbiased. Runs of 2^k points from a multiple of 2^k are the most even. It repeats after 2^32
// points. Immutable.
class SobolPoints {
 public:
  // From 0 to kMaxSobolDimensions dimensions. Costs about a microsecond for each.
  SobolPoints(size_t dimensions, const RandomStream& shift);

  // These resize `points` to a column per dimension and `count` rows, and fill it with the points
  // from `first` on. Uniform coordinates lie strictly between 0 and 1.
  void Uniforms(uint64_t first, size_t count, Columns& points) const;
  void Normals(uint64_t first, size_t count, Columns& points) const;

 private:
  // Dimension after dimension, one for each bit of the index.
  std::vector<uint32_t> directions_;
  std::vector<uint32_t> shifts_;
};

}  // namespace kerneltd

#endif  // CORE_SAMPLING_SOBOL_POINTS_H_
