#include "core/markov/recorded/fitted_steps.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// In units. Smaller surprises are the fit's own errors more than the process's.
constexpr double kLeastSurprise = 1e-3;
// A quadrature grows until it leaves out this share of the variance, or has this many nodes.
constexpr double kLostVariance = 0.01;
constexpr size_t kMostNodes = 40;
// Above this, parabolas have too many terms to try at every cut.
constexpr size_t kMostBentDimensions = 3;

std::vector<size_t> GoingOn(const Record& record, std::span<const size_t> rows) {
  std::vector<size_t> going_on;
  std::ranges::copy_if(rows, std::back_inserter(going_on),
                       [&](size_t row) { return !record.rows.terminal[row]; });
  return going_on;
}

template <typename Target>
ActionTrees FitCurves(const Record& record, std::span<const size_t> rows, Target target) {
  Columns targets(1, record.rows.size());
  for (const size_t row : rows) targets[0][row] = target(row);
  return {record, targets, rows, record.dimensions() <= kMostBentDimensions ? 2 : 1};
}

// Tells regions apart by the size of the surprises, their lean and how they move together.
ActionTrees FindRegions(const Record& record, std::span<const size_t> rows,
                        const Columns& surprises) {
  const size_t size = surprises.count();
  Columns traits(size * (size + 3) / 2, surprises.rows());
  for (size_t axis = 0, pair = 2 * size; axis < size; ++axis) {
    double total = 0;
    for (const size_t row : rows) total += std::abs(surprises[axis][row]);
    const double typical = total / static_cast<double>(rows.size());
    for (const size_t row : rows) {
      const double length = std::abs(surprises[axis][row]);
      if (length < kLeastSurprise || typical < kLeastSurprise) continue;
      traits[axis][row] = length;
      traits[size + axis][row] = surprises[axis][row] / (length + typical);
    }
    for (size_t other = 0; other < axis; ++other, ++pair) {
      for (const size_t row : rows) {
        traits[pair][row] = traits[size + axis][row] * traits[size + other][row];
      }
    }
  }
  return {record, traits, rows, /*degree=*/0};
}

struct Cluster {
  Cluster(const Columns& points, std::span<size_t> members) : rows(members) {
    for (size_t axis = 0; axis < points.count(); ++axis) {
      double sum = 0;
      for (const size_t row : rows) sum += points[axis][row];
      mean.push_back(sum / static_cast<double>(rows.size()));
      squares.push_back(0);
      for (const size_t row : rows) squares[axis] += std::pow(points[axis][row] - mean[axis], 2);
    }
  }
  double Squares() const { return std::reduce(squares.begin(), squares.end()); }

  std::span<size_t> rows;
  std::vector<double> mean;
  std::vector<double> squares;
};

// Halves the widest cluster again and again, so that a rare jump gets a node of its own.
FittedSteps::Scatter Summarise(const Columns& surprises, std::span<size_t> rows) {
  const size_t size = surprises.count();
  if (rows.empty()) return {Columns(size, 1), {1}, std::vector<double>(size)};
  const auto count = static_cast<double>(rows.size());
  const Cluster whole(surprises, rows);
  std::vector<Cluster> clusters = {whole};
  const double enough = kLostVariance * whole.Squares() + count * kLeastSurprise * kLeastSurprise;
  for (double lost = whole.Squares(); lost > enough && clusters.size() < kMostNodes;) {
    Cluster& widest = *std::ranges::max_element(clusters, {}, &Cluster::Squares);
    const size_t axis = std::ranges::max_element(widest.squares) - widest.squares.begin();
    const std::span<size_t> above = std::ranges::partition(
        widest.rows, [&](size_t row) { return surprises[axis][row] < widest.mean[axis]; });
    if (above.empty() || above.size() == widest.rows.size() || Interrupted()) break;
    lost -= widest.Squares();
    widest = Cluster(surprises, widest.rows.first(widest.rows.size() - above.size()));
    lost += widest.Squares();
    lost += clusters.emplace_back(surprises, above).Squares();
  }
  FittedSteps::Scatter scatter{Columns(size, clusters.size())};
  for (const Cluster& cluster : clusters) {
    for (size_t axis = 0; axis < size; ++axis) {
      scatter.nodes[axis][scatter.weights.size()] = cluster.mean[axis] - whole.mean[axis];
    }
    scatter.weights.push_back(static_cast<double>(cluster.rows.size()) / count);
  }
  for (const double squares : whole.squares) scatter.variances.push_back(squares / count);
  return scatter;
}

}  // namespace

MeanStep::MeanStep(const Record& record, std::span<const size_t> rows)
    : surprises_(record.dimensions(), record.rows.size()) {
  const RecordedRows& recorded = record.rows;
  const std::vector<size_t> going_on = GoingOn(record, rows);
  for (size_t axis = 0; axis < record.dimensions(); ++axis) {
    const std::span<const double> next = recorded.next_states[axis];
    changes_.push_back(FitCurves(
        record, going_on, [&](size_t row) { return next[row] - recorded.states[axis][row]; }));
    for (const size_t row : going_on) {
      surprises_[axis][row] = (next[row] - Next(axis, recorded.actions[row],
                                                RegressionTree::RowOf(recorded.states, row))) /
                              record.units[axis];
    }
  }
}

FittedSteps::FittedSteps(const Record& record, std::span<const size_t> rows)
    : rewards_(FitCurves(record, rows, [&](size_t row) { return record.rows.rewards[row]; })),
      endings_(FitCurves(record, record.ends ? rows : rows.first(0),
                         [&](size_t row) { return record.rows.terminal[row] ? 1.0 : 0.0; })),
      mean_(record, rows),
      regions_(FindRegions(record, GoingOn(record, rows), mean_.surprises())) {
  std::vector<std::vector<size_t>> members(regions_.leaf_count());
  for (const size_t row : GoingOn(record, rows)) {
    members[regions_.Leaf(record.rows.actions[row], RegressionTree::RowOf(record.rows.states, row))]
        .push_back(row);
  }
  for (std::vector<size_t>& some : members) scatters_.push_back(Summarise(mean_.surprises(), some));
}

double FittedSteps::EndingChance(size_t action, const State& state) const {
  return std::clamp(endings_.Predict(action, state), 0.0, 1.0);
}

}  // namespace kerneltd
