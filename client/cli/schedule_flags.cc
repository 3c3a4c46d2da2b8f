#include "client/cli/schedule_flags.h"

#include <cstdint>
#include <limits>
#include <string>

#include "client/cli/option_flags.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {

std::vector<Flag> ScheduleFlags() {
  using enum Flag::Type;
  return {
      {"--exercise", kText, "american, european, or a count of equally spaced times"},
      {"--exercise_from", kTime, "When an American option vests; default: at once"},
      {"--exercise_count", kCount, "Equally spaced exercise times; 1 is European"},
      {"--exercise_dates", kTimes, "Years or dates, in place of --exercise_count"},
  };
}

absl::Status ApplyScheduleFlags(const Arguments& arguments, v1::Contract& contract) {
  if (arguments.Has("--exercise") || arguments.Has("--exercise_count") ||
      arguments.Has("--exercise_dates")) {
    contract.clear_american();
    contract.set_exercise_count(arguments.Count("--exercise_count").value_or(0));
    contract.clear_exercise_times();
    for (const YearsOrDate& time : arguments.List<YearsOrDate>("--exercise_dates")) {
      SetTime(time, *contract.add_exercise_times());
    }
    if (arguments.Has("--exercise")) {
      KTD_RETURN_IF_ERROR(
          Located("--exercise", ApplyExercise(arguments.Text("--exercise"), contract)));
    }
    if (!contract.american()) contract.clear_exercise_from();
  }
  if (const auto from = arguments.Time("--exercise_from"))
    SetTime(*from, *contract.mutable_exercise_from());
  return absl::OkStatus();
}

absl::Status ApplyExercise(std::string_view style, v1::Contract& contract) {
  const std::string name = PlainName(style);
  if (name == "bermudan" || name == "b") {
    if (HasSchedule(contract)) return absl::OkStatus();
    return BadValue(style, "needs exercise_count or exercise_dates beside it");
  }
  const bool is_american = name == "american" || name == "amer" || name == "a";
  uint64_t count = is_american ? 0 : 1;
  if (!is_american && name != "european" && name != "euro" && name != "e") {
    count =
        ParseCount(style, DecimalMark::kPoint, std::numeric_limits<uint32_t>::max()).value_or(0);
    if (count == 0) return BadValue(style, "is not american, european or a count of dates");
  }
  if (!contract.exercise_times().empty() ||
      (HasSchedule(contract) && contract.exercise_count() != count)) {
    return BadValue(style, "contradicts exercise_count or exercise_dates; give only one");
  }
  contract.set_american(is_american);
  contract.set_exercise_count(count);
  return absl::OkStatus();
}

bool HasSchedule(const v1::Contract& contract) {
  return contract.american() || contract.exercise_count() > 0 || !contract.exercise_times().empty();
}

}  // namespace kerneltd::cli
