#ifndef CORE_RECORDED_ACCURACY_REPLAY_H_
#define CORE_RECORDED_ACCURACY_REPLAY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/kernels/scattered/neighbour_search.h"
#include "core/recorded/record.h"
#include "core/support/columns.h"

namespace kerneltd {

// Simulates a recorded process with no model of it: a state moves as one of the nearest rows of its
// action did. It keeps buffers, so each thread needs its own.
class Replay {
 public:
  // `sample` lists some of the rows, with one of every action. `record` must outlive this.
  Replay(const Record& record, std::span<const size_t> sample);

  // The rows of the sample that take `action`.
  std::span<const uint32_t> RowsOf(size_t action) const { return actions_[action].rows; }

  // Replaces a row of `states` by a next state, chosen by the random `bits`. Returns whether the
  // process goes on. `distances` gets how far the state was from the action's rows along each
  // variable, in the record's units: zeros if it lay among them.
  bool Step(Columns& states, size_t path, size_t action, uint64_t bits,
            std::span<double> distances);

 private:
  struct Action {
    std::vector<uint32_t> rows;
    // Their states, in units.
    Columns points;
    std::unique_ptr<NeighbourSearch> search;
    Metric slope;
  };

  // The share of the way from the nearest row to the point last searched for that lies in a gap
  // between the rows, or past them.
  double GapShare(const Action& action) const;
  // From `state_` to the range of the states. In many variables every state is far from all rows,
  // so that only this shows.
  double Outside(size_t axis) const;

  const Record& record_;
  Metric metric_;
  std::vector<Action> actions_;
  Columns state_;
  Columns point_;
  Neighbours found_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_ACCURACY_REPLAY_H_
