#ifndef CORE_OPTIONS_RISK_BUMPED_PRICER_H_
#define CORE_OPTIONS_RISK_BUMPED_PRICER_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/options/engines/solved_option.h"
#include "core/options/option_pricer.h"

namespace kerneltd {

// Adds vega, rho and the sensitivity to correlation to a solved option. Each solves it once more,
// on first use, with the market shifted; vega does so for each asset.
class BumpedPricer final : public OptionPricer {
 public:
  // `problem` is the option's, and must outlive this.
  BumpedPricer(const OptionProblem& problem, std::unique_ptr<const SolvedOption> option);
  ~BumpedPricer() override;

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns) const override;
  absl::StatusOr<double> ErrorAt(const SchedulePosition& when) const override {
    return option_->ErrorAt(when);
  }
  absl::StatusOr<double> ErrorAtRows(const SchedulePosition& when, std::span<const double> spots,
                                     std::span<const double> variances) const override {
    return option_->ErrorAtRows(when, spots, variances);
  }
  PricingCost Cost(const SchedulePosition& when, WantedGreeks greeks, Effort effort) const override;
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override {
    return option_->ExerciseRegions();
  }
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegionsAt(double variance) const override {
    return option_->ExerciseRegionsAt(variance);
  }
  size_t CacheBytes() const override { return (shifted_.size() + 1) * option_->SolveBytes(); }

 private:
  // What may be shifted: each asset's volatility, numbered as the asset is, then the rate, and in a
  // basket the correlations.
  using Input = size_t;
  struct Shifted;

  Input rate() const { return problem_.market.assets.size(); }
  bool IsWanted(Input input, WantedGreeks greeks) const;
  // Returns the amount.
  absl::StatusOr<double> Shift(Input input, Market& market) const;
  absl::StatusOr<const Shifted*> SolveShifted(Input input) const;

  const OptionProblem& problem_;
  const std::unique_ptr<const SolvedOption> option_;
  // Owned. Each is null until some query has solved it, and then never changes. No query waits for
  // another, which may be paused.
  mutable std::vector<std::atomic<const Shifted*>> shifted_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_BUMPED_PRICER_H_
