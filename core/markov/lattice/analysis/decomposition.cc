#include "core/markov/lattice/analysis/decomposition.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/markov/lattice/analysis/feature_choice.h"

namespace kerneltd::lattice {
namespace {

// Passes the coefficient of a node on to its operands, if it is linear in those that read a draw.
bool PassDown(NodeId id, NodeId coefficient, ExpressionGraph& graph,
              absl::FunctionRef<void(NodeId operand, NodeId coefficient)> add) {
  const auto known = [&](NodeId operand) { return (graph[operand].tags & kNoiseTag) == 0; };
  const Operation operation = graph[id].operation;
  const auto [first, second, third] = graph[id].operands;
  if (operation == Operation::kAdd || operation == Operation::kSubtract) {
    add(first, coefficient);
    add(second,
        operation == Operation::kAdd ? coefficient : graph.Make(Operation::kNegate, coefficient));
  } else if (operation == Operation::kNegate) {
    add(first, graph.Make(operation, coefficient));
  } else if (operation == Operation::kMultiply && known(first)) {
    add(second, graph.Make(operation, coefficient, first));
  } else if ((operation == Operation::kMultiply || operation == Operation::kDivide) &&
             known(second)) {
    add(first, graph.Make(operation, coefficient, second));
  } else if (operation == Operation::kChoose && known(first)) {
    const NodeId zero = graph.Constant(0);
    add(second, graph.Make(operation, first, coefficient, zero));
    add(third, graph.Make(operation, first, zero, coefficient));
  } else {
    return false;
  }
  return true;
}

std::vector<RewardTerm> RewardTerms(Formulas& formulas) {
  ExpressionGraph& graph = formulas.graph();
  // The last node first, so that each has its whole coefficient before it passes it down.
  std::map<NodeId, NodeId, std::greater<>> pending;
  const auto add = [&](NodeId id, NodeId coefficient) {
    if (graph.IsConstant(id) && graph[id].number == 0) return;
    const auto [entry, added] = pending.try_emplace(id, coefficient);
    if (!added) entry->second = graph.Make(Operation::kAdd, entry->second, coefficient);
  };
  add(formulas.drawn_reward(), graph.Constant(1));
  std::vector<RewardTerm> terms;
  while (!pending.empty()) {
    const auto [id, coefficient] = *pending.begin();
    pending.erase(pending.begin());
    if (!PassDown(id, coefficient, graph, add)) terms.push_back({{coefficient}, id});
  }
  return terms;
}

void GiveFeatures(const std::vector<std::vector<NodeId>>& chosen, Decomposition& parts) {
  for (size_t index = 0; index < parts.blocks.size(); ++index) {
    Block& block = parts.blocks[index];
    for (NodeId feature : block.noisy ? chosen[index] : block.next) {
      const auto place =
          block.noisy ? std::ranges::find(parts.features, feature) : parts.features.end();
      block.features.push_back(place - parts.features.begin());
      if (place == parts.features.end()) parts.features.push_back(feature);
    }
    std::ranges::sort(block.features);
  }
}

}  // namespace

std::vector<Block> FindBlocks(const Formulas& formulas) {
  std::vector<Block> blocks;
  for (size_t variable = 0; variable < formulas.variable_count(); ++variable) {
    const uint64_t draws = formulas.ReadsOf(formulas.next()[variable]).draws;
    Block joined{.variables = {variable}, .noisy = draws != 0};
    std::erase_if(blocks, [&](const Block& block) {
      if ((formulas.ReadsOf(block.next).draws & draws) == 0) return false;
      joined.variables.insert(joined.variables.end(), block.variables.begin(),
                              block.variables.end());
      return true;
    });
    std::ranges::sort(joined.variables);
    for (size_t member : joined.variables) joined.next.push_back(formulas.next()[member]);
    blocks.push_back(std::move(joined));
  }
  std::ranges::stable_partition(blocks, &Block::noisy);
  return blocks;
}

Decomposition Decompose(Formulas& formulas) {
  Decomposition parts{.blocks = FindBlocks(formulas), .rewards = RewardTerms(formulas)};
  parts.axis_of_variable.resize(formulas.variable_count());
  std::vector<std::vector<NodeId>> groups;
  for (const Block& block : parts.blocks) {
    if (block.noisy) groups.push_back(block.next);
    for (size_t variable : block.variables) {
      parts.axis_of_variable[variable] = parts.variable_of_axis.size();
      parts.variable_of_axis.push_back(variable);
    }
  }
  FeatureChooser chooser(formulas);
  GiveFeatures(chooser.Choose(groups), parts);
  for (RewardTerm& term : parts.rewards) term.features = chooser.Choose({{term.drawn}}).front();
  return parts;
}

}  // namespace kerneltd::lattice
