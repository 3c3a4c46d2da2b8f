#include "core/options/contract.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace kerneltd {

absl::StatusOr<SchedulePosition> Locate(const Contract& contract, double time) {
  const std::vector<double>& times = contract.exercise_times;
  const auto next = std::ranges::lower_bound(times, time - kTimeTolerance);
  if (time < -kTimeTolerance || next == times.end()) {
    return absl::OutOfRangeError(absl::StrFormat(
        "at is %.10g years, but must be between the valuation date and the expiry, at %.10g years",
        time, contract.expiry()));
  }
  const bool is_listed = *next <= time + kTimeTolerance;
  const bool exercisable =
      is_listed || contract.american_from.value_or(*next) <= time + kTimeTolerance;
  return SchedulePosition{.time = is_listed ? *next : std::max(time, 0.0),
                          .next_exercise = static_cast<size_t>(next - times.begin()),
                          .exercisable = exercisable};
}

}  // namespace kerneltd
