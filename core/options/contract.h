#ifndef CORE_OPTIONS_CONTRACT_H_
#define CORE_OPTIONS_CONTRACT_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

namespace kerneltd {

// Times this close, in years, are the same time.
inline constexpr double kTimeTolerance = 1e-9;

enum class Right { kPut, kCall };
enum class Basket { kArithmetic, kGeometric, kMaximum, kMinimum };

struct Contract {
  Right right = Right::kPut;
  double strike = 1;
  // Distinct, ascending and not negative. The last is the expiry.
  std::vector<double> exercise_times;
  Basket basket = Basket::kArithmetic;
  // If set, the option is American: it may be exercised at any instant from here to the expiry,
  // which is then its only exercise time.
  std::optional<double> american_from;

  double expiry() const { return exercise_times.back(); }
  // The payoff's slope in what is struck, where the option is in the money.
  double sign() const { return right == Right::kCall ? 1 : -1; }
  double Payoff(double level) const { return std::max(0.0, sign() * (level - strike)); }
};

// Where a time falls in a contract's schedule.
struct SchedulePosition {
  // Moved onto the exercise time, if it is within kTimeTolerance of one.
  double time = 0;
  // The first of the exercise times at or after `time`.
  size_t next_exercise = 0;
  bool exercisable = false;
};

// OUT_OF_RANGE if `time` is negative or after the expiry.
absl::StatusOr<SchedulePosition> Locate(const Contract& contract, double time);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CONTRACT_H_
