#include "core/recorded/learners/record_learner.h"

#include <algorithm>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/support/distance.h"

namespace kerneltd {
namespace {

// An evaluator refers to its expansion, and a fit may be moved, so the function owns a copy.
auto ValuesOf(const KernelExpansion& expansion) {
  auto owned = std::make_shared<const KernelExpansion>(expansion);
  auto evaluator = std::make_shared<const ExpansionEvaluator>(*owned);
  return [owned, evaluator](const Columns& states, Columns& values) {
    evaluator->Evaluate(states, values);
  };
}

}  // namespace

RecordFit FitOf(const Record& record, KernelExpansion expansion) {
  RecordFit fit{std::move(expansion)};
  fit.action_values = ValuesOf(fit.expansion);
  fit.probe_values = BestValues(fit, record.probes);
  return fit;
}

std::vector<double> BestValues(const RecordFit& fit, const Columns& states) {
  Columns outputs;
  fit.action_values(states, outputs);
  std::vector<double> values(states.rows(), -kInfinity);
  for (size_t action = 0; action < outputs.count(); ++action) {
    std::ranges::transform(values, outputs[action], values.begin(), std::ranges::max);
  }
  return values;
}

double ChangeFrom(const RecordFit* coarser, const RecordFit& fit) {
  return Distance(fit.probe_values, coarser != nullptr
                                        ? coarser->probe_values
                                        : std::vector<double>(fit.probe_values.size()));
}

}  // namespace kerneltd
