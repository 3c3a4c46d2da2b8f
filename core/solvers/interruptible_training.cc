#include "core/solvers/interruptible_training.h"

#include "core/support/interruption.h"

namespace kerneltd {

absl::StatusOr<Solution> TrainInterruptibly(
    const TrainingContext& context,
    absl::FunctionRef<absl::StatusOr<Solution>(const TrainingContext&)> train) {
  Progress last;
  Directive directive = Directive::kContinue;
  const auto report = [&](const Progress& progress) {
    last = progress;
    if (directive != Directive::kCancel) directive = context.report(progress);
    return directive;
  };
  const auto cancelled = [&] { return report(last) == Directive::kCancel; };
  const InterruptionScope scope(cancelled);
  absl::StatusOr<Solution> solution = train({report, context.executor});
  if (directive == Directive::kCancel) return absl::CancelledError("training was cancelled");
  return solution;
}

}  // namespace kerneltd
