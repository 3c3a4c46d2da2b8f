#include "core/solvers/accuracy/expected_backups.h"

#include <algorithm>

#include "core/mdp/lookahead.h"
#include "core/solvers/accuracy/evaluation_cost.h"
#include "core/solvers/accuracy/value_table.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Short enough to share out a small pass, and long enough to hide the cost of a task.
constexpr double kTaskNanoseconds = 5e5;

}  // namespace

std::vector<RowBlock> CutIntoTasks(const RowsByAction& rows, double row_nanoseconds) {
  const size_t size = static_cast<size_t>(kTaskNanoseconds / row_nanoseconds) + 1;
  std::vector<RowBlock> blocks;
  for (int action = 0; action < std::ssize(rows); ++action) {
    const std::span<const size_t> all = rows[action];
    for (size_t first = 0; first < all.size(); first += size) {
      blocks.push_back({action, first, all.subspan(first, std::min(size, all.size() - first))});
    }
  }
  return blocks;
}

double TransitionNanoseconds(const Process& process, const KernelExpansion* next) {
  const double kernels = next ? EvaluationNanoseconds(*next, process.shape().action_count) : 0;
  return process.StepNanoseconds() + kernels;
}

absl::Status ExpectBackups(const Process& process, int step, const Columns& states,
                           const RowsByAction& rows, const ExpansionEvaluator* next,
                           const NoiseQuadrature& quadrature, size_t first_rule,
                           ProgressMonitor& monitor, Columns& targets) {
  targets.Resize(rows.size(), states.rows());
  std::fill_n(targets.data(), rows.size() * states.rows(), 0.0);
  KTD_ASSIGN_OR_RETURN(const std::unique_ptr<ValueTable> table,
                       ValueTable::CreateIfWorthwhile(
                           process, step + 1, next, CountRows(rows) * quadrature.size(), monitor));
  const Process& valued = table ? *table : process;
  if (table) next = nullptr;
  const double transition = TransitionNanoseconds(valued, next ? &next->expansion() : nullptr);
  const std::vector<RowBlock> blocks = CutIntoTasks(rows, transition * quadrature.size());
  return monitor.ForEach(blocks.size(), [&](size_t task) {
    const RowBlock& block = blocks[task];
    Columns selected;
    SelectRows(states, block.rows, selected);
    std::vector<double> expectations(block.rows.size());
    KTD_RETURN_IF_ERROR(Lookahead(valued).Expect(step, selected, block.action, next, quadrature,
                                                 first_rule + block.first, expectations));
    for (size_t i = 0; i < block.rows.size(); ++i) {
      targets[block.action][block.rows[i]] = expectations[i];
    }
    return absl::OkStatus();
  });
}

}  // namespace kerneltd
