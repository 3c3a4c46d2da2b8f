#ifndef CORE_OPTIONS_OPTION_PRICER_H_
#define CORE_OPTIONS_OPTION_PRICER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/support/interval.h"

namespace kerneltd {

// A sampled model integrates a batch of up to this many rows one by one, which takes a small part
// of the time to fit a band of time.
inline constexpr size_t kFewRows = 32;

// Where a batch's answers go, so that they can be written straight into a reply. They mean what
// they do in queries.proto. `delta`, `gamma` and `vega` are as long as the spots, and the others
// have one entry a row. A Greek whose span is empty is not computed.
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
  // The number that an error gives the first row, for a slice of a larger batch.
  size_t first_row = 0;
  // The rows of that whole batch, by which a pricer may choose its method.
  size_t batch_rows = 0;
};

// Where a time falls in a contract's schedule.
struct SchedulePosition {
  // Moved onto the exercise time, if it is within kTimeTolerance of one.
  double time = 0;
  // The first exercise time at or after `time`.
  size_t next_exercise = 0;
  bool exercisable = false;
};

// OUT_OF_RANGE if `time` is negative or after the expiry.
absl::StatusOr<SchedulePosition> Locate(const Contract& contract, double time);

// The Greeks that cost a training each.
struct CostlyGreeks {
  bool vega = false;
  bool rho = false;
};

// Answers queries from a trained option. Safe to share between threads.
class OptionPricer {
 public:
  // Both arguments must outlive the pricer. `model` may come from a file: INVALID_ARGUMENT if it
  // is not a model of this problem.
  static absl::StatusOr<std::unique_ptr<const OptionPricer>> Create(const OptionProblem& problem,
                                                                    const KernelModel& model);
  virtual ~OptionPricer() = default;

  // `spots` holds whole rows of positive, finite prices, one per asset. OUT_OF_RANGE, naming the
  // row and the region, if one lies outside the trained region. CANCELLED if it is Interrupted.
  virtual absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                             const PriceColumns& columns) const = 0;

  // Whether Price takes only microseconds for a few rows at this time. Never waits.
  virtual bool IsQuick(const SchedulePosition& when, CostlyGreeks greeks) const = 0;

  // The spots at which to exercise, for each exercise time. Only for one asset.
  virtual absl::StatusOr<std::vector<std::vector<Interval>>> ExerciseRegions() const = 0;

  // The most memory that it may come to hold, besides the model's.
  virtual size_t CacheBytes() const = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_PRICER_H_
