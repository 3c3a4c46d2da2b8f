#include "core/markov/lattice/analysis/reachable_faults.h"

#include <cmath>
#include <vector>

#include "core/markov/lattice/analysis/formula_faults.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// Each keeps to one action, and to one place between the controls' bounds, and so travels far.
constexpr size_t kPaths = 256;
constexpr double kAtEnds = 0.7;
// With no horizon.
constexpr int kSteps = 256;

// Gives the next state, whether the step is taken, and a number that is NaN if any that counts is.
Program StepProgram(const Formulas& formulas) {
  const MarkovPrograms& programs = formulas.programs();
  ExpressionGraph graph = formulas.graph();
  const auto add = [&](NodeId sum, NodeId term) {
    return graph.Make(Operation::kAdd, sum, graph.Make(Operation::kAbs, term));
  };
  NodeId step = add(programs.discount.node, formulas.drawn_reward());
  for (NodeId next : formulas.next()) step = add(step, next);
  if (!programs.going_on.empty())
    step = add(step, programs.actions[programs.going_on[0]].known_reward.node);
  const NodeId ending = graph.Make(Operation::kChoose, programs.terminal_when.node,
                                   programs.terminal_value.node, graph.Constant(0));
  std::vector<NodeId> outputs = formulas.next();
  outputs.push_back(formulas.goes_on());
  outputs.push_back(graph.Make(Operation::kChoose, formulas.goes_on(), step, ending));
  return {graph, outputs, formulas.inputs()};
}

}  // namespace

absl::Status FindReachableFaults(const Formulas& formulas, const Box& range, Meter& meter) {
  const Program program = StepProgram(formulas);
  const size_t width = range.size();
  const bool timed = formulas.spec().horizon > 0;
  const Columns starts = SampleInputs(formulas, formulas.spec().box(), {kPaths, kAtEnds});
  Columns inputs = starts;
  for (int step = 0; step < (timed ? formulas.step_count() : kSteps); ++step) {
    KTD_RETURN_IF_ERROR(meter.Spend(kPaths * (30.0 + program.size())));
    DrawStep(formulas, step, 1, inputs);
    SampleControls(formulas, 0, inputs);
    const Columns results = program.Run(inputs);
    for (size_t path = 0; path < kPaths; ++path) {
      if (std::isnan(results[width + 1][path])) {
        Columns state(formulas.draw_input(0), 1);
        for (size_t i = 0; i < state.count(); ++i) state[i][0] = inputs[i][path];
        KTD_RETURN_IF_ERROR(NameAnyFault(formulas.problem(), timed ? step : 0, state, 0));
      }
      bool goes_on = results[width][path] != 0;
      for (size_t i = 0; i < width; ++i) goes_on &= range[i].Contains(results[i][path]);
      for (size_t i = 0; i < width; ++i) inputs[i][path] = (goes_on ? results : starts)[i][path];
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd::lattice
