#ifndef SERVER_MESSAGES_INTERRUPTION_LATCH_H_
#define SERVER_MESSAGES_INTERRUPTION_LATCH_H_

#include <atomic>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace kerneltd {

// Turns a call's `interruption` into the yes or no that the core asks for, which stays yes.
class InterruptionLatch {
 public:
  explicit InterruptionLatch(absl::FunctionRef<absl::Status()> interruption)
      : interruption_(interruption) {}

  // For any thread.
  bool operator()() const {
    if (interrupted_.test()) return true;
    absl::Status status = interruption_();
    if (status.ok()) return false;
    if (!interrupted_.test_and_set()) cause_ = std::move(status);
    return true;
  }

  // The first error, once every thread has finished.
  const absl::Status& cause() const { return cause_; }

 private:
  absl::FunctionRef<absl::Status()> interruption_;
  mutable std::atomic_flag interrupted_;
  mutable absl::Status cause_;
};

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_INTERRUPTION_LATCH_H_
