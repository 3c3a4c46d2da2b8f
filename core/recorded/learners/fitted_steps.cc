#include "core/recorded/learners/fitted_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// In units. Smaller innovations are the fit's own errors more than the process's.
constexpr double kLeastInnovation = 1e-3;
// A quadrature grows until it leaves out this share of the variance, or has this many nodes.
constexpr double kLostVariance = 0.01;
constexpr size_t kMostNodes = 40;
// Above this, parabolas have too many terms to try at every cut.
constexpr size_t kMostBentDimensions = 3;
constexpr size_t kRowsPerPoll = 1 << 15;

std::vector<size_t> ListRows(const RecordedRows& rows, bool going_on_only) {
  std::vector<size_t> listed;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (!going_on_only || !rows.terminal[row]) listed.push_back(row);
  }
  return listed;
}

template <typename Target>
ActionTrees FitCurves(const RecordedRows& rows, size_t action_count, std::span<const size_t> listed,
                      Target target) {
  Columns targets(1, rows.size());
  for (const size_t row : listed) targets[0][row] = target(row);
  return {rows, action_count, targets, listed, rows.states.count() <= kMostBentDimensions ? 2 : 1};
}

// What tells regions apart: the size of the innovations, their lean and how they move together.
Columns Traits(const Columns& innovations, std::span<const size_t> rows) {
  const size_t size = innovations.count();
  Columns traits(size * (size + 3) / 2, innovations.rows());
  for (size_t axis = 0, pair = 2 * size; axis < size && !Interrupted(); ++axis) {
    double total = 0;
    for (const size_t row : rows) total += std::abs(innovations[axis][row]);
    const double typical = total / static_cast<double>(rows.size());
    for (const size_t row : rows) {
      const double length = std::abs(innovations[axis][row]);
      if (length < kLeastInnovation || typical < kLeastInnovation) continue;
      traits[axis][row] = length;
      traits[size + axis][row] = innovations[axis][row] / (length + typical);
    }
    for (size_t other = 0; other < axis; ++other, ++pair) {
      for (const size_t row : rows) {
        traits[pair][row] = traits[size + axis][row] * traits[size + other][row];
      }
    }
  }
  return traits;
}

struct Cluster {
  Cluster(const RecordedRows& recorded, const Columns& points, std::span<size_t> members)
      : rows(members) {
    for (const size_t row : rows) weight += recorded.weight(row);
    for (size_t axis = 0; axis < points.count(); ++axis) {
      double sum = 0;
      for (const size_t row : rows) sum += recorded.weight(row) * points[axis][row];
      mean.push_back(sum / weight);
      squares.push_back(0);
      for (const size_t row : rows) {
        squares[axis] += recorded.weight(row) * std::pow(points[axis][row] - mean[axis], 2);
      }
    }
  }
  double Squares() const { return std::reduce(squares.begin(), squares.end()); }

  std::span<size_t> rows;
  double weight = 0;
  std::vector<double> mean;
  std::vector<double> squares;
};

// Halves the widest cluster again and again, so that a rare jump gets a node of its own.
FittedSteps::Scatter Summarise(const RecordedRows& recorded, const Columns& innovations,
                               std::span<size_t> rows) {
  const size_t size = innovations.count();
  if (rows.empty()) return {Columns(size, 1), {1}, std::vector<double>(size)};
  const Cluster whole(recorded, innovations, rows);
  std::vector<Cluster> clusters = {whole};
  const double enough =
      kLostVariance * whole.Squares() + whole.weight * kLeastInnovation * kLeastInnovation;
  for (double lost = whole.Squares(); lost > enough && clusters.size() < kMostNodes;) {
    Cluster& widest = *std::ranges::max_element(clusters, {}, &Cluster::Squares);
    const size_t axis = std::ranges::max_element(widest.squares) - widest.squares.begin();
    const std::span<size_t> above = std::ranges::partition(
        widest.rows, [&](size_t row) { return innovations[axis][row] < widest.mean[axis]; });
    if (above.empty() || above.size() == widest.rows.size() || Interrupted()) break;
    lost -= widest.Squares();
    widest = Cluster(recorded, innovations, widest.rows.first(widest.rows.size() - above.size()));
    lost += widest.Squares();
    lost += clusters.emplace_back(recorded, innovations, above).Squares();
  }
  FittedSteps::Scatter scatter{Columns(size, clusters.size())};
  for (const Cluster& cluster : clusters) {
    for (size_t axis = 0; axis < size; ++axis) {
      scatter.nodes[axis][scatter.weights.size()] = cluster.mean[axis] - whole.mean[axis];
    }
    scatter.weights.push_back(cluster.weight / whole.weight);
  }
  for (const double squares : whole.squares) scatter.variances.push_back(squares / whole.weight);
  return scatter;
}

}  // namespace

MeanStep::MeanStep(const Record& record, const RecordedRows& rows) : record_(record) {
  const std::vector<size_t> going_on = ListRows(rows, /*going_on_only=*/true);
  for (size_t axis = 0; axis < rows.states.count(); ++axis) {
    changes_.push_back(FitCurves(rows, record.action_count, going_on,
                                 [&](size_t row) { return record.Change(rows, axis, row); }));
  }
}

Columns MeanStep::Innovations(const RecordedRows& rows) const {
  const std::vector<double>& units = record_.units;
  Columns innovations(units.size(), rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row % kRowsPerPoll == 0 && Interrupted()) break;
    const State state = RegressionTree::RowOf(rows.states, row);
    for (size_t axis = 0; axis < units.size() && !rows.terminal[row]; ++axis) {
      innovations[axis][row] =
          (record_.Change(rows, axis, row) - changes_[axis].Predict(rows.actions[row], state)) /
          units[axis];
    }
  }
  return innovations;
}

FittedSteps::FittedSteps(const Record& record, const RecordedRows& rows)
    : rewards_(FitCurves(rows, record.action_count, ListRows(rows, /*going_on_only=*/false),
                         [&](size_t row) { return rows.rewards[row]; })),
      endings_(
          FitCurves(rows, record.action_count,
                    record.ends ? ListRows(rows, /*going_on_only=*/false) : std::vector<size_t>(),
                    [&](size_t row) { return rows.terminal[row] ? 1.0 : 0.0; })),
      mean_(record, rows) {
  const Columns innovations = mean_.Innovations(rows);
  const std::vector<size_t> going_on = ListRows(rows, /*going_on_only=*/true);
  regions_.emplace(rows, record.action_count, Traits(innovations, going_on), going_on,
                   /*degree=*/0);
  std::vector<std::vector<size_t>> members(regions_->leaf_count());
  for (const size_t row : going_on) {
    if (row % kRowsPerPoll == 0 && Interrupted()) break;
    members[regions_->Leaf(rows.actions[row], RegressionTree::RowOf(rows.states, row))].push_back(
        row);
  }
  for (std::vector<size_t>& some : members) scatters_.push_back(Summarise(rows, innovations, some));
}

double FittedSteps::EndingChance(size_t action, const State& state) const {
  return std::clamp(endings_.Predict(action, state), 0.0, 1.0);
}

}  // namespace kerneltd
