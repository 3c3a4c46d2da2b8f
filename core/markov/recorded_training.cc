#include "core/markov/recorded_training.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/markov/recorded_cells.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kFewestCentres = 8;
constexpr size_t kRowsPerCell = 2;
constexpr size_t kProbes = 2048;
// A lattice spends its nodes evenly, which suits states whose range is at most this many times
// their interquartile range. Five million normal draws have 8.
constexpr double kWidestLatticeRange = 12;
constexpr size_t kMaxLatticeStates = 2;
// The region reaches this share of its width beyond the states, to take in round-numbered limits.
constexpr double kRegionMargin = 0.01;
// The sampling error often has one degree of freedom, the level of the values. With this many
// resamplings and this factor, it exceeds three times its estimate once in 500 records.
constexpr int kResamplings = 8;
constexpr double kNoiseFactor = 1.5;

enum Purpose { kProbeRows, kCentreRows, kResampling };

int ActionCount(const RecordedProblem& problem) {
  return std::max(static_cast<int>(problem.action_names.size()), 1);
}

// Searches slow with each dimension until they look at every centre.
size_t MostCentres(size_t dimensions) {
  constexpr size_t kMost[] = {1 << 12, 1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12};
  return dimensions <= std::size(kMost) ? kMost[dimensions - 1]
                                        : std::max<size_t>(16384 / dimensions, 256);
}

Columns SampleStates(const RecordedRows& rows, size_t count, const RandomStream& random) {
  std::vector<size_t> sample;
  count = std::min(count, rows.size());
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * rows.size() / count;
    sample.push_back(first + random.Bits(i) % ((i + 1) * rows.size() / count - first));
  }
  Columns states;
  SelectRows(rows.states, sample, states);
  return states;
}

Columns Distinct(const Columns& states) {
  Columns distinct;
  SelectRows(states, DistinctRows(states), distinct);
  return distinct;
}

Box RangeOfStates(const RecordedRows& rows) {
  Box box;
  for (size_t axis = 0; axis < rows.states.count(); ++axis) {
    auto [low, high] = std::ranges::minmax(rows.states[axis]);
    for (size_t row = 0; row < rows.size(); ++row) {
      if (rows.terminal[row]) continue;
      low = std::min(low, rows.next_states[axis][row]);
      high = std::max(high, rows.next_states[axis][row]);
    }
    box.push_back({low, high});
  }
  return box;
}

std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states) {
  Columns outputs;
  ExpansionEvaluator(expansion).Evaluate(states, outputs);
  std::vector<double> values(states.rows(), -kInfinity);
  for (size_t action = 0; action < outputs.count(); ++action) {
    std::ranges::transform(values, outputs[action], values.begin(), std::ranges::max);
  }
  return values;
}

double MeanSquare(const std::vector<double>& values, const std::vector<double>& others = {}) {
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    sum += std::pow(values[i] - (others.empty() ? 0 : others[i]), 2);
  }
  return sum / static_cast<double>(values.size());
}

// How finely to pool the rows.
struct Resolution {
  size_t centres = 0;
  std::optional<double> bandwidth;
  // Whether every distinct state is a centre, so that pooling blurs nothing.
  bool exhaustive = false;
};

struct Fit {
  KernelExpansion expansion;
  std::vector<double> probe_values;
  // The two parts of the error: the record's own randomness, and the blur of pooling.
  double noise = 0;
  double blur = 0;

  double error() const { return noise + blur; }
};

class RecordedKbrl {
 public:
  RecordedKbrl(const RecordedProblem& problem, const SolverOptions& options)
      : problem_(problem),
        rows_(*problem.rows),
        options_(options),
        random_(options.seed),
        box_(RangeOfStates(rows_)),
        probes_(SampleStates(rows_, kProbes, random_.Substream(kProbeRows))),
        units_(options.bandwidth ? std::vector<double>(box_.size(), 1) : Spreads()),
        cells_(rows_, ActionCount(problem), problem.discount, units_) {}

  const Box& box() const { return box_; }

  // From coarse to fine.
  std::vector<Resolution> Resolutions() const {
    const size_t most = MostCentres(box_.size());
    const size_t finest =
        std::clamp<size_t>(rows_.size() / (kRowsPerCell * ActionCount(problem_)), 2, most);
    if (options_.bandwidth) {
      const double bandwidth = At(*options_.bandwidth, rows_.size());
      return {{CentresAtSpacing(box_, 2 * bandwidth, finest / 2), 2 * bandwidth},
              {CentresAtSpacing(box_, bandwidth, finest), bandwidth}};
    }
    std::vector<Resolution> resolutions;
    // A sample that is nearly all distinct spares sorting the whole record.
    if (DistinctRows(probes_).size() < probes_.rows()) {
      const size_t distinct = DistinctRows(rows_.states).size();
      if (distinct <= std::min(rows_.size() / kRowsPerCell, std::max<size_t>(most, 1 << 14))) {
        resolutions.push_back({.centres = distinct, .exhaustive = true});
        // The first pass gives the second the values that its standard errors need.
        if (distinct <= finest / kRepeatsWhenExhaustive) return {resolutions[0], resolutions[0]};
      }
    }
    for (size_t count = finest, made = 0; count >= kFewestCentres || made < 2;
         count /= kGrowth, ++made) {
      resolutions.push_back({std::max<size_t>(count, 1)});
    }
    std::ranges::reverse(resolutions);
    return resolutions;
  }

  // Absent if the values do not settle. `coarser`, if given, is the first guess and shows the blur.
  absl::StatusOr<std::optional<Fit>> Learn(const Resolution& resolution, const Fit* coarser,
                                           Pacer& pacer) {
    Averager averager = PlaceCentres(resolution);
    KTD_ASSIGN_OR_RETURN(const std::vector<uint32_t> nearest, cells_.Assign(averager, pacer));
    if (!UsesLattice(resolution) && !resolution.exhaustive) {
      averager = Averager::OnPoints(CellMeans(averager.size(), nearest), KernelsFor(resolution));
    }
    std::vector<double> values = coarser != nullptr
                                     ? BestValues(coarser->expansion, averager.features())
                                     : std::vector<double>(averager.size());
    const size_t fewest_rows = resolution.exhaustive ? 1 : kRowsPerCell;
    KTD_ASSIGN_OR_RETURN(const RecordedCells::Pooled pooled,
                         cells_.Pool(averager, nearest, fewest_rows, values, pacer));
    KTD_ASSIGN_OR_RETURN(const bool settled, pooled.problem.Solve(pacer, values));
    if (!settled) return std::nullopt;
    Fit fit{averager.Expansion(pooled.problem.Continuations(values, averager.size()))};
    fit.probe_values = BestValues(fit.expansion, probes_);
    fit.blur = resolution.exhaustive && coarser != nullptr ? 0 : Blur(fit, coarser);
    KTD_ASSIGN_OR_RETURN(fit.noise, Noise(pooled, values, averager.Nearest(probes_), pacer));
    return fit;
  }

 private:
  // Solves the problems that other records of this size might have given.
  absl::StatusOr<double> Noise(const RecordedCells::Pooled& pooled,
                               const std::vector<double>& values,
                               const std::vector<uint32_t>& probe_centres, Pacer& pacer) const {
    Columns shifts(kResamplings, pooled.standard_errors.size());
    random_.Substream(kResampling).Normals(0, shifts);
    double square = 0;
    for (int i = 0; i < kResamplings; ++i) {
      std::ranges::transform(shifts[i], pooled.standard_errors, shifts[i].begin(),
                             std::multiplies());
      std::vector<double> resampled = values;
      KTD_RETURN_IF_ERROR(
          pooled.problem.Solve(pacer, resampled, shifts[i], kDefaultTolerance).status());
      for (const uint32_t centre : probe_centres) {
        square += std::pow(resampled[centre] - values[centre], 2);
      }
    }
    return kNoiseFactor * std::sqrt(square / static_cast<double>(kResamplings * probes_.rows()));
  }

  // Interquartile ranges, which outliers do not move, scaled to a normal's deviation.
  std::vector<double> Spreads() const {
    std::vector<double> spreads;
    for (size_t axis = 0; axis < box_.size(); ++axis) {
      const double spread = InterquartileRange(axis) / 1.35;
      spreads.push_back(spread > 0 ? spread : box_[axis].width() > 0 ? box_[axis].width() / 4 : 1);
    }
    return spreads;
  }

  double InterquartileRange(size_t axis) const {
    std::vector<double> sorted(probes_[axis].begin(), probes_[axis].end());
    std::ranges::sort(sorted);
    return sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
  }

  bool UsesLattice(const Resolution& resolution) const {
    bool even = box_.size() <= kMaxLatticeStates;
    for (size_t axis = 0; even && axis < box_.size(); ++axis) {
      even = box_[axis].width() < kWidestLatticeRange * InterquartileRange(axis);
    }
    return even && options_.kernel == KernelShape::kGaussian && !resolution.bandwidth &&
           !resolution.exhaustive && resolution.centres >= std::pow(kFewestCentres, box_.size());
  }

  Averager::Kernels KernelsFor(const Resolution& resolution) const {
    return {*options_.kernel, units_, resolution.bandwidth, resolution.exhaustive};
  }

  Averager PlaceCentres(const Resolution& resolution) const {
    if (UsesLattice(resolution)) return Averager::OnLattice(box_, resolution.centres);
    const size_t count = resolution.exhaustive ? rows_.size() : resolution.centres;
    return Averager::OnPoints(Distinct(SampleStates(rows_, count, random_.Substream(kCentreRows))),
                              KernelsFor(resolution));
  }

  // A cell's mean reward belongs at the mean of its states.
  Columns CellMeans(size_t count, const std::vector<uint32_t>& nearest) const {
    Columns means(box_.size(), count);
    std::vector<double> sizes(count);
    for (size_t row = 0; row < rows_.size(); ++row) {
      const double share = 1 / ++sizes[nearest[row]];
      for (size_t axis = 0; axis < box_.size(); ++axis) {
        double& mean = means[axis][nearest[row]];
        mean += share * (rows_.states[axis][row] - mean);
      }
    }
    return means;
  }

  // Blur falls with the square of the spacing at best. In many dimensions the spacing hardly falls,
  // so what is left is several times the last change.
  double Blur(const Fit& fit, const Fit* coarser) const {
    if (coarser == nullptr) return std::sqrt(MeanSquare(fit.probe_values));
    const double gain = std::pow(kGrowth, 2.0 / static_cast<double>(box_.size())) - 1;
    return std::sqrt(MeanSquare(fit.probe_values, coarser->probe_values)) / std::min(gain, 1.0);
  }

  const RecordedProblem& problem_;
  const RecordedRows& rows_;
  const SolverOptions& options_;
  RandomStream random_;
  Box box_;
  // Recorded states at which errors are measured.
  Columns probes_;
  std::vector<double> units_;
  RecordedCells cells_;
};

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const RecordedProblem& problem,
                                          const SolverOptions& options) {
  if (problem.rows == nullptr) return absl::InvalidArgumentError("recorded.states is missing");
  if (options.method.value_or(Method::kKbrl) != Method::kKbrl) {
    return absl::InvalidArgumentError(
        "solver.method needs fresh draws from the process, but a recorded problem has only its "
        "rows: use METHOD_KBRL, or leave the method out");
  }
  KTD_RETURN_IF_ERROR(CheckKbrlOptions(options));
  const size_t rows = problem.rows->size();
  if (options.samples.value_or(rows) != rows) {
    return absl::InvalidArgumentError(absl::StrCat("solver.samples is ", *options.samples,
                                                   ", but the samples are the ", rows, " rows"));
  }
  if (options.sampling) {
    return absl::InvalidArgumentError("solver.sampling is set, but the states are those recorded");
  }
  const size_t size = problem.state_names.size();
  const size_t links = Averager::NeighbourCount(size, options.bandwidth.has_value());
  const double row_nanoseconds = 3000 + 2 * std::min(Averager::SearchNanoseconds(size), 15000.0);
  return TrainingCost{.peak_bytes = rows * (100 + 48 * size + 16 * links),
                      .core_seconds = 1e-9 * row_nanoseconds * static_cast<double>(rows)};
}

absl::StatusOr<Solution> Train(const RecordedProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_RETURN_IF_ERROR(PlanTraining(problem, options).status());
  TrainingSummary summary{.options = options, .termination = Termination::kSamplesUsed};
  summary.options.method = Method::kKbrl;
  summary.options.kernel = options.kernel.value_or(KernelShape::kGaussian);
  summary.options.samples = problem.rows->size();
  RecordedKbrl kbrl(problem, summary.options);
  const std::vector<Resolution> resolutions = kbrl.Resolutions();
  Pacer pacer(context, static_cast<double>(resolutions.size() * problem.rows->size()));
  Fit best{.noise = kInfinity};
  std::optional<Fit> last;
  for (const Resolution& resolution : resolutions) {
    absl::StatusOr<std::optional<Fit>> fit = kbrl.Learn(resolution, last ? &*last : nullptr, pacer);
    if (absl::IsAborted(fit.status())) {
      summary.termination = Termination::kTimeLimit;
      break;
    }
    KTD_RETURN_IF_ERROR(fit.status());
    if (!fit->has_value()) continue;
    last = *std::move(fit);
    if (options.bandwidth || last->error() < best.error()) best = *last;
    summary.error_estimate = best.error();
    summary.options.tolerance =
        options.tolerance.value_or(kDefaultTolerance * std::sqrt(MeanSquare(best.probe_values)));
    if (options.bandwidth && &resolution != &resolutions.back()) continue;
    if (summary.error_estimate <= *summary.options.tolerance) {
      summary.termination = Termination::kConverged;
      break;
    }
    // Finer cells could only take away a part of the error that is already the smaller.
    if (last->blur < last->noise / 2) break;
    pacer.set_error_estimate(summary.error_estimate);
    pacer.set_optional(true);
  }
  if (!last) return NeverEnds();
  Box region = kbrl.box();
  for (Interval& side : region) {
    side = {side.low - kRegionMargin * side.width(), side.high + kRegionMargin * side.width()};
  }
  return Solution{{.continuation = {std::move(best.expansion)},
                   .regions = {std::move(region)},
                   .negated = problem.rows->negated},
                  summary};
}

}  // namespace kerneltd
