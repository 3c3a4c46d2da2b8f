#include "core/markov/lattice/lattice_continuation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/markov/lattice/stored_formulas.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {

absl::StatusOr<LatticeContinuation> LatticeContinuation::Create(const MarkovProblem& problem,
                                                                const KernelModel& model) {
  const absl::Status misfit =
      absl::InvalidArgumentError("the model's terms do not fit its problem");
  ExpressionGraph graph = problem.programs().graph;
  KTD_ASSIGN_OR_RETURN(
      const std::vector<LatticeFormulas::Term> terms,
      FromStored(model.lattice, problem.spec().state.size() + problem.spec().controls.size(),
                 graph));
  if (terms.empty() || terms.size() != model.continuation.size()) return misfit;
  LatticeContinuation made;
  for (size_t index = 0; index < terms.size(); ++index) {
    const KernelExpansion& expansion = model.continuation[index];
    KTD_RETURN_IF_ERROR(CheckTents(expansion));
    const std::vector<TentAxis>& axes = CentresOf(expansion).axes;
    const bool steps_fit = expansion.output_count == 1 ||
                           std::cmp_equal(expansion.output_count, problem.spec().horizon);
    if (!steps_fit || axes.size() != terms[index].features.size() || axes.size() > kMaxTentAxes)
      return misfit;
    made.terms_.push_back({TermProgram(graph, problem.programs(), terms[index]), &expansion,
                           std::make_unique<LazySum[]>(expansion.output_count)});
    const double corners = std::exp2(std::ranges::count_if(axes, IsCurved));
    made.nanoseconds_ +=
        2 * made.terms_.back().program.work() + 3 * corners * problem.programs().going_on.size();
  }
  if (problem.spec().controls.empty()) return made;
  made.control_level_ = model.lattice.control_level;
  if (made.control_level_ < 0 || made.control_level_ > ControlSearch::kLastLevel) return misfit;
  made.nanoseconds_ =
      made.search_.emplace(problem, std::move(graph), terms).Work(made.control_level_);
  return made;
}

const TentSum& LatticeContinuation::Term::SumAtStep(int step) const {
  LazySum& lazy = sums[OutputAt(*expansion, step)];
  std::call_once(lazy.once, [&] { lazy.sum = SumAt(*expansion, step); });
  return *lazy.sum;
}

BestControls LatticeContinuation::Search(int step, const Columns& states) const {
  std::vector<TermSum> sums;
  for (const Term& term : terms_)
    sums.push_back({&CentresOf(*term.expansion), &term.SumAtStep(step)});
  return search_->Run(step, states, sums, control_level_);
}

void LatticeContinuation::Add(int step, const Columns& states, Columns& continuation) const {
  for (const Term& term : terms_) {
    term.program.Add(step, states, CentresOf(*term.expansion), term.SumAtStep(step), continuation);
  }
}

}  // namespace kerneltd::lattice
