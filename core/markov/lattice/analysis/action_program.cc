#include "core/markov/lattice/analysis/action_program.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/container/inlined_vector.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

constexpr double kOperationWork = 0.5;

}  // namespace

ActionProgram::ActionProgram(const ExpressionGraph& graph,
                             std::span<const MarkovPrograms::Action> actions,
                             const std::vector<std::vector<NodeId>>& outputs)
    : action_values_(1, actions.size()) {
  std::ranges::transform(actions, action_values_.data(), &MarkovPrograms::Action::value);
  std::vector<NodeId> all;
  for (const std::vector<NodeId>& own : outputs) all.insert(all.end(), own.begin(), own.end());
  SortUnique(all);
  const auto reads_state = [&](NodeId id) { return (graph[id].tags & kStateTag) != 0; };
  const std::vector<NodeId> stateless = graph.Frontier(all, reads_state);
  std::vector<NodeId> actionless =
      graph.Frontier(all, [&](NodeId id) { return (graph[id].tags & kActionTag) != 0; });
  std::erase_if(actionless, [&](NodeId id) { return !reads_state(id); });
  std::vector<NodeId> action = graph.Below(stateless);
  std::erase_if(action, [&](NodeId id) {
    return graph[id].operation != Operation::kScalar || graph[id].number != kActionScalar;
  });

  by_action_ = Program(graph, stateless, action);
  by_state_ = Program(graph, actionless, {}, stateless);
  work_ = kOperationWork * by_state_.size();
  std::map<std::vector<NodeId>, size_t> known = {{{}, kPassedOver}};
  for (const std::vector<NodeId>& own : outputs) {
    const auto [entry, added] = known.try_emplace(own, by_pair_.size());
    if (added) by_pair_.emplace_back(graph, own, actionless, stateless);
    program_of_action_.push_back(entry->second);
    if (!own.empty()) work_ += kOperationWork * by_pair_[entry->second].size();
  }
}

void ActionProgram::Run(int step, const Columns& states,
                        absl::FunctionRef<void(size_t, const Columns&)> visit) const {
  std::array<double, 2> inputs = {};
  inputs[kStepScalar] = step;
  const Columns stateless = by_action_.Run(action_values_, inputs);
  absl::InlinedVector<double, 16> scalars(stateless.count());
  const auto choose = [&](size_t action) {
    for (size_t i = 0; i < scalars.size(); ++i) scalars[i] = stateless[i][action];
  };
  choose(0);
  const Columns actionless = by_state_.Run(states, scalars);
  Columns outputs;
  for (size_t action = 0; action < program_of_action_.size(); ++action) {
    if (program_of_action_[action] == kPassedOver) continue;
    choose(action);
    by_pair_[program_of_action_[action]].Run(actionless, scalars, outputs);
    visit(action, outputs);
  }
}

}  // namespace kerneltd::lattice
