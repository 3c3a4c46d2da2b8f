#include "core/markov/lattice/analysis/feature_choice.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "core/markov/lattice/analysis/input_sample.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kSampleSize = 256;
// What a continuous axis counts as.
constexpr double kContinuousNodes = 64;
// A feature that mixes a continuous variable with anything else is interpolated once more.
constexpr double kMixingCost = 1.5;
// Choices with more features than the inputs and this many are never the cheapest in practice.
constexpr size_t kSpareFeatures = 2;
// Later ones differ little from the inputs, which are always tried.
constexpr int kMostChoices = 64;

}  // namespace

FeatureChooser::FeatureChooser(const Formulas& formulas)
    : formulas_(formulas),
      sample_(
          SampleInputs(formulas, formulas.spec().box(),
                       {.count = std::max(kSampleSize, 2 * formulas.programs().actions.size())})),
      extremes_(SampleInputs(formulas, formulas.spec().box(), {sample_.rows(), 0.5})) {}

std::vector<std::vector<NodeId>> FeatureChooser::Choose(
    const std::vector<std::vector<NodeId>>& groups) {
  std::vector<std::vector<NodeId>> cheapest;
  std::vector<std::vector<NodeId>> inputs;
  std::vector<NodeId> all_cheapest;
  std::vector<NodeId> all_inputs;
  for (const std::vector<NodeId>& group : groups) {
    cheapest.push_back(Cheapest(group, all_cheapest));
    inputs.push_back(Inputs(group));
    all_cheapest.insert(all_cheapest.end(), cheapest.back().begin(), cheapest.back().end());
    all_inputs.insert(all_inputs.end(), inputs.back().begin(), inputs.back().end());
  }
  // Groups that read the same inputs share them, which no group sees by itself.
  return Cost(all_inputs, {}) < Cost(all_cheapest, {}) ? inputs : cheapest;
}

std::vector<NodeId> FeatureChooser::Outermost(std::span<const NodeId> outputs) const {
  return formulas_.graph().Frontier(outputs, [&](NodeId id) {
    const Reads reads = formulas_.ReadsOf(id);
    return reads.draws != 0 || reads.step;
  });
}

std::vector<NodeId> FeatureChooser::Inputs(std::span<const NodeId> outputs) const {
  const Reads reads = formulas_.ReadsOf(outputs);
  std::vector<NodeId> inputs;
  for (size_t variable = 0; variable < formulas_.variable_count(); ++variable) {
    if (Has(reads.variables, variable)) inputs.push_back(formulas_.inputs()[variable]);
  }
  for (size_t control = 0; control < formulas_.control_count(); ++control) {
    if (Has(reads.controls, control))
      inputs.push_back(formulas_.inputs()[formulas_.control_input(control)]);
  }
  if (reads.action) inputs.push_back(formulas_.inputs()[formulas_.action_input()]);
  return inputs;
}

std::vector<NodeId> FeatureChooser::Cheapest(std::span<const NodeId> outputs,
                                             std::span<const NodeId> shared) {
  const ExpressionGraph& graph = formulas_.graph();
  const std::vector<NodeId> inputs = Inputs(outputs);
  std::vector<NodeId> best = inputs;
  // On a tie the outer features win, since more is then exact.
  double least = Cost(inputs, shared) + 1e-9;
  const std::vector<NodeId> outermost = Outermost(outputs);
  std::set<NodeId> features(outermost.begin(), outermost.end());
  for (int choices = 0; choices < kMostChoices;) {
    if (features.size() <= inputs.size() + kSpareFeatures) {
      ++choices;
      const std::vector<NodeId> choice(features.begin(), features.end());
      if (const double cost = Cost(choice, shared); cost < least) {
        best = choice;
        least = cost - 1e-9;
      }
    }
    // Replacing the last node by its operands meets every node that all the rest pass through.
    const auto last = std::find_if(features.rbegin(), features.rend(),
                                   [&](NodeId id) { return !graph.Operands(id).empty(); });
    if (last == features.rend()) break;
    const NodeId replaced = *last;
    features.erase(replaced);
    for (NodeId operand : graph.Operands(replaced)) {
      if (!graph.IsConstant(operand)) features.insert(operand);
    }
  }
  return best;
}

double FeatureChooser::Cost(std::vector<NodeId> features, std::span<const NodeId> shared) {
  features.insert(features.end(), shared.begin(), shared.end());
  SortUnique(features);
  double cost = 0;
  for (NodeId feature : features) {
    const auto [entry, added] = node_counts_.try_emplace(feature);
    if (added) entry->second = std::max(NodeCount(feature), 2.0);
    cost += std::log(entry->second);
  }
  return cost;
}

double FeatureChooser::NodeCount(NodeId feature) const {
  const Reads reads = formulas_.ReadsOf(feature);
  double combinations = reads.action ? formulas_.programs().actions.size() : 1;
  bool continuous = false;
  for (size_t index = 0; index < formulas_.variable_count(); ++index) {
    if (!Has(reads.variables, index)) continue;
    const StateVariable& variable = formulas_.spec().state[index];
    continuous |= !variable.integer;
    combinations *= variable.integer ? variable.box.width() + 1 : kContinuousNodes;
  }
  for (size_t index = 0; index < formulas_.control_count(); ++index) {
    if (!Has(reads.controls, index)) continue;
    const bool integer = formulas_.spec().controls[index].integer;
    const auto [low, high] = std::ranges::minmax(sample_[formulas_.control_input(index)]);
    continuous |= !integer;
    combinations *= integer && high >= low ? high - low + 1 : kContinuousNodes;
  }
  if (formulas_.graph().Operands(feature).empty()) return combinations;

  // A lattice has no place for a NaN, and cannot tell whether a branch ever reads it.
  const Columns ends = formulas_.Evaluate(std::array{feature, formulas_.goes_on()}, extremes_);
  for (size_t row = 0; row < ends.rows(); ++row) {
    if (!std::isfinite(ends[0][row]) && std::abs(ends[1][row]) > 0) return kInfinity;
  }
  const Columns values = formulas_.Evaluate({&feature, 1}, sample_);
  std::vector<double> distinct(values[0].begin(), values[0].end());
  std::erase_if(distinct, [](double value) { return std::isnan(value); });
  SortUnique(distinct);
  const double seen = static_cast<double>(distinct.size()) / sample_.rows();
  if (continuous) {
    // The box may be a point, and show none of what the feature takes elsewhere.
    const bool stepped = distinct.size() > 1 && distinct.size() < kContinuousNodes / 2;
    if (stepped) return distinct.size();
    return kContinuousNodes * (combinations > kContinuousNodes ? kMixingCost : 1);
  }
  // The fewer repeats the sample has, the more values it has missed.
  return std::min(combinations, distinct.size() / (1 - seen * seen));
}

}  // namespace kerneltd::lattice
