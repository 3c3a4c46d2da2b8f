// KBRL on steps fitted to the rows, at ever more centres.
//
// Pooled rows leave each action's value with noise of its own, and the best of several noisy values
// is too high at every step. Fitted steps have little noise, and the actions share most of that.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/recorded/fitted_steps.h"
#include "core/recorded/knot_grid.h"
#include "core/recorded/record_learner.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/distance.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 4;
// By the number of state variables.
constexpr size_t kFewestCentres[kMaxFittedDimensions] = {32, 256, 1024};
constexpr size_t kResolutions = 4;
// Centres times actions, each with up to some hundreds of links.
constexpr size_t kMostChoices = 1 << 16;
// The served kernels pull a little toward their centres, so there are more of them than of knots.
constexpr size_t kServedPerKnot = 8;
constexpr size_t kMostServedWeights = 1 << 18;
// Each resampling fits at most this many rows.
constexpr size_t kMostResampledRows = 1 << 14;
constexpr size_t kCentresPerPoll = 256;
constexpr int kMostRecentrings = 8;

// Where one axis of a step leads: about `mean`, with the variance of the scatter once the grid has
// added its own, and with that mean even if the ends of the grid cut the scatter off.
void PlaceNodes(const KnotGrid& grid, size_t axis, double mean, double unit,
                const FittedSteps::Scatter& scatter, std::span<double> positions) {
  const auto [low, high] = grid.Range(axis);
  mean = std::clamp(mean, low, high);
  const std::span<const double> nodes = scatter.nodes[axis];
  double variance = 0;
  double blur = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    variance += scatter.weights[i] * nodes[i] * nodes[i];
    blur += scatter.weights[i] * grid.Blur(axis, mean + unit * nodes[i]);
  }
  const double wanted = std::clamp(scatter.variances[axis] - blur / unit / unit, 0.0, 2 * variance);
  const double scale = variance > 0 ? unit * std::sqrt(wanted / variance) : 0;
  double centre = mean;
  for (int round = 0; round < kMostRecentrings; ++round) {
    double shortfall = 0;
    double free_share = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const double position = centre + scale * nodes[i];
      positions[i] = std::clamp(position, low, high);
      shortfall += scatter.weights[i] * (mean - positions[i]);
      free_share += positions[i] == position ? scatter.weights[i] : 0;
    }
    if (free_share == 0 || std::abs(shortfall) <= 1e-9 * unit) break;
    centre += shortfall / free_share;
  }
}

class RecordFitted final : public RecordLearner {
 public:
  explicit RecordFitted(const Record& record)
      : record_(record),
        places_(KnotGrid::PlacesOf(record)),
        steps_(record, record.Part(kMostFittedRows, Record::kFitting)) {
    for (size_t count = kFewestCentres[record.dimensions() - 1];
         counts_.size() < 2 ||
         (counts_.size() < kResolutions && count * record.action_count <= kMostChoices);
         count *= kGrowth) {
      counts_.push_back(count);
    }
  }

  size_t resolution_count() const override { return counts_.size(); }
  bool extrapolates() const override { return true; }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution, const RecordFit* coarser,
                                                 Pacer& pacer) override {
    const KnotGrid grid(record_, places_, counts_[resolution]);
    std::vector<double> values = coarser != nullptr
                                     ? BestValues(coarser->expansion, grid.features())
                                     : std::vector<double>(grid.size());
    KTD_ASSIGN_OR_RETURN(const FiniteProblem problem, Tabulate(steps_, grid, pacer));
    KTD_ASSIGN_OR_RETURN(const bool settled, problem.Solve(pacer, values, {}, kDefaultTolerance));
    if (!settled) return std::nullopt;
    if (!noise_) {
      KTD_ASSIGN_OR_RETURN(noise_, Noise(grid, values, pacer));
    }
    pacer.Count(record_.rows.size());
    std::vector<double> action_values = problem.Continuations(values, grid.size());
    record_.support.Demote(grid.features(), action_values);
    const Averager served = record_.Centres(
        std::min(kServedPerKnot * counts_[resolution], kMostServedWeights / record_.action_count),
        {.units = record_.units, .exhaustive = record_.table_size.has_value()});
    KTD_RETURN_IF_ERROR(pacer.Check());
    RecordFit fit{served.Expansion(grid.Interpolate(action_values, served.features()))};
    if (!CheckExpansion(fit.expansion).ok()) return std::nullopt;
    fit.probe_values = BestValues(fit.expansion, record_.probes);
    fit.noise = *noise_;
    fit.blur = ChangeFrom(coarser, fit);
    return fit;
  }

 private:
  absl::StatusOr<FiniteProblem> Tabulate(const FittedSteps& steps, const KnotGrid& grid,
                                         Pacer& pacer) const {
    const Columns& states = grid.features();
    FiniteProblem problem(grid.size(), static_cast<int>(record_.action_count), record_.discount);
    Columns next;
    Links links;
    for (size_t centre = 0; centre < grid.size(); ++centre) {
      if (centre % kCentresPerPoll == 0) KTD_RETURN_IF_ERROR(pacer.Check());
      const FittedSteps::State state = RegressionTree::RowOf(states, centre);
      for (size_t action = 0; action < record_.action_count; ++action) {
        if (!record_.support.Offers(action, states, centre)) continue;
        const FittedSteps::Scatter& scatter = steps.ScatterAt(action, state);
        next.Resize(states.count(), scatter.weights.size());
        for (size_t axis = 0; axis < states.count(); ++axis) {
          PlaceNodes(grid, axis, steps.mean().Next(axis, action, state), record_.units[axis],
                     scatter, next[axis]);
        }
        grid.Link(next, links);
        const double ending = steps.EndingChance(action, state);
        const double reward = steps.Reward(action, state);
        problem.AddEndingDraw(reward, ending);
        for (size_t node = 0; ending < 1 && node < next.rows(); ++node) {
          problem.AddDraw(reward, links, node, 0, (1 - ending) * scatter.weights[node]);
        }
        problem.Close(centre, static_cast<int>(action));
      }
    }
    return problem;
  }

  // Fits and solves again on parts of the record. A part has more of the bias of a maximum too.
  absl::StatusOr<double> Noise(const KnotGrid& grid, const std::vector<double>& values,
                               Pacer& pacer) const {
    const size_t all = std::min(record_.rows.size(), kMostFittedRows);
    const size_t part = std::clamp<size_t>(all / 2, 1, kMostResampledRows);
    const std::vector<double> usual = grid.Interpolate(values, record_.probes);
    const double shrinking = std::sqrt(static_cast<double>(part) / std::max<double>(all - part, 1));
    std::vector<double> distances;
    for (int i = 0; i < kResamplings; ++i) {
      const FittedSteps steps(record_, record_.Part(part, Record::kResampling + i));
      KTD_ASSIGN_OR_RETURN(const FiniteProblem problem, Tabulate(steps, grid, pacer));
      KTD_ASSIGN_OR_RETURN(const auto resampled,
                           SolveResampled(record_, problem, values, {}, pacer));
      if (!resampled) continue;
      distances.push_back(shrinking *
                          Distance(grid.Interpolate(*resampled, record_.probes), usual));
    }
    return NoiseFrom(distances, usual);
  }

  const Record& record_;
  KnotGrid::Places places_;
  FittedSteps steps_;
  std::vector<size_t> counts_;
  // It hardly depends on the centres, so it is measured once, on the fewest.
  std::optional<double> noise_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordFitted(const Record& record) {
  return std::make_unique<RecordFitted>(record);
}

}  // namespace kerneltd
