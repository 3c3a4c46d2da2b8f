#ifndef CORE_OPTIONS_OPTION_PRICER_H_
#define CORE_OPTIONS_OPTION_PRICER_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/options/contract.h"
#include "core/support/interval.h"

namespace kerneltd {

// How a sampled model answers. Other models take no notice.
enum class Effort {
  // It integrates the next date's kernels for each row.
  kFull,
  // It reads the kernels that were fitted at the time priced.
  kApproximate,
};

// Where a batch's answers go, so that they can be written straight into a reply. They mean what
// they do in queries.proto. `delta`, `gamma` and `vega` are as long as the spots, `cross_gamma`
// has a matrix a row, and the others have one entry a row. A Greek whose span is empty is not
// computed.
struct PriceColumns {
  std::span<double> price;
  std::span<double> continuation;
  std::span<double> intrinsic;
  std::span<bool> exercise;
  std::span<double> delta;
  std::span<double> gamma;
  std::span<double> theta;
  std::span<double> vega;
  std::span<double> rho;
  std::span<double> cross_gamma;
  // Only for a basket.
  std::span<double> correlation;
  // The number that an error gives the first row, for a slice of a larger batch.
  size_t first_row = 0;
  Effort effort = Effort::kFull;
  // Not an answer: under Heston, the variance at which to price each row. If empty, today's.
  std::span<const double> variances;
};

// Which Greeks a query asks for.
struct WantedGreeks {
  bool delta = false;
  bool gamma = false;
  bool theta = false;
  bool vega = false;
  bool rho = false;
  bool cross_gamma = false;
  bool correlation = false;
};

// One row of PriceColumns, for one asset, and the error to expect in its price.
struct Quote {
  // Columns that write into this.
  PriceColumns Columns(WantedGreeks greeks) {
    const auto cell = [](double& value, bool wanted = true) {
      return std::span(&value, wanted ? 1 : 0);
    };
    return {cell(price),
            cell(continuation),
            cell(intrinsic),
            {&exercise, 1},
            cell(delta, greeks.delta),
            cell(gamma, greeks.gamma),
            cell(theta, greeks.theta),
            cell(vega, greeks.vega),
            cell(rho, greeks.rho)};
  }

  double price = 0;
  double continuation = 0;
  double intrinsic = 0;
  bool exercise = false;
  double delta = 0;
  double gamma = 0;
  double theta = 0;
  double vega = 0;
  double rho = 0;
  double error_estimate = 0;
};

// The CPU time that a query is expected to take, to within a small factor.
struct PricingCost {
  double Seconds(size_t rows) const {
    return setup_seconds + row_seconds * static_cast<double>(rows);
  }

  // Whatever the rows: work that is not yet cached, or that each call of Price repeats.
  double setup_seconds = 0;
  double row_seconds = 0;
};

// The spots at which to exercise at one time, as disjoint, ascending intervals.
struct RegionAtTime {
  double time = 0;
  std::vector<Interval> spots;
};

// Answers queries on an option, whichever engine solved it. Safe to share between threads.
class OptionPricer {
 public:
  virtual ~OptionPricer() = default;

  // `spots` holds whole rows of positive, finite prices, one per asset. OUT_OF_RANGE, naming the
  // row and the region, if one lies outside the trained region. CANCELLED if it is Interrupted.
  virtual absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                             const PriceColumns& columns) const = 0;

  // The error to expect at this time, in money, if that may be more than training reported, as
  // where a query solves again. Otherwise it may be zero. CANCELLED if it is Interrupted.
  virtual absl::StatusOr<double> ErrorAt(const SchedulePosition& /*when*/) const { return 0; }

  // The same for the rows of a batch, if it also depends on them.
  virtual absl::StatusOr<double> ErrorAtRows(const SchedulePosition& when,
                                             std::span<const double> /*spots*/,
                                             std::span<const double> /*variances*/) const {
    return ErrorAt(when);
  }

  // Never waits.
  virtual PricingCost Cost(const SchedulePosition& when, WantedGreeks greeks,
                           Effort effort) const = 0;

  // One for each exercise time, or for some of an American option's. Only for one asset. CANCELLED
  // if it is Interrupted.
  virtual absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegions() const = 0;
  // Under Heston those are at today's variance, and these at another.
  virtual absl::StatusOr<std::vector<RegionAtTime>> ExerciseRegionsAt(double /*variance*/) const {
    return ExerciseRegions();
  }

  // The most memory that it may come to hold, besides the model's.
  virtual size_t CacheBytes() const = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_PRICER_H_
