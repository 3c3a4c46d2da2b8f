#ifndef PROTO_TEXT_BLOCKS_H_
#define PROTO_TEXT_BLOCKS_H_

#include <cstddef>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/support/executor.h"

namespace kerneltd {

// Appends `count` items to `text` in order, writing a long run on the executor's threads. `append`
// adds the items from `first` up to `last` to the string that it is given.
void AppendInBlocks(size_t count, const Executor& executor,
                    absl::FunctionRef<void(size_t first, size_t last, std::string&)> append,
                    std::string& text);

}  // namespace kerneltd

#endif  // PROTO_TEXT_BLOCKS_H_
