#include "core/markov/recorded/record_learner.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/expansion_evaluator.h"

namespace kerneltd {

std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states) {
  Columns outputs;
  ExpansionEvaluator(expansion).Evaluate(states, outputs);
  std::vector<double> values(states.rows(), -kInfinity);
  for (size_t action = 0; action < outputs.count(); ++action) {
    std::ranges::transform(values, outputs[action], values.begin(), std::ranges::max);
  }
  return values;
}

double Distance(std::span<const double> first, std::span<const double> second) {
  double sum = 0;
  for (size_t i = 0; i < first.size(); ++i) sum += std::pow(first[i] - second[i], 2);
  return std::sqrt(sum / static_cast<double>(first.size()));
}

double ChangeFrom(const RecordFit* coarser, const RecordFit& fit) {
  return Distance(fit.probe_values, coarser != nullptr
                                        ? coarser->probe_values
                                        : std::vector<double>(fit.probe_values.size()));
}

}  // namespace kerneltd
