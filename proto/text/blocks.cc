#include "proto/text/blocks.h"

#include <algorithm>
#include <array>

namespace kerneltd {
namespace {

// Enough to repay handing them to another thread.
constexpr size_t kBlockItems = 2048;
// Few enough that their texts are still in the cache when they are joined.
constexpr size_t kBlocksAtATime = 16;

}  // namespace

void AppendInBlocks(size_t count, const Executor& executor,
                    absl::FunctionRef<void(size_t first, size_t last, std::string&)> append,
                    std::string& text) {
  if (count <= kBlockItems) return append(0, count, text);
  // Apart, since a string's size is written with every item.
  struct alignas(64) Block {
    std::string text;
  };
  std::array<Block, kBlocksAtATime> blocks;
  for (size_t done = 0; done < count; done += kBlocksAtATime * kBlockItems) {
    const size_t used = std::min(kBlocksAtATime, (count - done + kBlockItems - 1) / kBlockItems);
    executor.ForEach(used, [&](size_t block) {
      const size_t first = done + block * kBlockItems;
      blocks[block].text.clear();
      append(first, std::min(first + kBlockItems, count), blocks[block].text);
    });
    for (size_t block = 0; block < used; ++block) text += blocks[block].text;
  }
}

}  // namespace kerneltd
