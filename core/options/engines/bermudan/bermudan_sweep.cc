#include "core/options/engines/bermudan/bermudan_sweep.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/options/engines/bermudan/expected_backup.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// About a millisecond of the slowest kind of step.
constexpr size_t kBytesBetweenReports = size_t{64} << 10;

size_t BytesOf(const KernelExpansion& expansion) {
  return expansion.weights.size() * sizeof(double) +
         std::get<PanelCentres>(expansion.centres).pieces.size() * sizeof(Piece);
}

}  // namespace

absl::StatusOr<std::vector<KernelExpansion>> SweepBackward(const OptionProblem& problem,
                                                           const Coverage& coverage,
                                                           std::span<const Event> events,
                                                           const TrainingContext& context) {
  const size_t steps = events.size() - 1;
  // For today's price, two expansions take turns.
  const bool keeps_all = coverage.later_times;
  const size_t kept = keeps_all ? steps : std::min<size_t>(steps, 2);
  std::vector<KernelExpansion> continuation(kept, WorthlessExpansion());
  const KernelExpansion* after = &WorthlessExpansion();
  ExpectedBackup backup(problem.contract.sign());
  size_t bytes = 0;
  size_t next_report = kBytesBetweenReports;
  for (size_t end = steps; end > 0; --end) {
    KernelExpansion& before = continuation[keeps_all ? end - 1 : (end - 1) % 2];
    const GaussianStep step = StepBetween(problem.market, events[end - 1].time, events[end].time);
    KTD_RETURN_IF_ERROR(backup.Apply(SumOf(*after), events[end], step, before));
    after = &before;

    bytes += BytesOf(before);
    if (bytes < next_report) continue;
    next_report = bytes + kBytesBetweenReports;
    if (bytes > kMaxSweepBytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the model would pass the limit of ", kMaxSweepBytes >> 20,
                       " MB: with so little volatility each exercise time leaves a kink, so give "
                       "fewer of them"));
    }
    const double fraction_done = 1 - static_cast<double>(end) / static_cast<double>(steps);
    if (Interrupted() || context.report({.fraction_done = fraction_done}) == Directive::kCancel) {
      return absl::CancelledError("the sweep was cancelled");
    }
  }
  if (!keeps_all && kept == 2) continuation.pop_back();
  return continuation;
}

}  // namespace kerneltd
