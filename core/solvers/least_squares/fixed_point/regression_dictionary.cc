#include "core/solvers/least_squares/fixed_point/regression_dictionary.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {

RegressionDictionary::RegressionDictionary(Columns states, Columns features, KernelBasis basis,
                                           double ridge)
    : states_(std::move(states)),
      features_(std::move(features)),
      basis_(std::move(basis)),
      ridge_(ridge) {}

absl::Status RegressionDictionary::UseOnly(const std::vector<bool>& used,
                                           ProgressMonitor& monitor) {
  const size_t points = features_.rows();
  std::map<std::vector<bool>, std::vector<size_t>> outputs_by_points;
  for (size_t output = 0; output * points < used.size(); ++output) {
    const auto first = used.begin() + output * points;
    outputs_by_points[std::vector<bool>(first, first + points)].push_back(output);
  }
  groups_.clear();
  for (auto& [in_use, outputs] : outputs_by_points) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    Group& group = groups_.emplace_back(Group{std::move(outputs)});
    const size_t count = std::ranges::count(in_use, true);
    std::vector<double> weights;
    if (count < points) weights.assign(in_use.begin(), in_use.end());
    if (count > 0) group.regression.emplace(basis_, features_, ridge_, weights);
  }
  return absl::OkStatus();
}

void RegressionDictionary::Coefficients(const Columns& values, Columns& coefficients) const {
  coefficients = Columns(values.count(), basis_.size());
  Columns targets;
  Columns fitted;
  for (const auto& [outputs, regression] : groups_) {
    if (!regression) continue;
    targets.Resize(outputs.size(), values.rows());
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::ranges::copy(values[outputs[i]], targets[i].begin());
    }
    regression->Fit(targets, fitted);
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::ranges::copy(fitted[i], coefficients[outputs[i]].begin());
    }
  }
}

KernelExpansion RegressionDictionary::Fit(const Columns& values) const {
  Columns coefficients;
  Coefficients(values, coefficients);
  return basis_.Expansion(coefficients);
}

void RegressionDictionary::Linearise(const Successors& successors, RowBuilder& rows) const {
  const size_t nodes = successors.nodes;
  Columns design;
  basis_.Design(successors.features, design);
  std::vector<double> weights(nodes);
  for (size_t first = 0; first < successors.outputs.size(); first += nodes) {
    const std::span<const int> outputs = successors.outputs.subspan(first, nodes);
    for (auto node = outputs.begin(); node != outputs.end(); ++node) {
      // Each output is dealt with at the first node that has it.
      if (*node == kStop || std::find(outputs.begin(), node, *node) != node) continue;
      for (size_t k = 0; k < nodes; ++k) {
        weights[k] = outputs[k] == *node ? successors.weights[first + k] : 0;
      }
      for (size_t function = 0; function < design.count(); ++function) {
        *rows.Add(*node * design.count() + function) +=
            std::transform_reduce(weights.begin(), weights.end(), &design[function][first], 0.0);
      }
    }
    rows.EndRow();
  }
}

}  // namespace kerneltd
