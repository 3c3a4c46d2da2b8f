#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_OPTION_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_OPTION_H_

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/options/engines/small_basket/lattice_value.h"
#include "core/options/engines/solved_option.h"
#include "core/options/engines/trained_region.h"

namespace kerneltd::small_basket {

// An option on two to kMostAssets assets, priced within a trained region by lattices of one
// density.
class LatticeOption final : public SolvedOption {
 public:
  // `problem` and `regions`, which are a TrainedRegion's, must outlive this. It sweeps nothing yet.
  LatticeOption(const OptionProblem& problem, const std::vector<Box>& regions, double density);

  const Timeline& timeline() const { return timeline_; }
  const Region& todays_region() const { return sweep_regions_[0]; }
  const LatticeValue& value() const { return value_; }

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns,
                     std::span<const Neighbour> neighbours) const override;
  // Training measured it for all times.
  absl::StatusOr<double> ErrorAt(const SchedulePosition& /*when*/) const override { return 0; }
  PricingCost Cost(const SchedulePosition& when) const override;
  absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const override;

  absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveNearby(
      const OptionProblem& nearby) const override;
  // The lattice moves with the market, and its errors with it. Much less would magnify them.
  double nearby_shift() const override { return 5e-4; }
  double SolveSeconds() const override { return value_.SweepSeconds(); }
  size_t SolveBytes() const override { return value_.KeptBytes(); }

 private:
  // The value of holding on from each row in turn, which is zero at the expiry.
  absl::Status ForEachHolding(double time, std::span<const double> spots, int derivatives,
                              absl::FunctionRef<void(size_t, const Jet&)> take) const;

  const OptionProblem& problem_;
  const std::vector<Box>& regions_;
  const double density_;
  const TrainedRegion trained_;
  const Timeline timeline_;
  // Today's, which holds most rows at any time, and one that holds all.
  const std::array<Region, 2> sweep_regions_;
  const LatticeValue value_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_OPTION_H_
