#ifndef CORE_OPTIONS_ENGINES_SOLVED_OPTION_H_
#define CORE_OPTIONS_ENGINES_SOLVED_OPTION_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/options/engines/coverage.h"
#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"
#include "core/support/status_macros.h"

namespace kerneltd {

// What is asked of a solve that stores nothing.
struct SolveGoal {
  Coverage coverage;
  // In money. Absent, it is the engine's default.
  std::optional<double> tolerance;
};

// What an engine that samples nothing returns. It refers to its problem, which must outlive it.
// Vega and rho, implied volatility and scenarios are built on it, in core/options/risk. Safe to
// share between threads, and each method that may take long is CANCELLED if it is Interrupted.
class SolvedOption {
 public:
  // An option that SolveNearby gave, and where to write how much more it is worth to hold on there.
  struct Neighbour {
    const SolvedOption* option;
    std::span<double> changes;
  };

  virtual ~SolvedOption() = default;

  // Keeps the contract of OptionPricer::Price, but leaves vega, rho and `correlation` alone. For
  // one asset it leaves `cross_gamma` alone too.
  virtual absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                             const PriceColumns& columns,
                             std::span<const Neighbour> neighbours) const = 0;
  // The error to expect in a price at this time, in money.
  virtual absl::StatusOr<double> ErrorAt(const SchedulePosition& when) const = 0;
  virtual absl::StatusOr<double> ErrorAtRows(const SchedulePosition& when,
                                             std::span<const double> /*spots*/,
                                             std::span<const double> /*variances*/) const {
    return ErrorAt(when);
  }
  // Of Price with no neighbours.
  virtual PricingCost Cost(const SchedulePosition& when) const = 0;
  virtual absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const = 0;
  virtual absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegionsAt(double /*variance*/) const {
    return ExerciseRegions();
  }

  // Solves a problem that differs only by a shift of up to nearby_shift(), in such a way that the
  // errors of the two cancel in their difference.
  virtual absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveNearby(
      const OptionProblem& nearby) const = 0;
  virtual double nearby_shift() const = 0;
  // What SolveNearby is expected to take, in CPU time and in the memory that its result holds.
  virtual double SolveSeconds() const = 0;
  virtual size_t SolveBytes() const = 0;
};

// The price at time zero and the problem's own spot.
inline absl::StatusOr<double> TodaysPrice(const OptionProblem& problem,
                                          const SolvedOption& option) {
  Quote quote;
  KTD_RETURN_IF_ERROR(option.Price(*Locate(problem.contract, 0),
                                   {&problem.market.assets[0].spot, 1}, quote.Columns({}), {}));
  return quote.price;
}

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SOLVED_OPTION_H_
