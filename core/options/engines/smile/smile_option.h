#ifndef CORE_OPTIONS_ENGINES_SMILE_SMILE_OPTION_H_
#define CORE_OPTIONS_ENGINES_SMILE_SMILE_OPTION_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/options/engines/smile/smile_views.h"
#include "core/options/engines/smile/sweep/holding_curve.h"
#include "core/options/engines/solved_option.h"

namespace kerneltd {

// Prices an option on an asset with Heston's variance, jumps, or both.
class SmileOption final : public SolvedOption {
 public:
  static absl::StatusOr<std::unique_ptr<const SmileOption>> Solve(const OptionProblem& problem,
                                                                  const SmileGoal& goal);
  // From what Expansions() gave, perhaps through a file.
  static absl::StatusOr<std::unique_ptr<const SmileOption>> Open(
      const OptionProblem& problem, double tolerance, std::span<const KernelExpansion> expansions);

  // Solves nothing yet.
  SmileOption(const OptionProblem& problem, const SmileGoal& goal)
      : problem_(problem), views_(problem, goal) {}

  std::vector<KernelExpansion> Expansions() const;

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns,
                     std::span<const Neighbour> neighbours) const override;
  absl::StatusOr<double> ErrorAt(const SchedulePosition& when) const override;
  absl::StatusOr<double> ErrorAtRows(const SchedulePosition& when, std::span<const double> spots,
                                     std::span<const double> variances) const override;
  PricingCost Cost(const SchedulePosition& when) const override;
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override {
    return ExerciseRegionsAt(TodaysVariance(problem_));
  }
  // An American option's are at equal steps, and on either side of each dividend.
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegionsAt(double variance) const override;
  // Its sweeps wait for a query, which gives them the grid of this option's own.
  absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveNearby(
      const OptionProblem& nearby) const override {
    return std::make_unique<SmileOption>(nearby, views_.goal());
  }
  double nearby_shift() const override;
  double SolveSeconds() const override { return views_.SolveSeconds(); }
  size_t SolveBytes() const override { return sizeof(SmileOption) + views_.bytes(); }

 private:
  // Consecutive rows with one variance and one view.
  struct Run {
    size_t begin;
    size_t end;
    double variance;
    const SpotZone& zone;
    SmileFocus focus;
    const SmileView& view;
  };

  bool IsExpiry(double time) const { return time >= problem_.contract.expiry() - kTimeTolerance; }
  absl::Status ForEachRun(double time, std::span<const double> spots,
                          std::span<const double> variances,
                          absl::FunctionRef<absl::Status(const Run&)> visit) const;
  absl::Status WriteChanges(const Run& run, const HoldingCurve& own, std::span<const double> spots,
                            const Neighbour& neighbour) const;
  // In strikes.
  absl::StatusOr<std::vector<Interval>> RegionAt(const SchedulePosition& when,
                                                 double variance) const;

  const OptionProblem& problem_;
  SmileViews views_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SMILE_OPTION_H_
