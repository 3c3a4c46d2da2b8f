#include "core/solvers/least_squares/fixed_point/collocation.h"

#include <algorithm>
#include <optional>

#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/status_macros.h"

namespace kerneltd {

Collocation::Collocation(const Process& process, int step, const Dictionary& dictionary,
                         ProgressMonitor& monitor)
    : process_(process),
      step_(step),
      dictionary_(dictionary),
      monitor_(monitor),
      points_(dictionary.states().rows()),
      action_count_(process.shape().action_count),
      states_(AtEveryLevel(process, dictionary.states())) {}

absl::StatusOr<Collocation> Collocation::Create(const Process& process, int step,
                                                Dictionary& dictionary, ProgressMonitor& monitor) {
  Collocation collocation(process, step, dictionary, monitor);
  KTD_RETURN_IF_ERROR(process.Observe(step, collocation.states_, collocation.observation_));
  collocation.allowed_ = AllowedRows(collocation.observation_);
  std::vector<bool> used(collocation.states_.rows() * collocation.action_count_);
  for (size_t action = 0; action < collocation.action_count_; ++action) {
    for (size_t row : collocation.allowed_[action]) used[collocation.Place(action, row)] = true;
  }
  KTD_RETURN_IF_ERROR(dictionary.UseOnly(used, monitor));
  return collocation;
}

Columns Collocation::Zeros() const { return {process_.shape().output_count(), points_}; }

Columns Collocation::WhereAllowed(const Columns& values, double elsewhere) const {
  Columns masked = Zeros();
  std::ranges::fill(masked.all(), elsewhere);
  for (size_t action = 0; action < action_count_; ++action) {
    for (size_t row : allowed_[action]) {
      masked.data()[Place(action, row)] = values.data()[Place(action, row)];
    }
  }
  return masked;
}

Columns Collocation::ValuesOf(const KernelExpansion* expansion) const {
  if (expansion == nullptr) return Zeros();
  Columns everywhere;
  ExpansionEvaluator(*expansion).Evaluate(dictionary_.features(), everywhere);
  return WhereAllowed(everywhere, 0);
}

absl::StatusOr<Columns> Collocation::Targets(const KernelExpansion* next,
                                             const NoiseQuadrature& quadrature) const {
  std::optional<ExpansionEvaluator> evaluator;
  if (next != nullptr) evaluator.emplace(*next);
  Columns by_action;
  KTD_RETURN_IF_ERROR(ExpectBackups(process_, step_, states_, allowed_,
                                    evaluator ? &*evaluator : nullptr, quadrature, step_, monitor_,
                                    by_action));
  Columns targets = Zeros();
  for (size_t action = 0; action < action_count_; ++action) {
    for (size_t row = 0; row < states_.rows(); row += points_) {
      std::copy_n(&by_action[action][row], points_, targets.data() + Place(action, row));
    }
  }
  return targets;
}

std::vector<int> Collocation::Choices(const Columns& values) const {
  Columns by_action(action_count_, states_.rows());
  for (size_t action = 0; action < action_count_; ++action) {
    for (size_t row = 0; row < states_.rows(); row += points_) {
      std::copy_n(values.data() + Place(action, row), points_, &by_action[action][row]);
    }
  }
  std::vector<double> best(states_.rows());
  std::vector<int> choices(states_.rows());
  Backup(observation_, by_action, best, choices);
  return choices;
}

absl::Status Collocation::Differentiate(const RowBlock& block, const ExpansionEvaluator& next,
                                        const ValueTable* table, const NoiseQuadrature& quadrature,
                                        DerivativeBlock& derivative) const {
  // Enough next states at a time to spread the cost of each call, and few enough to stay in cache.
  constexpr size_t kBatchStates = 256;
  const size_t nodes = quadrature.size();
  const size_t batch_rows = kBatchStates / nodes + 1;
  Lookahead lookahead(process_);
  Columns selected;
  Branches branches;
  auto& [transition, weights] = branches;
  GreedyValues greedy;
  RowBuilder builder(derivative.rows);
  for (size_t first = 0; first < block.rows.size(); first += batch_rows) {
    const auto rows = block.rows.subspan(first, std::min(batch_rows, block.rows.size() - first));
    for (size_t row : rows) {
      derivative.places.push_back(static_cast<uint32_t>(Place(block.action, row)));
    }
    SelectRows(states_, rows, selected);
    KTD_RETURN_IF_ERROR(
        lookahead.Branch(step_, selected, block.action, quadrature, block.first + first, branches));
    KTD_RETURN_IF_ERROR(
        table ? table->EvaluateGreedily(transition.next_states, greedy)
              : lookahead.EvaluateGreedily(step_ + 1, transition.next_states, &next, greedy));
    std::vector<int>& outputs = greedy.choices;
    const double discount = process_.Discount(step_);
    for (size_t i = 0; i < outputs.size(); ++i) {
      weights[i] *= discount;
      if (outputs[i] != kStop) outputs[i] += greedy.observation.levels[i] * action_count_;
    }
    dictionary_.Linearise({nodes, greedy.observation.features, outputs, weights}, builder);
  }
  derivative.rows.columns.shrink_to_fit();
  derivative.rows.layers[0].shrink_to_fit();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DerivativeBlock>> Collocation::Derivative(
    const KernelExpansion& next, const NoiseQuadrature& quadrature) const {
  const ExpansionEvaluator evaluator(next);
  KTD_ASSIGN_OR_RETURN(
      const std::unique_ptr<ValueTable> table,
      ValueTable::CreateIfWorthwhile(process_, step_ + 1, &evaluator,
                                     CountRows(allowed_) * quadrature.size(), monitor_));
  const double transition =
      table ? table->StepNanoseconds() : TransitionNanoseconds(process_, &next);
  const std::vector<RowBlock> blocks = CutIntoTasks(allowed_, transition * quadrature.size());
  std::vector<DerivativeBlock> derivative(blocks.size());
  KTD_RETURN_IF_ERROR(monitor_.ForEach(blocks.size(), [&](size_t task) {
    return Differentiate(blocks[task], evaluator, table.get(), quadrature, derivative[task]);
  }));
  return derivative;
}

}  // namespace kerneltd
