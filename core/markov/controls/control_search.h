#ifndef CORE_MARKOV_CONTROLS_CONTROL_SEARCH_H_
#define CORE_MARKOV_CONTROLS_CONTROL_SEARCH_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/formula/program.h"
#include "core/kernels/tents/tent_sum.h"
#include "core/markov/controls/line_search.h"
#include "core/markov/controls/sought_marks.h"
#include "core/markov/problem/markov_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/support/columns.h"

namespace kerneltd {

// The function of one term of a lattice's continuation value, at one step.
struct TermSum {
  const TentCentres* centres = nullptr;
  const TentSum* sum = nullptr;
};

struct BestControls {
  // The states, and then the controls of the best action that goes on. If one has no value for some
  // controls at a state in the box, they are those, so that the fault can be named.
  Columns states;
  // For each action, its value under its own best controls. Minus infinity if it stops, or cannot
  // be taken.
  Columns values;
  // Roughly the nanoseconds that it took.
  double work = 0;
  // False if a control had more jumps than this level tries, so that the best may lie between them.
  bool complete = true;
};

// Finds the controls that maximise
//
//   known_reward + sum_k coefficient_k * sum_k(features_k)
//
// by line searches, one inside another, which no kink or ridge can stall. Training and queries
// share it. Immutable.
class ControlSearch {
 public:
  // Each level scans more finely, and closes in further, than the one before.
  static constexpr int kLastLevel = 8;

  // The problem has controls, and `graph`, which extends its own, holds the terms.
  ControlSearch(const MarkovProblem& problem, ExpressionGraph graph,
                std::span<const LatticeFormulas::Term> terms);

  // `sums` has one for each term. If `states` come with controls, those are kept unless others are
  // better by more than rounding, and than any `bars`, so that policy iteration settles.
  BestControls Run(int step, const Columns& states, std::span<const TermSum> sums, int level,
                   std::span<const double> bars = {}) const;

  // Roughly the nanoseconds that a state takes.
  double Work(int level) const;

 private:
  class Batch;
  // What is searched under one action. Actions with the same formulas share one.
  struct Objective {
    // From the state to all that the rest reads of it.
    Program known;
    // These read that, and then the controls so far. For each control, its line.
    std::vector<Program> lines;
    std::vector<SoughtMarks> sought;
    // Whether it is allowed, the known reward, and each term's features and coefficient.
    Program parts;
    // Of one point.
    double work = 0;
  };

  Objective MakeObjective(size_t action, std::span<const LatticeFormulas::Term> terms,
                          ExpressionGraph& graph) const;
  LineSearch SearchFor(size_t control, int level) const;

  MarkovProblem problem_;
  std::vector<Objective> objectives_;
  // For each action that goes on.
  std::vector<size_t> objective_of_action_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_CONTROL_SEARCH_H_
