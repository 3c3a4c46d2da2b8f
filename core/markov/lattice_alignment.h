#ifndef CORE_MARKOV_LATTICE_ALIGNMENT_H_
#define CORE_MARKOV_LATTICE_ALIGNMENT_H_

#include <vector>

#include "core/markov/formula_process.h"
#include "core/support/interval.h"

namespace kerneltd {

// Kernels pass through the values at a lattice's points. So a variable that moves from points to
// points is solved exactly there, jumps and all. One does if the spacing divides its stride, and
// often if there are points at the round numbers.
class LatticeAlignment {
 public:
  // `process` must outlive this.
  explicit LatticeAlignment(const FormulaProcess& process);

  // Shrinks and thins a lattice over the process's features until it has such points. Returns
  // whether any axis changed. One that has a scale never does.
  bool Apply(Box& box, std::vector<int>& counts) const;

 private:
  // Gives an axis a point at each stride, if the other of two can spare them.
  void MakeRoomForStrides(std::vector<int>& counts) const;

  const FormulaProcess& process_;
  std::vector<double> strides_;
  bool wants_round_numbers_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_LATTICE_ALIGNMENT_H_
