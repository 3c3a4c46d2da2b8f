#ifndef CORE_MARKOV_RECORDED_RECORD_LEARNER_H_
#define CORE_MARKOV_RECORDED_RECORD_LEARNER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/markov/recorded_problem.h"
#include "core/markov/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/pacer.h"
#include "core/solvers/training.h"

namespace kerneltd {

// A recorded problem, with what every method needs to know of it.
struct Record {
  // `problem` must have rows, and outlive this.
  Record(const RecordedProblem& problem, uint64_t seed);

  size_t dimensions() const { return box.size(); }

  const RecordedRows& rows;
  double discount;
  int action_count;
  RandomStream random;
  // Around the states, and the next states that go on.
  Box box;
  // Some of the states, at which errors are measured.
  Columns probes;
  // The number of distinct states, if they are few enough to learn as a table.
  std::optional<size_t> table_size;
};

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

// Learns a record at several resolutions, from coarse to fine.
class RecordLearner {
 public:
  virtual ~RecordLearner() = default;

  virtual size_t resolution_count() const = 0;

  // Absent if the values do not settle. `coarser`, if given, is the first guess and shows the blur.
  // Counts each row once on the pacer.
  virtual absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution,
                                                         const RecordFit* coarser,
                                                         Pacer& pacer) = 0;
};

// `record` must outlive these. `options.kernel` must be set.
std::unique_ptr<RecordLearner> MakeRecordKbrl(const Record& record, const SolverOptions& options);
std::unique_ptr<RecordLearner> MakeRecordLeastSquares(const Record& record, KernelShape shape);

// Least squares solves for all actions at once, which limits their number.
inline constexpr int kMaxLeastSquaresActions = 16;

// The states of `count` rows, or of all if there are fewer: one at random from each equal stretch.
Columns SampleStates(const RecordedRows& rows, size_t count, const RandomStream& random);

// The largest output in each state.
std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states);

// The root mean square of the change in the probes' values, or of the values if `coarser` is null.
double ChangeFrom(const RecordFit* coarser, const RecordFit& fit);

}  // namespace kerneltd

#endif  // CORE_MARKOV_RECORDED_RECORD_LEARNER_H_
