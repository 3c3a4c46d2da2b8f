// KBRL on steps fitted to the rows, at ever more centres.
//
// Aggregated rows leave each action's value with noise of its own, and the best of several noisy
// values is too high at every step. Fitted steps have little noise, and the actions share most of
// that.

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/recorded/learners/fitted_steps.h"
#include "core/recorded/learners/knot_grid.h"
#include "core/recorded/learners/record_learner.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/interruption.h"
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
// The steps that lead farthest start at the ends, which even a few centres have.
constexpr size_t kSpanCentres = 32;
constexpr size_t kCentresPerPoll = 256;
constexpr int kMostRecentrings = 8;

// Where one axis of a step leads: about `mean`, with the variance of the scatter once the grid has
// added its own, and with that mean even if the ends of the grid cut the scatter off.
void PlaceNodes(const Record& record, const KnotGrid& grid, size_t axis, double mean,
                const FittedSteps::Scatter& scatter, std::span<double> positions) {
  const auto [low, high] =
      record.periods[axis] ? Interval{-kInfinity, kInfinity} : grid.Range(axis);
  const double unit = record.units[axis];
  mean = std::clamp(mean, low, high);
  const std::span<const double> nodes = scatter.nodes[axis];
  double variance = 0;
  double added = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    variance += scatter.weights[i] * nodes[i] * nodes[i];
    added +=
        scatter.weights[i] * grid.AddedVariance(axis, record.Wrapped(axis, mean + unit * nodes[i]));
  }
  const double wanted =
      std::clamp(scatter.variances[axis] - added / unit / unit, 0.0, 2 * variance);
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

// Widens `reached` to hold where the steps from one of `states` lead.
void AddSteps(const Record& record, const FittedSteps& steps, const Columns& states, size_t row,
              Box& reached) {
  const FittedSteps::State state = RegressionTree::RowOf(states, row);
  for (size_t action = 0; action < record.action_count; ++action) {
    if (!record.support.Offers(action, states, row) || steps.EndingChance(action, state) == 1) {
      continue;
    }
    const FittedSteps::Scatter& scatter = steps.ScatterAt(action, state);
    for (size_t axis = 0; axis < state.size(); ++axis) {
      const auto [least, most] = std::ranges::minmax(scatter.nodes[axis]);
      const double mean = steps.mean().Next(axis, action, state);
      const double unit = record.units[axis];
      reached[axis] = Hull(reached[axis], {mean + unit * least, mean + unit * most});
    }
  }
}

// A box that the fitted steps do not leave, unless by a limit. The record's own next states would
// not show it: they stop short wherever the recorded policy turned back.
Box SpanOfSteps(const Record& record, const FittedSteps& steps, const KnotGrid::Places& places) {
  Box span = record.box;
  for (size_t axis = 0; axis < span.size(); ++axis)
    span[axis] = record.periods[axis].value_or(span[axis]);
  for (Box last; last != span && !Interrupted();) {
    last = span;
    const KnotGrid grid(places, span, kSpanCentres);
    Box reached = span;
    for (size_t centre = 0; centre < grid.size(); ++centre) {
      AddSteps(record, steps, grid.features(), centre, reached);
    }
    for (size_t axis = 0; axis < span.size(); ++axis) {
      if (record.periods[axis]) continue;
      const auto [low, high] = grid.Range(axis);
      const Interval& limits = record.limits[axis];
      const double margin = record.Margin(axis);
      if (reached[axis].low < low - margin)
        span[axis].low = std::max(reached[axis].low, limits.low);
      if (reached[axis].high > high + margin) {
        span[axis].high = std::min(reached[axis].high, limits.high);
      }
    }
  }
  return span;
}

class RecordFitted final : public RecordLearner {
 public:
  RecordFitted(const Record& record, const RecordedRows& rows)
      : record_(record),
        places_(KnotGrid::PlacesOf(record)),
        steps_(record, rows),
        span_(SpanOfSteps(record, steps_, places_)) {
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
                                                 ProgressMonitor& monitor) override {
    const KnotGrid grid(places_, span_, counts_[resolution]);
    // A knot at or past the end of a period stands for one at its start.
    Columns states = grid.features();
    record_.Wrap(states);
    std::vector<double> values =
        coarser != nullptr ? BestValues(*coarser, states) : std::vector<double>(grid.size());
    KTD_ASSIGN_OR_RETURN(const FiniteProblem problem, Tabulate(grid, states, monitor));
    KTD_ASSIGN_OR_RETURN(const bool settled, problem.Solve(monitor, values, kDefaultTolerance));
    if (!settled) return std::nullopt;
    std::vector<double> action_values = problem.Continuations(values, grid.size());
    record_.support.Demote(states, action_values);
    const Averager served = record_.Centres(
        std::min(kServedPerKnot * counts_[resolution], kMostServedWeights / record_.action_count),
        {.units = record_.units, .exhaustive = record_.table_size.has_value()});
    KTD_RETURN_IF_ERROR(monitor.Check());
    KernelExpansion expansion =
        served.Expansion(grid.Interpolate(action_values, served.features()));
    if (!CheckExpansion(expansion).ok()) return std::nullopt;
    RecordFit fit = FitOf(record_, std::move(expansion));
    fit.action_values = [grid, action_values](const Columns& states, Columns& outputs) {
      outputs.Resize(action_values.size() / grid.size(), states.rows());
      std::ranges::copy(grid.Interpolate(action_values, states), outputs.data());
    };
    fit.discretisation_error = ChangeFrom(coarser, fit);
    return fit;
  }

 private:
  absl::StatusOr<FiniteProblem> Tabulate(const KnotGrid& grid, const Columns& states,
                                         ProgressMonitor& monitor) const {
    FiniteProblem problem(grid.size(), static_cast<int>(record_.action_count), record_.discount);
    Columns next;
    Links links;
    for (size_t centre = 0; centre < grid.size(); ++centre) {
      if (centre % kCentresPerPoll == 0) KTD_RETURN_IF_ERROR(monitor.Check());
      const FittedSteps::State state = RegressionTree::RowOf(states, centre);
      for (size_t action = 0; action < record_.action_count; ++action) {
        if (!record_.support.Offers(action, states, centre)) continue;
        const FittedSteps::Scatter& scatter = steps_.ScatterAt(action, state);
        next.Resize(states.count(), scatter.weights.size());
        for (size_t axis = 0; axis < states.count(); ++axis) {
          PlaceNodes(record_, grid, axis, steps_.mean().Next(axis, action, state), scatter,
                     next[axis]);
        }
        record_.Wrap(next);
        grid.Link(next, links);
        const double ending = steps_.EndingChance(action, state);
        const double reward = steps_.Reward(action, state);
        problem.AddEndingDraw(reward, ending);
        for (size_t node = 0; ending < 1 && node < next.rows(); ++node) {
          problem.AddDraw(reward, links, node, 0, (1 - ending) * scatter.weights[node]);
        }
        problem.Close(centre, static_cast<int>(action));
      }
    }
    return problem;
  }

  const Record& record_;
  KnotGrid::Places places_;
  FittedSteps steps_;
  Box span_;
  std::vector<size_t> counts_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordFitted(const Record& record, const RecordedRows& rows) {
  return std::make_unique<RecordFitted>(record, rows);
}

}  // namespace kerneltd
