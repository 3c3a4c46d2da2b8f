#ifndef CORE_SUPPORT_INTERRUPTION_H_
#define CORE_SUPPORT_INTERRUPTION_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace kerneltd {

// Lets a long step that has no status to return, such as building a search tree, be cancelled.
// Such a step may leave a result that is safe to use but wrong, so whoever opens the scope must
// discard all that was computed in it once `cancelled` has returned true.
class InterruptionScope {
 public:
  // Holds for this thread. `cancelled` must outlive this, and stay true once it has been.
  explicit InterruptionScope(absl::FunctionRef<bool()> cancelled);
  ~InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

 private:
  friend bool Interrupted();

  absl::FunctionRef<bool()> cancelled_;
  const InterruptionScope* outer_;
};

// Asks this thread's innermost scope. False if there is none.
bool Interrupted();

// The way out of a library's algorithm, through a callback that it calls often.
class Escape {
 public:
  // Whether `work` ran to its end. It must be safe to unwind, and stay on this thread.
  static bool Run(absl::FunctionRef<void(Escape&)> work);

  // Leaves the work if Interrupted, which it asks on every `period`th call.
  void Poll(uint32_t period) {
    if (++calls_ % period == 0) LeaveIfInterrupted();
  }

 private:
  Escape() = default;
  [[gnu::cold]] static void LeaveIfInterrupted();

  uint32_t calls_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_SUPPORT_INTERRUPTION_H_
