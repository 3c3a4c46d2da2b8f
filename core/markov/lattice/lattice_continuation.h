#ifndef CORE_MARKOV_LATTICE_LATTICE_CONTINUATION_H_
#define CORE_MARKOV_LATTICE_LATTICE_CONTINUATION_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/tents/tent_sum.h"
#include "core/markov/controls/control_search.h"
#include "core/markov/lattice/analysis/term_program.h"
#include "core/markov/problem/markov_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// Gives a lattice model's continuation values. Safe to share between threads.
class LatticeContinuation {
 public:
  // `model` must outlive the result. It may come from a file: INVALID_ARGUMENT if it is not a model
  // of this problem.
  static absl::StatusOr<LatticeContinuation> Create(const MarkovProblem& problem,
                                                    const KernelModel& model);

  // Adds them to a column for each of the problem's actions. NaN where the reward has no value.
  void Add(int step, const Columns& states, Columns& continuation) const;

  // In place of that, for a problem with controls.
  BestControls Search(int step, const Columns& states) const;

  // Roughly what a state takes.
  double nanoseconds() const { return nanoseconds_; }

 private:
  // A long horizon has many steps that nobody asks about, so each is prepared when first needed.
  struct LazySum {
    std::once_flag once;
    std::optional<TentSum> sum;
  };
  struct Term {
    TermProgram program;
    const KernelExpansion* expansion = nullptr;
    std::unique_ptr<LazySum[]> sums;

    const TentSum& SumAtStep(int step) const;
  };

  LatticeContinuation() = default;

  std::vector<Term> terms_;
  std::optional<ControlSearch> search_;
  int control_level_ = 0;
  double nanoseconds_ = 0;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_LATTICE_CONTINUATION_H_
