#include "core/solvers/residual_audit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "core/solvers/bellman.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/noise_quadrature.h"
#include "core/solvers/step_targets.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Residuals along one path mostly cancel in the mean, so each start is averaged over a few.
constexpr size_t kPathsPerStart = 4;
constexpr size_t kLeastPaths = 64;
constexpr size_t kMostPaths = 512;
// More would make a task too long to interrupt.
constexpr size_t kMostNodes = 2048;
constexpr size_t kPathsPerTask = 32;
// The worst errors lie at the rim of the spread, beyond the states that a model answers for.
constexpr double kErrorQuantile = 0.97;

// A few paths that follow the model's policy until it stops.
class Walk {
 public:
  Walk(const Process& process, Columns states, size_t first_path)
      : process_(process),
        lookahead_(process),
        first_path_(first_path),
        states_(std::move(states)),
        paths_(states_.rows()) {
    std::iota(paths_.begin(), paths_.end(), first_path);
  }

  size_t active() const { return paths_.size(); }

  // Adds each path's discounted residual at `step` to its entry of `sums`, and moves on.
  absl::Status Step(int step, const StepEvaluators& model, const NoiseQuadrature& quadrature,
                    const RandomStream& random, std::vector<double>& sums) {
    if (paths_.empty()) return absl::OkStatus();
    KTD_RETURN_IF_ERROR(lookahead_.Appraise(step, states_, model.at(step), now_));
    Columns expected(process_.shape().action_count, active());
    for (size_t action = 0; action < expected.count(); ++action) {
      KTD_RETURN_IF_ERROR(lookahead_.ExpectWhereAllowed(
          step, states_, now_.observation, static_cast<int>(action), model.at(step + 1), quadrature,
          first_path_ + step, expected[action]));
      std::ranges::replace_if(expected[action], [](double x) { return std::isnan(x); }, 0);
    }
    std::vector<double> backed_up(active());
    Backup(now_.observation, expected, backed_up);
    for (size_t row = 0; row < active(); ++row) {
      sums[paths_[row]] += discount_ * (backed_up[row] - now_.values[row]);
    }
    discount_ *= process_.Discount(step);
    return Move(step, random);
  }

 private:
  absl::Status Move(int step, const RandomStream& random) {
    const Process::Shape& shape = process_.shape();
    Columns normals(shape.noise_size, active());
    random.Substream(step).Normals(first_path_, normals);
    Columns moved(shape.state_size, active() - std::ranges::count(now_.choices, kStop));
    std::vector<size_t> moved_paths;
    Columns states;
    Columns draws;
    Transition transition;
    for (int action = 0; action < shape.action_count; ++action) {
      std::vector<size_t> rows;
      for (size_t row = 0; row < active(); ++row) {
        if (now_.choices[row] == action) rows.push_back(row);
      }
      if (rows.empty()) continue;
      SelectRows(states_, rows, states);
      SelectRows(normals, rows, draws);
      KTD_RETURN_IF_ERROR(process_.Advance(step, states, action, draws, transition));
      for (size_t i = 0; i < shape.state_size; ++i) {
        std::ranges::copy(transition.next_states[i], &moved[i][moved_paths.size()]);
      }
      for (const size_t row : rows) moved_paths.push_back(paths_[row]);
    }
    states_ = std::move(moved);
    paths_ = std::move(moved_paths);
    return absl::OkStatus();
  }

  const Process& process_;
  Lookahead lookahead_;
  size_t first_path_;
  Columns states_;
  std::vector<size_t> paths_;
  double discount_ = 1;
  Appraisal now_;
};

double RootMeanSquare(const std::vector<double>& values) {
  return std::sqrt(std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

absl::StatusOr<Audit> AuditFrom(int start, const Process& process, const StepEvaluators& model,
                                const NoiseQuadrature& quadrature, size_t paths,
                                const RandomStream& random, Pacer& pacer) {
  const int horizon = *process.shape().horizon;
  // From the last step there is no path to average, and the values are at their least smooth.
  const bool last = start + 1 == horizon;
  const size_t repeats = last ? 1 : kPathsPerStart;
  std::vector<double> errors(last ? paths * kPathsPerStart : paths / kPathsPerStart);
  const Columns starts = SpreadEvenly(process, start, errors.size(), random.Substream(0));
  Appraisal appraisal;
  KTD_RETURN_IF_ERROR(Lookahead(process).Appraise(start, starts, model.at(start), appraisal));

  std::vector<double> sums(errors.size() * repeats);
  std::vector<Walk> walks;
  for (size_t first = 0; first < sums.size(); first += kPathsPerTask) {
    std::vector<size_t> rows(kPathsPerTask);
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = (first + i) / repeats;
    Columns states;
    SelectRows(starts, rows, states);
    walks.emplace_back(process, std::move(states), first);
  }
  for (int step = start; step < horizon; ++step) {
    KTD_RETURN_IF_ERROR(pacer.ForEach(walks.size(), [&](size_t task) {
      pacer.Count(walks[task].active() * quadrature.size());
      return walks[task].Step(step, model, quadrature, random.Substream(1), sums);
    }));
  }

  for (size_t path = 0; path < sums.size(); ++path) {
    errors[path / repeats] += sums[path] / static_cast<double>(repeats);
  }
  for (double& error : errors) error = std::abs(error);
  const double typical = RootMeanSquare(errors);
  if (!std::isfinite(typical)) {
    return absl::FailedPreconditionError("training diverged: the model's error is not finite");
  }
  std::ranges::sort(errors);
  const auto rank = static_cast<size_t>(kErrorQuantile * static_cast<double>(errors.size()));
  return Audit{std::max(typical, errors[rank]), RootMeanSquare(appraisal.values)};
}

}  // namespace

absl::StatusOr<Audit> AuditResiduals(const Process& process, const StepEvaluators& model,
                                     const SweepSize& size, const RandomStream& random,
                                     Pacer& pacer) {
  const Process::Shape& shape = process.shape();
  const size_t paths = std::clamp(size.states * shape.level_count / 16, kLeastPaths, kMostPaths) /
                       kPathsPerTask * kPathsPerTask;
  // Twice the sweep's nodes, so that the residuals are the model's and not this quadrature's.
  const NoiseQuadrature quadrature(shape, std::clamp<size_t>(2 * size.nodes, 64, kMostNodes),
                                   kLeastPaths, random);
  Audit worst;
  for (const int start : std::set{0, *shape.horizon / 2, *shape.horizon - 1}) {
    KTD_ASSIGN_OR_RETURN(const Audit audit, AuditFrom(start, process, model, quadrature, paths,
                                                      random.Substream(start), pacer));
    worst = {std::max(worst.error, audit.error), std::max(worst.value_size, audit.value_size)};
  }
  return worst;
}

}  // namespace kerneltd
