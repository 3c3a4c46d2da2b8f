#include "core/markov/lattice/accuracy/usual_regions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/markov/lattice/analysis/formula_faults.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kPaths = 64;
// Most start at the box's ends, and their draws are a little wide, to stand in for many more paths.
constexpr double kAtEnds = 0.7;
constexpr double kDeviation = 1.2;
// The steps followed with no horizon, and those that may pass with no news under one.
constexpr int kSoon = 16;

// Takes each path a step on under `actions`. One that cannot go on starts again.
void Advance(const Analysis& analysis, const Program& next_program, int step,
             std::span<const int16_t> actions, const Columns& starts, Columns& inputs) {
  const Formulas& formulas = analysis.formulas;
  DrawStep(formulas, step, kDeviation, inputs);
  for (size_t path = 0; path < kPaths; ++path) {
    SetAction(formulas, std::max<int>(actions[path], 0), path, inputs);
  }
  const Columns next = next_program.Run(inputs);
  for (size_t path = 0; path < kPaths; ++path) {
    bool goes_on =
        actions[path] != Choices::kNone && !analysis.programs().actions[actions[path]].stops;
    for (size_t i = 0; i < next.count(); ++i) goes_on &= std::isfinite(next[i][path]);
    for (size_t i = 0; i < next.count(); ++i) inputs[i][path] = (goes_on ? next : starts)[i][path];
  }
}

}  // namespace

absl::StatusOr<std::vector<Box>> UsualRegions(const Analysis& analysis,
                                              const LatticeSolution& solution, Meter& meter) {
  const Formulas& formulas = analysis.formulas;
  const Box& range = solution.lattice.domain.range;
  std::vector<Box> regions = {analysis.spec().box()};
  const Columns starts = SampleInputs(formulas, regions[0], {kPaths, kAtEnds});
  const Program next_program(formulas.graph(), formulas.next(), formulas.inputs());
  const int horizon = static_cast<int>(analysis.spec().horizon);
  const bool names_faults =
      (solution.findings.flaws & kUndefined) != 0 && LatticeOnlyField(analysis.spec());
  const double search =
      analysis.search ? kPaths * analysis.search->Work(solution.lattice.control_level) : 0;
  Columns inputs = starts;
  Columns states(range.size(), kPaths);
  std::vector<double> values(kPaths);
  std::vector<int16_t> actions(kPaths);
  for (int step = 0, quiet = 0; step < (horizon > 0 ? horizon : kSoon); ++step) {
    if (regions.back() == range || quiet > kSoon + step / 2) break;
    KTD_RETURN_IF_ERROR(meter.Spend(search + 5e3 + 2e3 * analysis.programs().actions.size()));
    std::copy_n(inputs.data(), states.all().size(), states.data());
    const Columns controlled =
        solution.Decide(analysis, horizon > 0 ? step : 0, states, values, actions);
    std::ranges::copy(controlled.all(), inputs.data());
    for (size_t path = 0; path < kPaths && names_faults; ++path) {
      KTD_RETURN_IF_ERROR(
          NameAnyFault(formulas.problem(), horizon > 0 ? step : 0, controlled, path));
    }
    Advance(analysis, next_program, step, actions, starts, inputs);
    Box region = regions.back();
    for (size_t variable = 0; variable < range.size(); ++variable) {
      for (double& value : inputs[variable]) {
        if (analysis.spec().state[variable].integer) value = std::round(value);
        value = std::clamp(value, range[variable].low, range[variable].high);
        region[variable] = Hull(region[variable], {value, value});
      }
    }
    quiet = region == regions.back() ? quiet + 1 : 0;
    regions.push_back(std::move(region));
  }
  if (horizon == 0) return std::vector<Box>(1, regions.back());
  while (regions.size() > 1 && regions.back() == regions[regions.size() - 2]) regions.pop_back();
  return regions;
}

}  // namespace kerneltd::lattice
