#ifndef CORE_RECORDED_LEARNERS_RECORD_LEARNER_H_
#define CORE_RECORDED_LEARNERS_RECORD_LEARNER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/recorded/record.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"

namespace kerneltd {

struct RecordFit {
  double error() const { return sampling_error + discretisation_error + extrapolation_error; }
  // For choosing between fits, where the sampling error's margin of safety must not count.
  double score() const { return error() - sampling_error / 2; }

  // What is served, within the record.
  KernelExpansion expansion;
  // A column for each action, as the learner values it: beyond the record too.
  std::function<void(const Columns& states, Columns& values)> action_values;
  std::vector<double> probe_values;
  // With fewer rows the learner would fail in other ways, and not just be noisier. Zero if the
  // centres do not learn from rows of their own, so that more of them add no noise.
  size_t rows_needed = 0;

  // The learner gives the part of the error that comes from its limited number of centres. The
  // other two are measured outside it.
  double discretisation_error = 0;
  double sampling_error = 0;
  double extrapolation_error = 0;
};

// A fit that has only what follows from its expansion.
RecordFit FitOf(const Record& record, KernelExpansion expansion);

// Learns a record at several resolutions, from coarse to fine.
class RecordLearner {
 public:
  virtual ~RecordLearner() = default;

  virtual size_t resolution_count() const = 0;
  // Whether values go on along straight lines beyond the rows, and do not stay level.
  virtual bool extrapolates() const = 0;

  // Absent if the values do not settle. `coarser`, if given, is the first guess and shows the
  // discretisation error.
  virtual absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution,
                                                         const RecordFit* coarser,
                                                         ProgressMonitor& monitor) = 0;
};

// These learn from `rows`, which are the record's or some of them; the resolutions are the record's
// either way. Both must outlive the learner. `options.kernel` must be set.
std::unique_ptr<RecordLearner> MakeRecordKbrl(const Record& record, const RecordedRows& rows,
                                              const SolverOptions& options);
std::unique_ptr<RecordLearner> MakeRecordFitted(const Record& record, const RecordedRows& rows);
std::unique_ptr<RecordLearner> MakeRecordLeastSquares(const Record& record,
                                                      const RecordedRows& rows, KernelShape shape);

// Least squares solves for all actions at once, which limits their number.
inline constexpr size_t kMaxLeastSquaresActions = 16;
// Fitted steps are solved on a grid, for each action.
inline constexpr size_t kMaxFittedDimensions = 3;
inline constexpr size_t kMaxFittedActions = 64;
// More rows would take longer than their noise is worth.
inline constexpr size_t kMostFittedRows = 1 << 20;

// The value of the best action in each state.
std::vector<double> BestValues(const RecordFit& fit, const Columns& states);

// The root mean square of the change in the probes' values, or of the values if `coarser` is null.
double ChangeFrom(const RecordFit* coarser, const RecordFit& fit);

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_RECORD_LEARNER_H_
