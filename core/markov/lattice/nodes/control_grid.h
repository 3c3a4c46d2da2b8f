#ifndef CORE_MARKOV_LATTICE_NODES_CONTROL_GRID_H_
#define CORE_MARKOV_LATTICE_NODES_CONTROL_GRID_H_

#include <cstdint>
#include <span>

#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// What `nodes` read, with all that the bounds of their controls do.
Reads ReadsWithBounds(const Formulas& formulas, std::span<const NodeId> nodes);

// Spreads some controls between their bounds. What it is made from must outlive it.
class ControlGrid {
 public:
  // `controls` has a bit for each, and holds all that their bounds read. The grid has about
  // `points` for each row, or for integers more, so that it may hold them all.
  ControlGrid(const Formulas& formulas, uint64_t controls, double points);

  // Repeats each row of the formulas' inputs for each point of its grid.
  Columns Spread(Columns inputs);

  // At most, for each row.
  double size() const { return size_; }
  // Whether it has held every value that the controls can take.
  bool complete() const { return complete_; }

 private:
  Columns SpreadOne(size_t control, const Columns& inputs);

  const Formulas& formulas_;
  uint64_t controls_;
  // Along a continuous control, and along an integer.
  int cells_ = 0;
  int whole_cells_ = 0;
  double size_ = 1;
  bool complete_ = true;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_CONTROL_GRID_H_
