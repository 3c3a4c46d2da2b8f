#include "core/markov/audit/divergence.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace kerneltd {
namespace {

constexpr double kUselessShare = 0.1;

}  // namespace

absl::Status Diverged(const MarkovSpec& spec) {
  if (spec.average) {
    return absl::FailedPreconditionError(
        "training diverged: markov.long_run_average needs one finite mean per step, whatever the "
        "first "
        "state, but here it is infinite or depends on where the process starts");
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "training diverged: the values have no finite limit. ",
      spec.discount == 1 && spec.horizon == 0
          ? "With a discount of 1, the process must be able to end from every state, and must gain "
            "nothing by going on for ever"
          : "The rewards grow faster than the discount shrinks them"));
}

absl::Status CheckUseful(const SolverOptions& asked, const TrainingSummary& summary) {
  const double scale = summary.value_scale.value_or(0);
  if (asked.tolerance || asked.samples || asked.time_limited ||
      summary.error_estimate <= kUselessShare * scale) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrFormat(
      "training reached an error of about %.2g in values of about %.3g, which is too rough to "
      "publish. To accept it, give solver.tolerance, solver.samples or solver.time_limit_seconds. "
      "To "
      "lower it, give more samples than %d, or narrow the state's min and max",
      summary.error_estimate, scale, summary.options.samples.value_or(0)));
}

}  // namespace kerneltd
