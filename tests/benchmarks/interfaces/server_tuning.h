#ifndef TESTS_BENCHMARKS_INTERFACES_SERVER_TUNING_H_
#define TESTS_BENCHMARKS_INTERFACES_SERVER_TUNING_H_

#include <malloc.h>

#include "absl/synchronization/mutex.h"

namespace kerneltd {

// Tunes this process as ktd-server tunes itself, so that no floor is slower than it need be.
inline void TuneLikeTheServer() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_SERVER_TUNING_H_
