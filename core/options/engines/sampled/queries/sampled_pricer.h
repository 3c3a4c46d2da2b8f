#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_SAMPLED_PRICER_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_SAMPLED_PRICER_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/engines/sampled/queries/holding_value.h"
#include "core/options/engines/trained_region.h"
#include "core/options/option_pricer.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd {

// Prices an option within the region that a sampling solver was trained on.
class SampledPricer final : public OptionPricer {
 public:
  // Keeps the contract of OpenPricer.
  static absl::StatusOr<std::unique_ptr<const OptionPricer>> Create(const OptionProblem& problem,
                                                                    const KernelModel& model);

  // `model` is a model of `problem` on these `features`, and both outlive the pricer.
  SampledPricer(const OptionProblem& problem, const KernelModel& model, FeatureSet features);

  // Vega, rho and the sensitivity to correlation take milliseconds a row.
  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns) const override;
  // A band may be evicted at any moment, so this never depends on what is cached.
  PricingCost Cost(const SchedulePosition& when, WantedGreeks greeks, Effort effort) const override;
  // Each lies within the trained region, unless it is sure to go on to zero or to infinity.
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override;
  size_t CacheBytes() const override;

 private:
  absl::Status PriceRows(int step, const SchedulePosition& when, std::span<const double> spots,
                         size_t first, size_t rows, const PriceColumns& columns) const;
  // After the prices and the decisions.
  absl::Status WriteMarketGreeks(int step, double time, std::span<const double> spots,
                                 const PriceColumns& columns) const;
  absl::StatusOr<std::vector<Interval>> ExerciseRegion(int step) const;

  const std::vector<KernelExpansion>& continuation_;
  const std::vector<Box>& regions_;
  TrainedRegion trained_;
  OptionProcess process_;
  StepEvaluators model_;
  HoldingValue holding_;
  double seconds_per_sample_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_SAMPLED_PRICER_H_
