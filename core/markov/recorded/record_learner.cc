#include "core/markov/recorded/record_learner.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/expansion_evaluator.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/lookahead.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

constexpr size_t kProbes = 2048;
constexpr size_t kRowsPerPoll = 1 << 14;
constexpr size_t kLargestTable = 1 << 16;

Box RangeOfStates(const RecordedRows& rows) {
  Box box(rows.states.count(), {kInfinity, -kInfinity});
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t axis = 0; axis < box.size(); ++axis) {
      const double state = rows.states[axis][row];
      const double next = rows.terminal[row] ? state : rows.next_states[axis][row];
      box[axis] = Hull(box[axis], {std::min(state, next), std::max(state, next)});
    }
    if (row % kRowsPerPoll == 0 && Interrupted()) break;
  }
  return box;
}

std::optional<size_t> TableSize(const RecordedRows& rows, const Columns& probes) {
  // A sample without repeats spares sorting the whole
  if (DistinctRows(probes).size() == probes.rows()) return std::nullopt;
  const size_t distinct = DistinctRows(rows.states).size();
  if (distinct > std::min(rows.size() / 2, kLargestTable)) return std::nullopt;
  return distinct;
}

}  // namespace

Record::Record(const RecordedProblem& problem, uint64_t seed)
    : rows(*problem.rows),
      discount(problem.discount),
      action_count(std::max(static_cast<int>(problem.action_names.size()), 1)),
      random(seed),
      box(RangeOfStates(rows)),
      probes(SampleStates(rows, kProbes, random)),
      table_size(TableSize(rows, probes)) {}

Columns SampleStates(const RecordedRows& rows, size_t count, const RandomStream& random) {
  std::vector<size_t> sample;
  count = std::min(count, rows.size());
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * rows.size() / count;
    sample.push_back(first + random.Bits(i) % ((i + 1) * rows.size() / count - first));
  }
  Columns states;
  SelectRows(rows.states, sample, states);
  return states;
}

std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states) {
  Columns outputs;
  ExpansionEvaluator(expansion).Evaluate(states, outputs);
  std::vector<double> values(states.rows(), -kInfinity);
  for (size_t action = 0; action < outputs.count(); ++action) {
    std::ranges::transform(values, outputs[action], values.begin(), std::ranges::max);
  }
  return values;
}

double ChangeFrom(const RecordFit* coarser, const RecordFit& fit) {
  double sum = 0;
  for (size_t i = 0; i < fit.probe_values.size(); ++i) {
    sum += std::pow(fit.probe_values[i] - (coarser == nullptr ? 0 : coarser->probe_values[i]), 2);
  }
  return std::sqrt(sum / static_cast<double>(fit.probe_values.size()));
}

}  // namespace kerneltd
