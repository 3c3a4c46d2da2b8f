#ifndef CORE_MARKOV_LATTICE_ANALYSIS_TERM_PROGRAM_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_TERM_PROGRAM_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/kernels/kernel_expansion.h"
#include "core/kernels/tents/tent_sum.h"
#include "core/markov/lattice/analysis/action_program.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd::lattice {

// One term of a continuation value, for each action that goes on. Training and queries share it.
// Immutable.
class TermProgram {
 public:
  // The values have a column for each feature, and then one for the coefficient.
  using Visitor = absl::FunctionRef<void(size_t action, const Columns& values, Places& places)>;

  TermProgram(const ExpressionGraph& graph, const MarkovPrograms& programs,
              const LatticeFormulas::Term& term);

  // Places the features on `centres`.
  void Locate(int step, const Columns& states, const TentCentres& centres, Visitor visit) const;

  // Adds the term to each action's column of `sums`. `sum` is a function on `centres`.
  void Add(int step, const Columns& states, const TentCentres& centres, const TentSum& sum,
           Columns& sums) const;

  // Roughly the nanoseconds that Locate takes for one state.
  double work() const { return work_; }

 private:
  ActionProgram program_;
  std::vector<bool> reads_action_;
  double work_;
};

// Makes each of `values` NaN if any of its features, which are `count` columns from `first` on, is
// not finite, and so has no place.
void SpoilUnplaced(const Columns& columns, size_t first, size_t count, std::span<double> values);

// An expansion of tents has an output for each step, or one for them all.
const TentCentres& CentresOf(const KernelExpansion& expansion);
size_t OutputAt(const KernelExpansion& expansion, int step);
TentSum SumAt(const KernelExpansion& expansion, int step, AxisSet curved = kEveryAxis);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_TERM_PROGRAM_H_
