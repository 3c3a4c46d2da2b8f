#ifndef CORE_RECORDED_RECORD_LEARNER_H_
#define CORE_RECORDED_RECORD_LEARNER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/recorded/record.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/pacer.h"
#include "core/solvers/training.h"

namespace kerneltd {

struct RecordFit {
  double error() const { return noise + blur; }

  KernelExpansion expansion;
  std::vector<double> probe_values;
  // The two parts of the error: the record's own randomness, and the limited number of centres.
  double noise = 0;
  double blur = 0;
};

// There are no fresh samples to measure on, so the noise comes from solving the problems that other
// records of this size might have given. It often has one degree of freedom, the level of the
// values. With this many resamplings and this factor, it then exceeds three times its estimate in
// one record of 500.
inline constexpr int kResamplings = 8;
inline constexpr double kNoiseFactor = 1.5;

// A TransitionTable is solved to this share of its values, which is below their rounding.
inline constexpr double kTableTolerance = 1e-8;

// The problem's values once more, from `values` and with `extra_rewards` as FiniteProblem takes
// them. With no discount, chance may make a loop pay for ever, which says nothing of the noise.
// The policy is then held as it was. Absent if the values still do not settle.
absl::StatusOr<std::optional<std::vector<double>>> SolveResampled(
    const Record& record, const FiniteProblem& problem, const std::vector<double>& values,
    std::span<const double> extra_rewards, Pacer& pacer);

// The noise, from how far each resampling that settled moved the probes' `values`. It is the
// values' own size if none did.
double NoiseFrom(std::span<const double> distances, std::span<const double> values);

// Learns a record at several resolutions, from coarse to fine.
class RecordLearner {
 public:
  virtual ~RecordLearner() = default;

  virtual size_t resolution_count() const = 0;
  // Whether values go on along straight lines beyond the rows, and do not stay level.
  virtual bool extrapolates() const = 0;

  // Absent if the values do not settle. `coarser`, if given, is the first guess and shows the blur.
  // Counts each row once on the pacer.
  virtual absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution,
                                                         const RecordFit* coarser,
                                                         Pacer& pacer) = 0;
};

// `record` must outlive these. `options.kernel` must be set.
std::unique_ptr<RecordLearner> MakeRecordKbrl(const Record& record, const SolverOptions& options);
std::unique_ptr<RecordLearner> MakeRecordFitted(const Record& record);
std::unique_ptr<RecordLearner> MakeRecordLeastSquares(const Record& record, KernelShape shape);

// Least squares solves for all actions at once, which limits their number.
inline constexpr size_t kMaxLeastSquaresActions = 16;
// Fitted steps are solved on a grid, for each action.
inline constexpr size_t kMaxFittedDimensions = 3;
inline constexpr size_t kMaxFittedActions = 64;
// More rows would take longer than their noise is worth.
inline constexpr size_t kMostFittedRows = 1 << 20;

// The largest output in each state.
std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states);

// The root mean square of the change in the probes' values, or of the values if `coarser` is null.
double ChangeFrom(const RecordFit* coarser, const RecordFit& fit);

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORD_LEARNER_H_
