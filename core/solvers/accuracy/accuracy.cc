#include "core/solvers/accuracy/accuracy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/expansion_check.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/rollout.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/solvers/accuracy/free_paths.h"
#include "core/support/mean.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kSpreadStates = 256;
constexpr size_t kPaths = 128;
// Paths that share a start, so that their own scatter can be told from the model's error.
constexpr size_t kPathsPerStart = 8;
// A prime, so that a path meets every rule in turn.
constexpr size_t kRules = 37;
// Rollouts end at this discount or after this many steps, and what is left is extrapolated.
constexpr double kLastDiscount = 0.02;
// Where values grow along the paths, they go on until their discounted size has fallen this far.
constexpr double kLastWorth = 0.2;
// But not so long that an exploding path overflows.
constexpr int kMaxLengthening = 4;
constexpr int kMaxSteps = 4096;
constexpr double kFewestResidualsPerPath = 12;

// The share of a value that rounding may take from even an exact solution.
constexpr double kRounding = 1e-13;

enum Purpose { kStates, kQuadrature, kNoise };

// The root mean square over starts of the expected sum. Each start's square is freed of the bias
// from its paths' scatter, and their mean is raised by its standard error.
double TypicalSum(std::span<const double> sums, size_t paths_per_start) {
  // Without noise the sums are the errors themselves, and are weighed as first residuals are.
  if (paths_per_start == 1) return PowerMean(sums, 4);
  const double scale = PowerMean(sums, 2);
  if (scale == 0 || scale == kInfinity) return scale;
  std::vector<double> squares;
  for (size_t first = 0; first < sums.size(); first += paths_per_start) {
    double total = 0;
    double own_squares = 0;
    for (double sum : sums.subspan(first, paths_per_start)) {
      total += sum / scale;
      own_squares += (sum / scale) * (sum / scale);
    }
    squares.push_back((total * total - own_squares) / (paths_per_start * (paths_per_start - 1)));
  }
  const double mean = Mean(squares);
  for (double& square : squares) square -= mean;
  return scale * std::sqrt(std::max(mean, 0.0) + PowerMean(squares, 2) / std::sqrt(squares.size()));
}

// All the rows. A model is often wrong in one corner, step after step, so the first is the one with
// the largest residual. The rest keep their even order.
std::vector<size_t> Starts(std::span<const double> residuals) {
  std::vector<size_t> rows(residuals.size());
  std::iota(rows.begin(), rows.end(), 0);
  const auto worst =
      std::ranges::max_element(rows, {}, [&](size_t row) { return std::abs(residuals[row]); });
  std::rotate(rows.begin(), worst, worst + 1);
  return rows;
}

class Examiner {
 public:
  Examiner(const Process& process, std::span<const KernelExpansion> continuation,
           const AccuracyEffort& effort, const RandomStream& random, ProgressMonitor& monitor)
      : process_(process),
        shape_(process.shape()),
        evaluators_(continuation.begin(), continuation.end()),
        effort_(effort),
        random_(random),
        quadrature_(process, effort.nodes, kRules, random.Substream(kQuadrature)),
        monitor_(monitor) {
    if (effort.last_step_factor > 1) {
      last_quadrature_.emplace(process, effort.nodes * effort.last_step_factor, kRules,
                               random.Substream(kQuadrature));
    }
  }

  absl::StatusOr<std::vector<double>> Residuals(int step, const Columns& states) {
    KTD_RETURN_IF_ERROR(Lookahead(process_).EvaluateGreedily(step, states, At(step), now_));
    KTD_RETURN_IF_ERROR(Expect(step, states, AllowedRows(now_.observation), 0, targets_));
    std::vector<double> residuals(states.rows());
    Backup(now_.observation, targets_, residuals);
    for (size_t row = 0; row < residuals.size(); ++row) residuals[row] -= now_.values[row];
    return residuals;
  }

  // Leaves the later steps' residuals out of the error.
  absl::StatusOr<Accuracy> FirstStep(int step, const Columns& states) {
    KTD_ASSIGN_OR_RETURN(std::vector<double> residuals, Residuals(step, states));
    starts_ = Starts(residuals);
    // The fourth power gives weight to errors that are large in a small part of the region.
    Accuracy accuracy{.error = PowerMean(residuals, 4),
                      .value_size = PowerMean(now_.values, 2),
                      .residual = PowerMean(residuals, 2)};
    if (quadrature_.exact()) return accuracy;

    Columns again;
    KTD_RETURN_IF_ERROR(
        Expect(step, states, ChosenRows(now_.choices, shape_.action_count), 1, again));
    for (size_t row = 0; row < residuals.size(); ++row) {
      const int choice = now_.choices[row];
      residuals[row] = choice == kStop ? 0 : again[choice][row] - targets_[choice][row];
    }
    accuracy.quadrature_error = PowerMean(residuals, 2) / std::sqrt(2.0);
    return accuracy;
  }

  // Residuals cost a quadrature each, so they are taken at strides that grow with the step.
  absl::StatusOr<double> LaterSteps(int first_step, const Columns& starts) {
    const size_t paths_per_start = shape_.noise_size == 0 ? 1 : kPathsPerStart;
    std::vector<size_t> rows(std::min(kPaths, paths_per_start * starts.rows()));
    for (size_t path = 0; path < rows.size(); ++path) rows[path] = starts_[path / paths_per_start];
    rollout_.Start(starts, rows);
    int steps = RolloutSteps(first_step);
    const int most_steps = std::max(steps, std::min(kMaxLengthening * steps, kMaxSteps));
    const double residuals_per_path = std::max(
        kFewestResidualsPerPath, 1.0 * effort_.path_transitions / (kPaths * quadrature_.size()));
    const double stride_growth = std::log(steps + 1.0) / residuals_per_path;

    double discount = 1;
    double first_worth = 0;
    size_t alive_at_half = rollout_.size();
    for (int taken = 0, next_look = 1; taken < steps && rollout_.size() > 0; ++taken) {
      const int step = shape_.horizon ? first_step + taken : 0;
      KTD_RETURN_IF_ERROR(monitor_.Check());
      KTD_RETURN_IF_ERROR(
          Lookahead(process_).EvaluateGreedily(step, rollout_.states(), At(step), now_));
      const RowsByAction chosen = ChosenRows(now_.choices, shape_.action_count);
      if (taken == 0) first_worth = Worth();
      if (taken > 1) {
        KTD_RETURN_IF_ERROR(AddLastResiduals(shape_.horizon ? step - 1 : 0, taken));
      }
      if (taken == steps / 2) alive_at_half = rollout_.size();
      if (taken == next_look) {
        const bool growing = !shape_.horizon && discount * Worth() > kLastWorth * first_worth;
        if (growing) steps = std::clamp(2 * taken, steps, most_steps);
        const int stride = std::min(1 + static_cast<int>(taken * stride_growth), steps - taken);
        next_look += stride;
        const bool last = next_look == steps && !shape_.horizon;
        const double span = stride + (last ? RemainingSteps(steps, alive_at_half) : 0);
        KTD_RETURN_IF_ERROR(AddResiduals(step, taken, chosen, span));
      }
      KTD_RETURN_IF_ERROR(Move(step, taken, chosen));
      discount *= process_.Discount(step);
    }
    return TypicalSum(rollout_.sums(), paths_per_start);
  }

 private:
  const ExpansionEvaluator* At(int step) const {
    if (!shape_.horizon) return evaluators_.data();
    return step < *shape_.horizon ? &evaluators_[step] : nullptr;
  }

  absl::Status Expect(int step, const Columns& states, const RowsByAction& rows, size_t first_rule,
                      Columns& targets) {
    const bool last = last_quadrature_ && step + 1 == shape_.horizon;
    return ExpectBackups(process_, step, states, rows, At(step + 1),
                         last ? *last_quadrature_ : quadrature_, first_rule, monitor_, targets);
  }

  // The sum of the sizes of the values of the paths still going.
  double Worth() const {
    double sum = 0;
    for (double value : now_.values) sum += std::abs(value);
    return sum;
  }

  int RolloutSteps(int first_step) const {
    if (shape_.horizon) return *shape_.horizon - first_step;
    const double steps = -std::log(kLastDiscount) / std::abs(std::log(process_.Discount(0)));
    return static_cast<int>(std::clamp<double>(std::ceil(steps), 2, kMaxSteps));
  }

  // The discounted length of life left, at the rate at which paths ended in the second half.
  double RemainingSteps(int steps, size_t alive_at_half) const {
    const double ended = std::max(static_cast<double>(alive_at_half - rollout_.size()), 0.5);
    const double hazard = ended / (alive_at_half * steps / 2.0);
    const double discount = process_.Discount(0);
    return discount / (1 - discount + hazard);
  }

  absl::Status AddResiduals(int step, int taken, const RowsByAction& chosen, double span) {
    KTD_RETURN_IF_ERROR(Expect(step, rollout_.states(), chosen, taken, targets_));
    for (size_t action = 0; action < chosen.size(); ++action) {
      for (size_t row : chosen[action]) {
        rollout_.Earn(row, span * (targets_[action][row] - now_.continuation[action][row]));
      }
    }
    return absl::OkStatus();
  }

  // A model that misplaces where paths end has all its error in their last step, which strides
  // would pass over.
  absl::Status AddLastResiduals(int step, int taken) {
    RowsByAction ended(shape_.action_count);
    for (size_t row = 0; row < rollout_.size(); ++row) {
      if (now_.choices[row] == kStop) {
        ended[last_moves_[row].action].push_back(last_moves_[row].row);
      }
    }
    if (CountRows(ended) == 0) return absl::OkStatus();
    KTD_RETURN_IF_ERROR(Expect(step, last_states_, ended, taken, targets_));
    for (size_t row = 0; row < rollout_.size(); ++row) {
      const auto [action, from, continuation] = last_moves_[row];
      if (now_.choices[row] == kStop) rollout_.Earn(row, targets_[action][from] - continuation);
    }
    return absl::OkStatus();
  }

  // Takes each path's chosen action, and drops those that stop.
  absl::Status Move(int step, int taken, const RowsByAction& chosen) {
    last_states_ = rollout_.states();
    last_moves_.clear();
    const auto advance = [&](int action, const Columns& from, Transition& transition) {
      normals_.Resize(shape_.noise_size, from.rows());
      random_.Substream(kNoise).Normals(taken * kPaths + last_moves_.size(), normals_);
      for (size_t row : chosen[action]) {
        last_moves_.push_back({action, row, now_.continuation[action][row]});
        rollout_.Discount(row, process_.Discount(step));
      }
      return process_.Advance(step, from, action, normals_, transition);
    };
    return rollout_.Move(chosen, advance);
  }

  const Process& process_;
  const Process::Shape& shape_;
  std::vector<ExpansionEvaluator> evaluators_;
  AccuracyEffort effort_;
  RandomStream random_;
  NoiseQuadrature quadrature_;
  std::optional<NoiseQuadrature> last_quadrature_;
  ProgressMonitor& monitor_;
  GreedyValues now_;
  Columns targets_;
  // The rows of the states measured, in the order in which paths start from them.
  std::vector<size_t> starts_;
  Rollout rollout_;
  // How each of its paths came there, from a row of `last_states_`.
  struct LastMove {
    int action;
    size_t row;
    double continuation;
  };
  std::vector<LastMove> last_moves_;
  Columns last_states_;
  Columns normals_;
};

}  // namespace

absl::StatusOr<Accuracy> MeasureAccuracy(const Process& process,
                                         std::span<const KernelExpansion> continuation, int step,
                                         const Columns& states, const AccuracyEffort& effort,
                                         const RandomStream& random, ProgressMonitor& monitor) {
  for (const KernelExpansion& expansion : continuation) {
    if (!CheckExpansion(expansion).ok()) return Accuracy{.error = kInfinity};
  }
  Examiner examiner(process, continuation, effort, random, monitor);
  KTD_ASSIGN_OR_RETURN(Accuracy accuracy, examiner.FirstStep(step, states));
  KTD_ASSIGN_OR_RETURN(const double later, examiner.LaterSteps(step, states));
  accuracy.error += later + kRounding * accuracy.value_size;
  return accuracy;
}

absl::StatusOr<Accuracy> MeasureAccuracy(const Process& process,
                                         std::span<const KernelExpansion> continuation,
                                         const AccuracyEffort& effort, const RandomStream& random,
                                         ProgressMonitor& monitor) {
  Accuracy worst;
  for (int step : StepsToMeasure(process.shape())) {
    const Columns states = SpreadEvenly(process, step, kSpreadStates, random.Substream(kStates));
    KTD_ASSIGN_OR_RETURN(const Accuracy accuracy, MeasureAccuracy(process, continuation, step,
                                                                  states, effort, random, monitor));
    worst = Worst(worst, accuracy);
  }
  return worst;
}

std::vector<int> StepsToMeasure(const Process::Shape& shape) {
  const int last = shape.horizon.value_or(1) - 1;
  std::vector<int> steps = {0, last / 2, last};
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  return steps;
}

Accuracy Worst(const Accuracy& first, const Accuracy& second) {
  return {std::max(first.error, second.error), std::max(first.value_size, second.value_size),
          std::max(first.residual, second.residual),
          std::max(first.quadrature_error, second.quadrature_error)};
}

}  // namespace kerneltd
