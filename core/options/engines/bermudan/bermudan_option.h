#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_OPTION_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_OPTION_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/kernels/panels/panel_table.h"
#include "core/options/engines/bermudan/timeline.h"
#include "core/options/engines/solved_option.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Prices one asset from expansions with PanelCentres.
class BermudanOption final : public SolvedOption {
 public:
  static absl::StatusOr<std::unique_ptr<const SolvedOption>> Solve(const OptionProblem& problem,
                                                                   const Coverage& coverage);

  // `events` is the timeline of `problem` for `coverage`, and `continuation` what SweepBackward
  // gave for it, which must outlive this.
  BermudanOption(const OptionProblem& problem, const Coverage& coverage, std::vector<Event> events,
                 std::span<const KernelExpansion> continuation);

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns,
                     std::span<const Neighbour> neighbours) const override;
  absl::StatusOr<double> ErrorAt(const SchedulePosition& when) const override;
  PricingCost Cost(const SchedulePosition& when) const override;
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override;
  absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveNearby(
      const OptionProblem& nearby) const override {
    return Solve(nearby, coverage_);
  }
  // The sweep's error is a smooth function of the market, so one tiny shift does the work of two
  // large ones.
  double nearby_shift() const override { return 1e-7; }
  double SolveSeconds() const override { return CostOfNearby().core_seconds; }
  size_t SolveBytes() const override;

 private:
  TrainingCost CostOfNearby() const;
  // The last event at or before `time`.
  size_t EventAt(double time) const;
  const KernelExpansion& ContinuationAfter(size_t event) const;
  // PriceRows, on the continuation value at `when`.
  absl::Status WriteRows(const SchedulePosition& when, std::span<const double> spots,
                         const PriceColumns& columns, std::span<double> bounded,
                         std::optional<PanelTable>& table) const;

  const OptionProblem& problem_;
  const Coverage coverage_;
  const std::vector<Event> events_;
  // Empty if the expansions are a stored model's.
  std::vector<KernelExpansion> own_continuation_;
  std::span<const KernelExpansion> continuation_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_OPTION_H_
