#ifndef CORE_SOLVERS_TRAINING_H_
#define CORE_SOLVERS_TRAINING_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/kernels/kernel_shape.h"
#include "core/solvers/kernel_model.h"
#include "core/support/executor.h"
#include "core/support/interval.h"

namespace kerneltd {

enum class Method { kOnlineTd, kLeastSquaresTd, kExpectedTd, kKbrl, kLatticeTd };
enum class Sampling { kPaths, kRegion };

// initial * k ^ -decay at iteration k = 1, 2, ...
struct PowerLaw {
  double initial = 1;
  double decay = 0;
};

// Each field means what it does in solver.proto. The solver chooses those that are absent.
struct SolverOptions {
  std::optional<Method> method;
  uint64_t seed = 0;
  std::optional<uint64_t> samples;
  std::optional<double> tolerance;
  std::optional<KernelShape> kernel;
  std::optional<PowerLaw> step_size;
  std::optional<PowerLaw> bandwidth;
  std::optional<Sampling> sampling;
  // Whether there is a time limit, which the caller keeps.
  bool time_limited = false;
};

struct Progress {
  double fraction_done = 0;
  uint64_t samples = 0;
  std::optional<double> error_estimate;
  std::optional<double> episode_steps;
};

enum class Directive {
  kContinue,
  // Time is up: return the best whole model as soon as there is one.
  kFinish,
  // Return a CANCELLED status at once.
  kCancel,
};

// What the caller lends to a training run. The core has no clock, so the caller keeps the time
// limit and the learning curve.
struct TrainingContext {
  // Called on the calling thread, at least every 50 ms of work in every phase. It must be cheap.
  std::function<Directive(const Progress&)> report = [](const Progress&) {
    return Directive::kContinue;
  };
  const Executor* executor = &kSerialExecutor;
};

enum class Termination { kConverged, kSamplesUsed, kTimeLimit };

enum class Representation { kTable, kLattice, kRegression };

struct TrainingSummary {
  // With every default filled in.
  SolverOptions options;
  Termination termination = Termination::kConverged;
  // The absolute error to expect in a value, anywhere in the trained region.
  double error_estimate = 0;
  // For options: the price at today's spots and, if sampled, a 95% interval for it.
  std::optional<double> price;
  std::optional<Interval> price_interval;
  // For formula problems, as in solver.proto.
  std::optional<Representation> representation;
  std::vector<uint64_t> lattice_nodes;
  std::optional<double> value_scale;
  std::optional<double> gain;
  // For recorded problems: two of the parts of the error estimate.
  std::optional<double> sampling_error;
  std::optional<double> extrapolation_error;
};

struct Solution {
  KernelModel model;
  TrainingSummary summary;
};

// What a run is expected to take, to within a small factor, for admitting and scheduling it.
struct TrainingCost {
  uint64_t peak_bytes = 0;
  double core_seconds = 0;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_TRAINING_H_
