#ifndef CORE_SAMPLING_RANDOM_STREAM_H_
#define CORE_SAMPLING_RANDOM_STREAM_H_

#include <cstdint>

#include "core/support/columns.h"

namespace kerneltd {

// An endless table of independent draws with a row per path. It has no state: a draw depends only
// on the stream, its path and its column, however the paths are split into batches or threads.
class RandomStream {
 public:
  explicit RandomStream(uint64_t seed) : key_(seed) {}

  // An independent stream for each label: a purpose, a step, a round.
  RandomStream Substream(uint64_t label) const;

  // 64 random bits.
  uint64_t Bits(uint64_t index) const;

  // These fill `draws`, at the size the caller gave it, with the paths from `first_path` on.
  // Uniform draws have 32 bits and lie strictly between 0 and 1.
  void Uniforms(uint64_t first_path, Columns& draws) const;
  void Normals(uint64_t first_path, Columns& draws) const;

 private:
  uint64_t key_;
};

// The middle of the cell of the unit interval that `bits` numbers.
inline double UniformFromBits(uint32_t bits) { return (bits + 0.5) * 0x1p-32; }

}  // namespace kerneltd

#endif  // CORE_SAMPLING_RANDOM_STREAM_H_
