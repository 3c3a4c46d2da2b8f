#include "core/markov/noise_outcomes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "core/markov/markov_programs.h"
#include "core/markov/state_layout.h"

namespace kerneltd {
namespace {

// With more, sampling does as well.
constexpr size_t kMaxThresholds = 255;
// Thresholds this close in probability differ by rounding.
constexpr double kSameProbability = 1e-12;
// The operations allowed for listing one draw's thresholds, which cannot be interrupted.
constexpr double kMaxListingWork = 1 << 24;

// What the draw in `column` is compared with. Absent if a step uses it in any other way.
std::optional<std::vector<NodeId>> FindThresholds(const MarkovPrograms& programs, size_t column) {
  const ExpressionGraph& graph = programs.graph;
  const auto is_draw = [&](NodeId id) {
    return graph[id].operation == Operation::kColumn && graph[id].number == column;
  };
  std::vector<NodeId> outputs = {programs.drawn_reward.node};
  for (const CompiledFormula& next : programs.next_state) outputs.push_back(next.node);
  if (std::ranges::any_of(outputs, is_draw)) return std::nullopt;
  const std::vector<bool> needed = graph.Needed(outputs);
  std::vector<NodeId> thresholds;
  for (NodeId id = 0; id < std::ssize(needed); ++id) {
    const auto& [operation, operands, number, tags] = graph[id];
    const auto used = std::span(operands).first(OperandCount(operation));
    if (!needed[id] || std::ranges::none_of(used, is_draw)) continue;
    if (operation != Operation::kLess && operation != Operation::kLessOrEqual) return std::nullopt;
    thresholds.push_back(operands[is_draw(operands[0]) ? 1 : 0]);
  }
  return thresholds;
}

// Whether `nodes` read nothing but the action and the levelled variables.
bool TakeFewValues(const ExpressionGraph& graph, std::span<const NodeId> nodes,
                   std::span<const StateAxis> axes) {
  const std::vector<bool> needed = graph.Needed(nodes);
  for (NodeId id = 0; id < std::ssize(needed); ++id) {
    const Operation operation = graph[id].operation;
    if (!needed[id] || (operation != Operation::kColumn && operation != Operation::kScalar))
      continue;
    const auto index = static_cast<size_t>(graph[id].number);
    if (operation == Operation::kScalar ? index != kActionScalar
                                        : index >= axes.size() || !axes[index].levelled) {
      return false;
    }
  }
  return true;
}

// The values of `nodes` over every level and action. Absent if there are too many.
std::optional<std::set<double>> ListValues(const MarkovPrograms& programs,
                                           std::span<const NodeId> nodes,
                                           std::span<const StateAxis> axes) {
  const Program program(programs.graph, nodes);
  const auto levels = static_cast<size_t>(LevelCount(axes));
  if (1.0 * levels * programs.actions.size() * program.size() > kMaxListingWork)
    return std::nullopt;
  Columns states(axes.size(), levels);
  ListLevels(axes, states);
  Columns results(nodes.size(), levels);
  std::vector<const double*> inputs;
  for (size_t i = 0; i < states.count(); ++i) inputs.push_back(states[i].data());
  std::vector<double*> outputs;
  for (size_t i = 0; i < results.count(); ++i) outputs.push_back(results[i].data());
  std::set<double> values;
  for (const MarkovPrograms::Action& action : programs.actions) {
    program.Run(inputs, {&action.value, 1}, levels, outputs);
    for (double value : std::span(results.data(), nodes.size() * levels)) {
      if (!std::isnan(value)) values.insert(value);
      if (values.size() > kMaxThresholds) return std::nullopt;
    }
  }
  return values;
}

std::vector<double> ProbabilitiesOf(const MarkovPrograms& programs, size_t draw,
                                    std::span<const StateAxis> axes) {
  const NoiseLaw& law = programs.noise[draw];
  if (!law.probabilities().empty()) return law.probabilities();
  const std::optional<std::vector<NodeId>> nodes = FindThresholds(programs, axes.size() + draw);
  if (!nodes || !TakeFewValues(programs.graph, *nodes, axes)) return {};
  const std::optional<std::set<double>> thresholds = ListValues(programs, *nodes, axes);
  if (!thresholds) return {};
  std::vector<double> probabilities;
  double below = 0;
  for (double threshold : *thresholds) {
    const double cumulative = law.ContinuousCdf(threshold);
    if (!(cumulative > below + kSameProbability && cumulative < 1 - kSameProbability)) continue;
    probabilities.push_back(cumulative - below);
    below = cumulative;
  }
  probabilities.push_back(1 - below);
  return probabilities;
}

}  // namespace

std::vector<std::vector<double>> OutcomeProbabilities(const MarkovProblem& problem,
                                                      std::span<const StateAxis> axes) {
  std::vector<std::vector<double>> outcomes;
  for (size_t draw = 0; draw < problem.programs().noise.size(); ++draw) {
    outcomes.push_back(ProbabilitiesOf(problem.programs(), draw, axes));
  }
  if (std::ranges::all_of(outcomes, &std::vector<double>::empty)) outcomes.clear();
  return outcomes;
}

}  // namespace kerneltd
