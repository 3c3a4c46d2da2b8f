#include "core/sampling/random_stream.h"

#include <Random123/philox.h>

#include <algorithm>
#include <span>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

// Seven rounds are the fewest at which Philox passes BigCrush (Salmon and others, 2011).
using Philox = r123::Philox4x32_R<7>;
constexpr size_t kBlockWords = 4;

// Part of the counter, so that no two uses of a stream share a block.
enum class Use : uint32_t { kDraws, kBits, kSubstream };

Philox::ctr_type Block(uint64_t key, Use use, uint64_t index, size_t column = 0) {
  return Philox()({{static_cast<uint32_t>(index), static_cast<uint32_t>(index >> 32),
                    static_cast<uint32_t>(column), static_cast<uint32_t>(use)}},
                  {{static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)}});
}

uint64_t FirstHalf(const Philox::ctr_type& block) { return uint64_t{block[0]} << 32 | block[1]; }

}  // namespace

RandomStream RandomStream::Substream(uint64_t label) const {
  return RandomStream(FirstHalf(Block(key_, Use::kSubstream, label)));
}

uint64_t RandomStream::Bits(uint64_t index) const {
  return FirstHalf(Block(key_, Use::kBits, index));
}

void RandomStream::Uniforms(uint64_t first_path, Columns& draws) const {
  for (size_t column = 0; column < draws.count(); ++column) {
    const std::span<double> values = draws[column];
    for (size_t row = 0; row < values.size();) {
      const uint64_t path = first_path + row;
      const Philox::ctr_type block = Block(key_, Use::kDraws, path / kBlockWords, column);
      const size_t skipped = path % kBlockWords;
      const size_t count = std::min(kBlockWords - skipped, values.size() - row);
      for (size_t i = 0; i < count; ++i) values[row++] = UniformFromBits(block[skipped + i]);
    }
  }
}

void RandomStream::Normals(uint64_t first_path, Columns& draws) const {
  Uniforms(first_path, draws);
  NormalQuantileEach(draws.all(), draws.all());
}

}  // namespace kerneltd
