#ifndef CORE_SOLVERS_SUPERVISOR_H_
#define CORE_SOLVERS_SUPERVISOR_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/solvers/training.h"

namespace kerneltd {

// A solver's side of a TrainingContext. It turns directives into statuses, so that any phase can be
// left from any depth. For the calling thread only.
class Supervisor {
 public:
  // `context` must outlive this.
  explicit Supervisor(const TrainingContext& context) : context_(context) {}

  // What the next reports will say.
  Progress& progress() { return progress_; }

  // Says that there is a model to fall back on, so that the time limit may end what follows.
  void AllowTimeLimit() { may_give_up_ = true; }
  bool time_is_up() const { return time_is_up_; }

  // Reports. CANCELLED on cancellation, and DEADLINE_EXCEEDED at a time limit that is allowed.
  absl::Status Poll();

  // Runs tasks of about kTaskNanoseconds on the context's threads, polling as it goes. Returns the
  // error of the first task that fails.
  absl::Status ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> task);
  static constexpr double kTaskNanoseconds = 4e5;

 private:
  const TrainingContext& context_;
  Progress progress_;
  bool may_give_up_ = false;
  bool time_is_up_ = false;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_SUPERVISOR_H_
