#ifndef CORE_OPTIONS_RISK_BUMPED_PRICER_H_
#define CORE_OPTIONS_RISK_BUMPED_PRICER_H_

#include <array>
#include <atomic>
#include <memory>

#include "core/options/engines/solved_option.h"
#include "core/options/option_pricer.h"

namespace kerneltd {

// Adds vega and rho to a solved option. Each solves it once more, on first use, with a curve
// shifted.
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
  PricingCost Cost(const SchedulePosition& when, WantedGreeks greeks, size_t rows) const override;
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override {
    return option_->ExerciseRegions();
  }
  size_t CacheBytes() const override { return (kCurves + 1) * option_->SolveBytes(); }

 private:
  enum Curve : size_t { kVolatility, kRate, kCurves };
  struct Shifted;

  double ShiftOf(Curve curve) const;
  absl::StatusOr<const SolvedOption*> SolveShifted(Curve curve) const;

  const OptionProblem& problem_;
  const std::unique_ptr<const SolvedOption> option_;
  // Owned. Each is null until some query has solved it, and then never changes. No query waits for
  // another, which may be paused.
  mutable std::array<std::atomic<const Shifted*>, kCurves> shifted_ = {};
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_BUMPED_PRICER_H_
