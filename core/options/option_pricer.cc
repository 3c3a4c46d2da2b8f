#include "core/options/option_pricer.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/options/engines/bermudan/panel_pricer.h"
#include "core/options/engines/sampled/sampled_pricer.h"

namespace kerneltd {

absl::StatusOr<SchedulePosition> Locate(const Contract& contract, double time) {
  const std::vector<double>& times = contract.exercise_times;
  const auto next = std::ranges::lower_bound(times, time - kTimeTolerance);
  if (time < -kTimeTolerance || next == times.end()) {
    return absl::OutOfRangeError(absl::StrFormat(
        "at is %.10g years, but must be between the valuation date and the expiry, at %.10g years",
        time, contract.expiry()));
  }
  const bool exercisable = *next <= time + kTimeTolerance;
  return SchedulePosition{.time = exercisable ? *next : std::max(time, 0.0),
                          .next_exercise = static_cast<size_t>(next - times.begin()),
                          .exercisable = exercisable};
}

absl::StatusOr<std::unique_ptr<const OptionPricer>> OptionPricer::Create(
    const OptionProblem& problem, const KernelModel& model) {
  // Only panels, with their closed-form tails, answer everywhere.
  return model.regions.empty() ? PanelPricer::Create(problem, model)
                               : SampledPricer::Create(problem, model);
}

}  // namespace kerneltd
