#ifndef CORE_OPTIONS_ENGINES_TRAINED_REGION_H_
#define CORE_OPTIONS_ENGINES_TRAINED_REGION_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// The spots that a model answers for: a box of log prices on each of the option's events, and
// one in between at other times. At the expiry the payoff is the answer everywhere.
class TrainedRegion {
 public:
  // In the log price, so that a spot typed at the very edge of the region is inside it.
  static constexpr double kEdgeTolerance = 1e-9;

  // INVALID_ARGUMENT unless `boxes`, which may come from a file, fit the problem.
  static absl::Status Validate(const OptionProblem& problem, const std::vector<Box>& boxes);

  // `boxes` are valid, and must outlive this.
  TrainedRegion(const OptionProblem& problem, const std::vector<Box>& boxes);

  // The last event at or before `time`.
  int StepAt(double time) const;

  // OUT_OF_RANGE, naming the row and the region, if a row of `spots` is outside it.
  absl::Status Check(double time, std::span<const double> spots, size_t first_row) const;

 private:
  std::vector<double> times_;
  const std::vector<Box>& boxes_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_TRAINED_REGION_H_
