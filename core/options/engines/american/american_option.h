#ifndef CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_OPTION_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_OPTION_H_

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/american/american_sweep.h"
#include "core/options/engines/american/values/value_at_time.h"
#include "core/options/engines/solved_option.h"

namespace kerneltd {

// Prices an American option. It keeps the time value today and after each dividend, and for any
// other time sweeps back again from the next of those.
class AmericanOption final : public SolvedOption {
 public:
  // `tolerance` is in strikes. `checkpoints` are those of an earlier solve, or empty.
  static absl::StatusOr<std::unique_ptr<const AmericanOption>> Solve(
      const OptionProblem& problem, const Coverage& coverage, double tolerance,
      std::vector<Checkpoint> checkpoints = {});

  AmericanOption(const OptionProblem& problem, const Coverage& coverage, double tolerance)
      : problem_(problem), coverage_(coverage), tolerance_(tolerance) {}

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns,
                     std::span<const Neighbour> neighbours) const override;
  absl::StatusOr<double> ErrorAt(const SchedulePosition& when) const override;
  PricingCost Cost(const SchedulePosition& when) const override;
  // At equal steps over the exercise window, and on either side of each dividend.
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override;
  absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveNearby(
      const OptionProblem& nearby) const override {
    return Solve(nearby, coverage_, tolerance_);
  }
  double nearby_shift() const override;
  double SolveSeconds() const override {
    return AmericanSweepSeconds(problem_, 0, problem_.contract.expiry());
  }
  size_t SolveBytes() const override;

  // Latest first. Empty unless later times are covered.
  const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }

 private:
  using Value = std::shared_ptr<const ValueAtTime>;

  bool IsExpiry(double time) const { return time >= problem_.contract.expiry() - kTimeTolerance; }
  // The first at or after `time`, or null.
  const Checkpoint* CheckpointFrom(double time) const;
  // Null unless it is today's, or the last one solved.
  Value Known(double time) const;
  absl::StatusOr<Value> ValueAt(double time) const;
  // Adds to `passed`, unless it is null, the checkpoints on the way.
  absl::StatusOr<Value> SolveAt(double time, std::vector<Checkpoint>* passed) const;
  absl::StatusOr<Value> SolveBy(ValueAtTime::Method method, double time) const;
  absl::Status WriteChanges(const ValueAtTime& own, double time, std::span<const double> spots,
                            const Neighbour& neighbour) const;

  const OptionProblem& problem_;
  const Coverage coverage_;
  const double tolerance_;
  std::vector<Checkpoint> checkpoints_;
  // Null if the option expires today.
  Value today_;
  // Only saves time: the value for a time is the same whenever it is solved.
  mutable std::mutex last_mutex_;
  mutable double last_time_ = -1;
  mutable Value last_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_OPTION_H_
