#include "core/markov/rare_events.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "core/kernels/column_math.h"
#include "core/markov/markov_programs.h"
#include "core/sampling/random_stream.h"

namespace kerneltd {
namespace {

// Each tail is searched at chances that fall from a half by this ratio, to 3e-11.
constexpr double kRungRatio = 4;
constexpr int kRungs = 17;
// An event with a larger mean chance is met often enough for its error to be measured.
constexpr double kRareChance = 4e-3;
// The states are shared between this many pairs of an action and a step.
constexpr size_t kOccasions = 8;
// The operations allowed for searching one draw, which cannot be interrupted.
constexpr double kMaxSearchWork = 1 << 24;

// The comparisons in a step that read the noise.
std::vector<NodeId> NoisyComparisons(const MarkovPrograms& programs, size_t state_size) {
  const ExpressionGraph& graph = programs.graph;
  std::vector<NodeId> outputs = {programs.drawn_reward.node};
  for (const CompiledFormula& next : programs.next_state) outputs.push_back(next.node);
  const std::vector<bool> needed = graph.Needed(outputs);
  std::vector<bool> noisy(needed.size());
  std::vector<NodeId> comparisons;
  for (NodeId id = 0; id < std::ssize(needed); ++id) {
    const auto& [operation, operands, number, tags] = graph[id];
    noisy[id] = (operation == Operation::kColumn && number >= state_size) ||
                std::ranges::any_of(std::span(operands).first(OperandCount(operation)),
                                    [&](NodeId operand) -> bool { return noisy[operand]; });
    const bool compares = operation == Operation::kLess || operation == Operation::kLessOrEqual;
    if (needed[id] && noisy[id] && compares) comparisons.push_back(id);
  }
  return comparisons;
}

// Moves one draw at a time out into its tails, with the others at random, and sees where each
// comparison changes.
class TailSearch {
 public:
  TailSearch(const MarkovProblem& problem, const Columns& states,
             std::span<const NodeId> comparisons)
      : problem_(problem),
        states_(states),
        program_(problem.programs().graph, comparisons),
        comparison_count_(comparisons.size()),
        noise_(problem.programs().noise.size(), states.rows()) {
    Columns normals = noise_;
    RandomStream(0).Normals(0, normals);
    for (size_t i = 0; i < noise_.count(); ++i) {
      problem.programs().noise[i].FromNormals(normals[i], noise_[i]);
    }
  }

  // The cumulative probabilities that part the draw's rare events from the rest.
  std::set<double> Cuts(size_t draw) const {
    if (2.0 * kRungs * states_.rows() * program_.size() > kMaxSearchWork) return {};
    const std::vector<Changes> lower = SearchTail(draw, -1);
    const std::vector<Changes> upper = SearchTail(draw, 1);
    std::set<double> cuts;
    for (size_t i = 0; i < comparison_count_; ++i) {
      if (lower[i].mean_chance + upper[i].mean_chance > kRareChance) continue;
      if (lower[i].largest_chance > 0) cuts.insert(lower[i].largest_chance);
      if (upper[i].largest_chance > 0) cuts.insert(1 - upper[i].largest_chance);
    }
    cuts.erase(0.5);
    return cuts;
  }

 private:
  // Over the states: the chance of the tail in which a comparison changes.
  struct Changes {
    double mean_chance = 0;
    double largest_chance = 0;
  };

  std::vector<Changes> SearchTail(size_t draw, double sign) const {
    std::vector<Changes> changes(comparison_count_);
    Columns inner = Compare(draw, 0);
    for (int rung = 0; rung < kRungs; ++rung) {
      const double chance = 0.5 / std::pow(kRungRatio, rung);
      std::array edge = {chance / kRungRatio};
      NormalQuantileEach(edge, edge);
      Columns outer = Compare(draw, -sign * edge[0]);
      for (size_t i = 0; i < changes.size(); ++i) {
        for (size_t row = 0; row < states_.rows(); ++row) {
          // A NaN is no change.
          if (std::abs(outer[i][row] - inner[i][row]) != 1) continue;
          changes[i].mean_chance += chance / states_.rows();
          changes[i].largest_chance = std::max(changes[i].largest_chance, chance);
        }
      }
      inner = std::move(outer);
    }
    return changes;
  }

  // A column per comparison and a row per state.
  Columns Compare(size_t draw, double normal) const {
    const MarkovPrograms& programs = problem_.programs();
    const size_t rows = states_.rows();
    Columns noise = noise_;
    programs.noise[draw].FromNormals(std::vector(rows, normal), noise[draw]);
    Columns results(comparison_count_, rows);
    for (size_t occasion = 0; occasion < kOccasions; ++occasion) {
      const size_t first = occasion * rows / kOccasions;
      std::vector<const double*> inputs;
      for (size_t i = 0; i < states_.count(); ++i) inputs.push_back(&states_[i][first]);
      for (size_t i = 0; i < noise.count(); ++i) inputs.push_back(&noise[i][first]);
      std::vector<double*> outputs;
      for (size_t i = 0; i < results.count(); ++i) outputs.push_back(&results[i][first]);
      std::array<double, 2> scalars = {};
      scalars[kActionScalar] =
          programs.actions[occasion * programs.actions.size() / kOccasions].value;
      scalars[kStepScalar] = std::floor(1.0 * occasion * problem_.spec().horizon / kOccasions);
      program_.Run(inputs, scalars, (occasion + 1) * rows / kOccasions - first, outputs);
    }
    return results;
  }

  const MarkovProblem& problem_;
  const Columns& states_;
  Program program_;
  size_t comparison_count_;
  Columns noise_;
};

DiscreteNoise CellLaw(std::span<const Box> cells) {
  DiscreteNoise law;
  for (const Box& cell : cells) {
    law.values.push_back(static_cast<double>(law.values.size()));
    double& probability = law.probabilities.emplace_back(1);
    for (Interval side : cell) probability *= side.width();
  }
  return law;
}

}  // namespace

std::optional<RareEvents> RareEvents::Find(const MarkovProblem& problem, const Columns& states,
                                           std::span<const std::vector<double>> outcomes) {
  const size_t draw_count = problem.programs().noise.size();
  // The rule for a single draw reaches far enough.
  if (draw_count < 2) return std::nullopt;
  const std::vector<NodeId> comparisons = NoisyComparisons(problem.programs(), states.count());
  if (comparisons.empty()) return std::nullopt;
  const TailSearch search(problem, states, comparisons);

  // Each draw cuts up only the cell in which the earlier ones are usual, so that cells stay few.
  std::vector<size_t> draws;
  std::vector<Box> cells;
  Box usual;
  for (size_t draw = 0; draw < draw_count; ++draw) {
    if (!outcomes.empty() && !outcomes[draw].empty()) continue;
    std::set<double> cuts = search.Cuts(draw);
    if (cuts.empty()) continue;
    draws.push_back(draw);
    for (Box& cell : cells) cell.push_back({0, 1});
    cuts.insert(1);
    Box cell = usual;
    cell.push_back({0, 0});
    for (double cut : cuts) {
      cell.back() = {cell.back().high, cut};
      (cell.back().Contains(0.5) ? usual : cells.emplace_back()) = cell;
    }
  }
  if (draws.empty()) return std::nullopt;
  cells.push_back(usual);
  return RareEvents(std::move(draws), std::move(cells));
}

RareEvents::RareEvents(std::vector<size_t> draws, std::vector<Box> cells)
    : draws_(std::move(draws)), cells_(std::move(cells)), cell_law_(CellLaw(cells_)) {}

Columns RareEvents::OwnNormals(const Columns& normals) const {
  Columns own(normals.count() - 1, normals.rows());
  for (size_t i = 0; i < own.count(); ++i) std::ranges::copy(normals[i + 1], own[i].begin());
  std::vector<double> picks(normals.rows());
  cell_law_.FromNormals(normals[0], picks);
  for (size_t i = 0; i < draws_.size(); ++i) {
    const std::span<double> column = own[draws_[i]];
    NormalCdfEach(normals[draws_[i] + 1], column);
    for (size_t row = 0; row < column.size(); ++row) {
      const Interval side = cells_[static_cast<size_t>(picks[row])][i];
      column[row] = std::clamp(side.low + column[row] * side.width(), 0x1p-1000, 1 - 0x1p-53);
    }
    NormalQuantileEach(column, column);
  }
  return own;
}

}  // namespace kerneltd
