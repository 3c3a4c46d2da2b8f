#ifndef CORE_RECORDED_RECORDED_CELLS_H_
#define CORE_RECORDED_RECORDED_CELLS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/recorded/record.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// Aggregates recorded rows into cells, one for each centre and action, so that the finite problem
// grows with the centres and not with the rows.
//
// A row from x to y stands for one from its cell's centre c to y + B (c - x), where B is the slope
// of the next state on the state over all the action's rows. Without that, where in the cell the
// rows happen to lie would outweigh the difference between two actions.
class RecordedCells {
 public:
  // `rows` are the record's or a resampling of them, and both must outlive this. `units` gives the
  // length of 1 in each state variable.
  RecordedCells(const Record& record, const RecordedRows& rows, const std::vector<double>& units);

  // Each row's nearest centre.
  absl::StatusOr<std::vector<uint32_t>> Assign(const Averager& averager,
                                               ProgressMonitor& monitor) const;

  // A cell with fewer than `fewest_rows` of its own takes nearby rows of the action instead.
  absl::StatusOr<FiniteProblem> Aggregate(const Averager& averager,
                                          const std::vector<uint32_t>& nearest, size_t fewest_rows,
                                          ProgressMonitor& monitor) const;

 private:
  struct Action {
    std::vector<uint32_t> rows;
    // B, with no offset.
    Metric slope;
  };

  // Rows, and the centre that each is aggregated at, in ascending order of centres.
  struct Members {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> centres;
  };

  absl::StatusOr<Members> Gather(const Action& action, const Columns& centres,
                                 const std::vector<uint32_t>& nearest, size_t fewest_rows,
                                 ProgressMonitor& monitor) const;
  absl::Status AggregateAction(int action, const Members& members, const Averager& averager,
                               ProgressMonitor& monitor, FiniteProblem& aggregated) const;
  // For each of the `sparse` centres in turn, the nearest `count` of `candidates`, or all of them.
  std::vector<size_t> NearestRows(const std::vector<size_t>& candidates, const Columns& centres,
                                  const std::vector<size_t>& sparse, size_t count) const;
  // Some members' next states, each moved as its state is to its centre.
  Columns MovedNextStates(const Action& action, const Members& members, size_t first, size_t count,
                          const Columns& centres) const;

  const Record& record_;
  const RecordedRows& rows_;
  std::vector<double> units_;
  Metric metric_;
  std::vector<Action> actions_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORDED_CELLS_H_
