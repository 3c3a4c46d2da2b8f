#ifndef CORE_SOLVERS_PROGRESS_MONITOR_H_
#define CORE_SOLVERS_PROGRESS_MONITOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/solvers/training.h"

namespace kerneltd {

// For work that comes before training proper: it obeys `context`, which must outlive the result,
// but shows no progress.
inline TrainingContext WithoutProgress(const TrainingContext& context) {
  return {[&context](const Progress&) { return context.report({}); }, context.executor};
}

// Runs a solver's short tasks on the context's threads, and reports and obeys between them. Use it
// only on the thread that made it, except where a method says otherwise.
class ProgressMonitor {
 public:
  // Progress runs from `start` to 1 as `expected_samples` are counted. `context` must outlive this.
  ProgressMonitor(const TrainingContext& context, double expected_samples,
                  const Progress& start = {});

  // Reports. CANCELLED if told to cancel; ABORTED if time is up and the work is optional.
  absl::Status Check();

  // Runs tasks that each take a few milliseconds. Returns the error of the first that fails, or
  // that of Check.
  absl::Status ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> task);

  // Safe on any thread.
  void Count(uint64_t samples) { samples_ += samples; }
  uint64_t samples() const { return samples_; }

  // Work is optional while the solver has a whole model to fall back on.
  void set_optional(bool optional) { optional_ = optional; }
  void set_error_estimate(double error) { error_estimate_ = error; }
  bool out_of_time() const { return out_of_time_; }

 private:
  const TrainingContext& context_;
  const double expected_samples_;
  const Progress start_;
  const std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<uint64_t> samples_ = 0;
  std::optional<double> error_estimate_;
  bool optional_ = false;
  bool out_of_time_ = false;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_PROGRESS_MONITOR_H_
