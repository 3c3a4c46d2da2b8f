#include "core/markov/lattice/accuracy/probes.h"

#include <algorithm>
#include <cmath>

#include "core/markov/lattice/analysis/formula_faults.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/step_boxes.h"
#include "core/sampling/sobol_points.h"
#include "core/support/power_mean.h"
#include "core/support/sort_unique.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// The probes of each kind, in this order.
constexpr size_t kEven = 128;
constexpr size_t kAtEnds = 32;
constexpr size_t kOutside = 64;
constexpr size_t kFewestDense = 128;
constexpr size_t kMostDense = 2048;

// Only the box is promised, and beyond it errors may be this many times the estimate.
constexpr double kOutsideSlack = 5;
// Values may rise like a logarithm from an end of the box, so no probe is nearer than this share of
// it, other than the end itself.
constexpr double kEndMargin = 1e-7;
// Where all that pays is narrow, even probes miss it, and this share of the dense ones' size
// counts.
constexpr double kDenseShare = 0.1;

// Ends, and then the nodes between them that do not follow a twin.
std::vector<double> CellEdges(const TentAxis& axis, Interval box) {
  std::vector<double> edges = {box.low};
  for (size_t node = 0; node < axis.size(); ++node) {
    const bool twin = node > 0 && axis.joints[node - 1] == Joint::kJump;
    if (axis.nodes[node] > box.low && axis.nodes[node] < box.high && !twin)
      edges.push_back(axis.nodes[node]);
  }
  edges.push_back(box.high);
  return edges;
}

// Maps uniforms so that each cell between `edges` gets as many.
void SpreadOver(const std::vector<double>& edges, std::span<double> values) {
  for (double& value : values) {
    const double place = value * (edges.size() - 1.0);
    const auto cell = static_cast<size_t>(place);
    value = std::lerp(edges[cell], edges[cell + 1], 0.01 + 0.98 * (place - cell));
  }
}

Columns ProbeStates(const Analysis& analysis, const Lattice& lattice, const Box& region) {
  const Box box = analysis.spec().box();
  size_t dense = kFewestDense;
  for (const VariableAxis& variable : lattice.variables) {
    if (!variable.exact()) dense = std::clamp(variable.axis().size() * 3 / 2, dense, kMostDense);
  }
  Columns states;
  SobolPoints(box.size(), RandomStream(0)).Uniforms(0, kEven + kAtEnds + kOutside + dense, states);
  const Columns ends = SampleInputs(analysis.formulas, box, {kAtEnds, 0.7});
  for (size_t variable = 0; variable < box.size(); ++variable) {
    const Interval own = box[variable];
    const bool whole = analysis.spec().state[variable].integer;
    const auto widened = [&](Interval range) {
      return std::vector{range.low - (whole ? 0.5 : 0), range.high + (whole ? 0.5 : 0)};
    };
    const std::span<double> values = states[variable];
    SpreadOver(widened(own), values.first(kEven));
    std::ranges::copy(ends[variable], &values[kEven]);
    SpreadOver(widened(region[variable]), values.subspan(kEven + kAtEnds, kOutside));
    SpreadOver(CellEdges(lattice.variables[variable].axis(), own), values.last(dense));
    for (double& value : values) {
      if (whole) value = std::clamp(std::round(value), region[variable].low, region[variable].high);
      for (double end : {own.low, own.high}) {
        const double size = std::min(own.width(), analysis.scales[variable].SizeAt(end));
        if (!whole && std::abs(value - end) < kEndMargin * size) value = end;
      }
    }
  }
  return states;
}

// A special step may have a jump of its own, which the steps before it smooth away.
std::vector<int> ProbedSteps(const Analysis& analysis) {
  const int last = analysis.formulas.step_count() - 1;
  std::vector<int> steps = {0, last / 2, last};
  if (analysis.special_steps) {
    for (int step = 1; step < last; ++step) steps.push_back(step);
  }
  SortUnique(steps);
  return steps;
}

// A search for controls makes a probe as dear as a node, so the steps between the usual three get
// no more probes than a share of the nodes.
size_t ProbeCount(const Analysis& analysis, const Lattice& lattice, int step, size_t all) {
  const int last = analysis.formulas.step_count() - 1;
  if (!analysis.search || step == 0 || step == last / 2 || step == last) return all;
  return std::clamp(lattice.states.size() / 4, kAtEnds, all);
}

bool IsOutside(size_t probe) {
  return probe >= kEven + kAtEnds && probe < kEven + kAtEnds + kOutside;
}

absl::StatusOr<std::vector<double>> ValuesAt(const Analysis& analysis,
                                             const LatticeSolution& solution, int step,
                                             const Columns& states, Meter& meter) {
  const double actions = analysis.programs().actions.size();
  const double search = analysis.search ? analysis.search->Work(solution.lattice.control_level) : 0;
  KTD_RETURN_IF_ERROR(
      meter.Spend(states.rows() * (search + analysis.known.work() +
                                   2 * analysis.term_programs[0].work() + 12 * actions) +
                  5.0 * solution.lattice.features[0].size()));
  std::vector<double> values(states.rows());
  const Columns controlled = solution.Decide(analysis, step, states, values);
  for (size_t probe = 0; probe < values.size(); ++probe) {
    if (std::isfinite(values[probe]) || IsOutside(probe)) continue;
    KTD_RETURN_IF_ERROR(NameAnyFault(analysis.formulas.problem(), step, controlled, probe));
  }
  return values;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const Analysis& analysis, const LatticeSolution& coarser,
                                   const LatticeSolution& finer, const std::vector<Box>& regions,
                                   Meter& meter) {
  Comparison comparison{std::abs(finer.gain - coarser.gain), std::abs(finer.gain)};
  for (int step : ProbedSteps(analysis)) {
    const Columns all_states = ProbeStates(
        analysis, finer.lattice, regions.empty() ? analysis.spec().box() : BoxAt(regions, step));
    Columns states;
    SliceRows(all_states, 0, ProbeCount(analysis, finer.lattice, step, all_states.rows()), states);
    KTD_ASSIGN_OR_RETURN(const std::vector<double> values,
                         ValuesAt(analysis, finer, step, states, meter));
    std::vector<double> others = values;
    if (&coarser != &finer) {
      KTD_ASSIGN_OR_RETURN(others, ValuesAt(analysis, coarser, step, states, meter));
    }
    const std::span<const double> all = values;
    if (all.size() == all_states.rows()) {
      comparison.scale =
          std::max({comparison.scale, PowerMean(all.first(kEven), 2),
                    kDenseShare * PowerMean(all.subspan(kEven + kAtEnds + kOutside), 2)});
    }
    for (size_t probe = 0; probe < values.size(); ++probe) {
      const double size = std::abs(values[probe]);
      double gap = std::abs(values[probe] - others[probe]);
      if (!IsOutside(probe)) {
        comparison.largest = std::max(comparison.largest, size);
        if (std::isnan(gap)) gap = kInfinity;
      } else {
        gap *= (size > comparison.scale ? comparison.scale / size : 1) / kOutsideSlack;
        if (!std::isfinite(gap)) continue;
      }
      comparison.gap = std::max(comparison.gap, gap);
    }
  }
  return comparison;
}

}  // namespace kerneltd::lattice
