#ifndef CORE_SUPPORT_EXECUTOR_H_
#define CORE_SUPPORT_EXECUTOR_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace kerneltd {

// Lends threads to the core, which starts none of its own. This base class lends none.
class Executor {
 public:
  virtual ~Executor() = default;

  // Calls `task` once for each index below `count`, in any order and on any threads, the caller's
  // included, and returns when all have ended. Results stay independent of the thread count as
  // long as `count` is, and each task writes only its own output.
  virtual void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const {
    for (size_t index = 0; index < count; ++index) task(index);
  }
};

inline const Executor kSerialExecutor;

}  // namespace kerneltd

#endif  // CORE_SUPPORT_EXECUTOR_H_
