#include "core/solvers/kbrl/kbrl.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/mdp/lookahead.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/kbrl/kbrl_starts.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr uint64_t kFewestSamples = 1 << 12;
// With no horizon every transition is kept, in up to 300 bytes.
constexpr uint64_t kMostKeptSamples = 1 << 24;
constexpr uint64_t kMostSamples = uint64_t{1} << 32;
// All the runs together, when the options give no number of samples.
constexpr double kDefaultSeconds = 8;
constexpr size_t kTransitionsPerBatch = 2048;
// A prime, so that neighbouring centres meet different rules.
constexpr size_t kQuadratureRules = 37;

// With no noise and above one dimension, blurring costs far more than this share of the values over
// the number of centres, so iterating need not go on past it.
constexpr double kBiasTolerance = 8;
constexpr double kLoosestTolerance = 2e-3;

enum Purpose { kStarts, kNoise };

double LinksPerSample(const Process::Shape& shape, const SolverOptions& options) {
  return KbrlPrefersLattice(shape, options)
             ? std::pow(3, shape.feature_count)
             : Averager::NeighbourCount(shape.feature_count, options.bandwidth.has_value());
}

// Measured on one core.
double SampleSeconds(const Process::Shape& shape, const SolverOptions& options) {
  const double search =
      KbrlPrefersLattice(shape, options) ? 0 : Averager::SearchNanoseconds(shape.feature_count);
  return 1e-9 *
         (15.0 * (shape.state_size + shape.noise_size) + search +
          LinksPerSample(shape, options) * (shape.horizon ? 10 : 100) + (shape.horizon ? 0 : 1000));
}

uint64_t DefaultSamples(const Process::Shape& shape, const SolverOptions& options) {
  return std::bit_floor(KbrlSamplesWorth(kDefaultSeconds, shape, options));
}

class Kbrl {
 public:
  Kbrl(const Process& process, const SolverOptions& options, uint64_t most_samples)
      : process_(process),
        shape_(process.shape()),
        options_(options),
        most_samples_(most_samples) {}

  absl::StatusOr<std::vector<KernelExpansion>> Learn(uint64_t samples, ProgressMonitor& monitor) {
    std::vector<KernelExpansion> continuation(shape_.horizon.value_or(1));
    std::optional<ExpansionEvaluator> next;
    for (int step = static_cast<int>(continuation.size()) - 1; step >= 0; --step) {
      KTD_ASSIGN_OR_RETURN(KbrlStarts starts, KbrlStarts::Choose(process_, step, options_, samples,
                                                                 Stream(step, kStarts), monitor));
      KTD_ASSIGN_OR_RETURN(continuation[step],
                           shape_.horizon ? StepBack(step, starts, next ? &*next : nullptr, monitor)
                                          : FixedPoint(samples, starts, monitor));
      if (step > 0) next.emplace(continuation[step]);
      monitor.Count(samples);
    }
    return continuation;
  }

 private:
  RandomStream Stream(int step, Purpose purpose) const {
    return RandomStream(options_.seed).Substream(step).Substream(purpose);
  }

  absl::StatusOr<KernelExpansion> StepBack(int step, KbrlStarts& starts,
                                           const ExpansionEvaluator* next,
                                           ProgressMonitor& monitor) const {
    const NoiseQuadrature quadrature(process_, std::max<size_t>(starts.draws, 8), kQuadratureRules,
                                     Stream(step, kNoise));
    const size_t centres = starts.averager.size();
    std::vector<double> values(centres * shape_.output_count(),
                               std::numeric_limits<double>::quiet_NaN());
    Observation observation;
    Columns targets;
    for (int level = 0; level < shape_.level_count; ++level) {
      process_.MoveToLevel(level, starts.states);
      KTD_RETURN_IF_ERROR(process_.Observe(step, starts.states, observation));
      const RowsByAction allowed = AllowedRows(observation);
      KTD_RETURN_IF_ERROR(ExpectBackups(process_, step, starts.states, allowed, next, quadrature, 0,
                                        monitor, targets));
      for (int action = 0; action < shape_.action_count; ++action) {
        double* output = &values[(level * shape_.action_count + action) * centres];
        for (const size_t row : allowed[action]) output[row] = targets[action][row];
      }
    }
    return starts.averager.Expansion(std::move(values));
  }

  // The finite problem's states are the centres, level after level.
  absl::StatusOr<KernelExpansion> FixedPoint(uint64_t samples, KbrlStarts& starts,
                                             ProgressMonitor& monitor) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    const size_t centres = starts.averager.size();
    FiniteProblem problem(centres * shape_.level_count, shape_.action_count, process_.Discount(0));
    const double states = static_cast<double>(centres) * shape_.level_count;
    problem.Reserve(static_cast<size_t>(
        states * shape_.action_count *
        std::min(states, static_cast<double>(starts.draws) * LinksPerSample(shape_, options_))));
    KTD_RETURN_IF_ERROR(monitor.Check());
    std::vector<double> values;
    std::optional<ExpansionEvaluator> guess;
    if (coarser_) guess.emplace(*coarser_);
    const SobolPoints noise(shape_.noise_size, Stream(0, kNoise));
    for (int level = 0; level < shape_.level_count; ++level) {
      process_.MoveToLevel(level, starts.states);
      for (size_t first = 0; first < centres;) {
        const size_t count =
            std::clamp<size_t>(kTransitionsPerBatch / starts.draws, 1, centres - first);
        SliceRows(starts.states, first, count, states_);
        if (guess) {
          KTD_RETURN_IF_ERROR(Lookahead(process_).EvaluateGreedily(0, states_, &*guess, now_));
        } else {
          KTD_RETURN_IF_ERROR(process_.Observe(0, states_, now_.observation));
          now_.values.assign(count, 0);
        }
        noise.Normals(values.size() * starts.draws, count * starts.draws, normals_);
        KTD_RETURN_IF_ERROR(AddChoices(starts, values.size(), problem));
        values.insert(values.end(), now_.values.begin(), now_.values.end());
        first += count;
        KTD_RETURN_IF_ERROR(monitor.Check());
      }
    }
    const double bias = std::min(kBiasTolerance / centres, kLoosestTolerance);
    const double tolerance = std::max(
        FiniteProblem::kTolerance, shape_.noise_size == 0 && shape_.feature_count > 1 ? bias : 0);
    KTD_ASSIGN_OR_RETURN(const bool settled, problem.Solve(monitor, values, tolerance));
    // Few centres may miss a small goal, which more will find.
    if (!settled && process_.Discount(0) == 1) {
      return samples == most_samples_ ? NeverEnds() : TooFewSamples();
    }
    std::vector<double> weights = problem.Continuations(values, centres);
    KTD_RETURN_IF_ERROR(monitor.Check());
    KernelExpansion expansion = starts.averager.Expansion(std::move(weights));
    KTD_RETURN_IF_ERROR(monitor.Check());
    if (settled && samples < most_samples_) coarser_ = expansion;
    return expansion;
  }

  // Describes `states_`, which are the finite problem's from `first_state` on.
  absl::Status AddChoices(const KbrlStarts& starts, size_t first_state, FiniteProblem& problem) {
    for (size_t row = 0; row < states_.rows(); ++row) {
      problem.AllowStopping(first_state + row, now_.observation.stop_values[row]);
    }
    const RowsByAction allowed = AllowedRows(now_.observation);
    for (int action = 0; action < shape_.action_count; ++action) {
      if (allowed[action].empty()) continue;
      KTD_RETURN_IF_ERROR(Step(allowed[action], action, starts.draws));
      starts.averager.Link(next_.features, links_);
      size_t point = 0;
      for (const size_t row : allowed[action]) {
        for (size_t draw = 0; draw < starts.draws; ++draw, ++point) {
          const double reward = transition_.drawn_rewards[point];
          if (IsTerminal(next_, point)) {
            problem.AddEndingDraw(reward + process_.Discount(0) * next_.stop_values[point]);
          } else {
            problem.AddDraw(reward, links_, point, next_.levels[point] * starts.averager.size());
          }
        }
        problem.Close(first_state + row, action, now_.observation.known_rewards[action][row]);
      }
    }
    return absl::OkStatus();
  }

  // Every action meets the same noise, so that it cancels between them.
  absl::Status Step(std::span<const size_t> rows, int action, size_t draws) {
    std::vector<size_t> state_rows;
    std::vector<size_t> noise_rows;
    for (const size_t row : rows) {
      state_rows.insert(state_rows.end(), draws, row);
      for (size_t draw = 0; draw < draws; ++draw) noise_rows.push_back(row * draws + draw);
    }
    Columns states;
    Columns normals;
    SelectRows(states_, state_rows, states);
    SelectRows(normals_, noise_rows, normals);
    KTD_RETURN_IF_ERROR(process_.Advance(0, states, action, normals, transition_));
    return process_.Observe(0, transition_.next_states, next_);
  }

  const Process& process_;
  const Process::Shape& shape_;
  const SolverOptions& options_;
  uint64_t most_samples_;
  // The last model whose values settled, as a first guess for the next.
  std::optional<KernelExpansion> coarser_;

  Columns states_;
  Columns normals_;
  GreedyValues now_;
  Transition transition_;
  Observation next_;
  Links links_;
};

}  // namespace

uint64_t KbrlSamplesWorth(double seconds, const Process::Shape& shape,
                          const SolverOptions& options) {
  const double affordable =
      0.75 * seconds / (SampleSeconds(shape, options) * shape.horizon.value_or(1));
  const double fewest = std::max<double>(2 * kFewestKbrlCentres * shape.output_count(), 256);
  return static_cast<uint64_t>(std::max(affordable, fewest));
}

absl::Status CheckKbrlOptions(const SolverOptions& options) {
  if (options.kernel == KernelShape::kMultiquadric) {
    return absl::InvalidArgumentError(
        "solver.kernel is KERNEL_MULTIQUADRIC, but KBRL needs one that falls with distance: "
        "KERNEL_GAUSSIAN or KERNEL_LAPLACE");
  }
  if (!options.step_size) return absl::OkStatus();
  return absl::InvalidArgumentError("solver.step_size is set, but KBRL takes no steps");
}

absl::StatusOr<TrainingCost> PlanKbrl(const Process::Shape& shape, const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckKbrlOptions(options));
  if (options.sampling == Sampling::kPaths) {
    return absl::InvalidArgumentError(
        "solver.sampling is SAMPLING_PATHS, but KBRL spreads its states over the region");
  }
  if (const uint64_t most = shape.horizon ? kMostSamples : kMostKeptSamples;
      options.samples > most) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.samples is ", *options.samples, ", but KBRL takes at most ", most));
  }
  const double functions = shape.output_count() * shape.horizon.value_or(1);
  if (functions > kMaxKbrlWeights / kFewestKbrlCentres) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.method is METHOD_KBRL, but it learns at most ",
                     kMaxKbrlWeights / kFewestKbrlCentres,
                     " functions, and the problem's steps, actions and integer levels make ",
                     functions, ": use METHOD_LEAST_SQUARES_TD"));
  }
  const double samples = options.samples.value_or(DefaultSamples(shape, options));
  const double all_samples = samples * shape.horizon.value_or(1);
  // Links take 8 bytes, and twice that while their vector grows.
  const double kept = shape.horizon ? 0 : samples * 16 * LinksPerSample(shape, options);
  return TrainingCost{
      .peak_bytes = static_cast<uint64_t>(kept + std::min(all_samples, kMaxKbrlWeights) *
                                                     (80 + 32 * shape.state_size)) +
                    (uint64_t{16} << 20),
      .core_seconds = 1.3 * all_samples * SampleSeconds(shape, options)};
}

absl::StatusOr<Solution> SolveByKbrl(const Process& process, const SolverOptions& options,
                                     const TrainingContext& context,
                                     const AccuracyMeasure& measure) {
  SolverOptions filled = options;
  filled.method = Method::kKbrl;
  filled.kernel = options.kernel.value_or(KernelShape::kGaussian);
  filled.sampling = Sampling::kRegion;
  const SampleSchedule stages{.fewest_samples = kFewestSamples,
                              .default_samples = DefaultSamples(process.shape(), options),
                              .measure = measure};
  Kbrl kbrl(process, filled, options.samples.value_or(stages.default_samples));
  return FollowSampleSchedule(
      process, filled, stages, context,
      [&](uint64_t samples, ProgressMonitor& monitor) { return kbrl.Learn(samples, monitor); });
}

}  // namespace kerneltd
