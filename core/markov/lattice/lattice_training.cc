#include "core/markov/lattice/lattice_training.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/formula/switches.h"
#include "core/markov/lattice/accuracy/refinement.h"
#include "core/markov/lattice/accuracy/truncation.h"
#include "core/markov/lattice/analysis/reachable_faults.h"
#include "core/markov/lattice/budget.h"
#include "core/markov/lattice/stored_formulas.h"
#include "core/markov/regression/reachable_set.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using lattice::Analysis;
using lattice::Budget;

// Work grows with the nodes of every axis, and within a block with their square.
constexpr int kMostInterpolated = 3;
constexpr ptrdiff_t kMostInterpolatedInBlock = 2;
// Of a node and an action, over all steps, in the coarsest lattice.
constexpr double kMostFirstPairs = 4e9;
// A model with more weights is stored in floats, if its error hides their rounding.
constexpr size_t kLargeModel = 1 << 20;
constexpr double kFloatRounding = 2e-7;

absl::Status CheckOptions(const MarkovSpec& spec, const SolverOptions& options) {
  const std::pair<bool, absl::string_view> faults[] = {
      {options.kernel.has_value(), "solver.kernel is set, but lattice TD has its own tents"},
      {options.bandwidth.has_value(),
       "solver.bandwidth is set, but lattice TD spaces its own nodes"},
      {options.step_size.has_value(), "solver.step_size is set, but lattice TD takes no steps"},
      {options.sampling.has_value(), "solver.sampling is set, but lattice TD samples no states"}};
  for (const auto& [holds, fault] : faults) {
    if (!holds) continue;
    const std::optional<std::string> field = LatticeOnlyField(spec);
    return absl::InvalidArgumentError(
        absl::StrCat(fault, ": leave it out, ",
                     field ? "since no other method can honour " + *field : "or the method"));
  }
  return absl::OkStatus();
}

void RoundToFloats(std::vector<KernelExpansion>& expansions) {
  for (KernelExpansion& expansion : expansions) {
    for (double& weight : expansion.weights) {
      const double size = std::abs(weight);
      if (size < std::numeric_limits<float>::max()) weight = static_cast<float>(weight);
    }
  }
}

Solution Publish(const Analysis& analysis, lattice::Truncation best, const SolverOptions& options,
                 const Budget& budget, lattice::Meter& meter) {
  auto [gap, scale, largest] = best.comparison;
  gap = std::max(gap, analysis.unresolved * scale);
  // If nothing is known of the error, the values may be wholly wrong.
  const double unknown = std::max(largest, 1.0) + best.solution.unsettled * (largest + scale);
  TrainingSummary summary{.options = options,
                          .error_estimate = gap < kInfinity ? gap : unknown,
                          .representation = Representation::kTable,
                          .value_scale = scale};
  if (analysis.spec().average) summary.gain = analysis.spec().sign() * best.solution.gain + 0.0;
  bool resolved = gap <= budget.Tolerance(scale);
  for (const lattice::VariableAxis& variable : best.solution.lattice.variables) {
    summary.lattice_nodes.push_back(variable.axis().size());
    if (!variable.exact()) summary.representation = Representation::kLattice;
    resolved &= variable.complete();
  }
  if (!resolved) {
    summary.termination =
        meter.monitor().out_of_time() ? Termination::kTimeLimit : Termination::kSamplesUsed;
  }
  summary.options.method = Method::kLatticeTd;
  summary.options.samples = options.samples.value_or(meter.samples());
  if (!options.samples) summary.options.tolerance = budget.Tolerance(scale);

  KernelModel model{.engine = EngineKind::kLattice,
                    .continuation = std::move(best.solution.expansions),
                    .regions = std::move(best.regions),
                    .lattice = lattice::ToStored(analysis.formulas.graph(), analysis.terms)};
  model.lattice.control_level = best.solution.lattice.control_level;
  const double rounding = kFloatRounding * largest;
  const bool hidden = 10 * rounding < gap || gap + rounding < budget.Tolerance(scale);
  if (model.continuation[0].weights.size() > kLargeModel && hidden && largest > 1e-20) {
    RoundToFloats(model.continuation);
    summary.error_estimate += rounding;
  }
  return {std::move(model), summary};
}

}  // namespace

std::string TooLargeForLattice(const MarkovSpec& spec, absl::string_view excess) {
  if (const std::optional<std::string> field = LatticeOnlyField(spec)) {
    return absl::StrCat(*field,
                        " needs METHOD_LATTICE_TD, whose limit this problem is past: ", excess);
  }
  return absl::StrCat("solver.method is METHOD_LATTICE_TD, but ", excess,
                      ": leave it out, or use METHOD_LEAST_SQUARES_TD");
}

absl::StatusOr<TrainingCost> PlanLatticeTd(const MarkovProblem& problem,
                                           const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckOptions(problem.spec(), options));
  const MarkovSpec& spec = problem.spec();
  const auto too_large = [&](absl::string_view excess) {
    return absl::InvalidArgumentError(TooLargeForLattice(spec, excess));
  };
  if (spec.state.size() > lattice::kMaxLatticeVariables) {
    return too_large(
        absl::StrCat("there are over ", lattice::kMaxLatticeVariables, " state variables"));
  }
  const Budget budget(spec, options);
  const uint64_t interpolated =
      lattice::InterpolatedVariables(spec, spec.box(), budget.first_limits);
  if (std::popcount(interpolated) > kMostInterpolated) {
    return too_large("over three state variables are continuous or too wide for a table");
  }
  for (const lattice::Block& block : lattice::FindBlocks(lattice::Formulas(problem))) {
    const auto is_interpolated = [&](size_t variable) {
      return lattice::Has(interpolated, variable);
    };
    if (std::ranges::count_if(block.variables, is_interpolated) > kMostInterpolatedInBlock) {
      return too_large("three continuous state variables share their noise");
    }
  }
  const double nodes = lattice::FirstNodeCount(spec.box(), interpolated);
  const double weights = nodes * std::max<double>(spec.horizon, 1);
  const double pairs = weights * lattice::ChoiceCount(spec);
  if (nodes > lattice::kMostNodes || weights > budget.first_limits.weights ||
      pairs > kMostFirstPairs) {
    return too_large(absl::StrFormat(
        "the variables have too many combinations for these actions and steps (%.3g states and "
        "%.3g choices in all, "
        "where the limits are %.3g and %.3g)",
        nodes, pairs, std::min(lattice::kMostNodes, budget.first_limits.weights * nodes / weights),
        kMostFirstPairs));
  }
  // Each interpolated axis usually ends several times finer than it starts.
  const double growth = interpolated != 0 ? 16 << std::popcount(interpolated) : 2;
  const double bytes =
      growth * (400 * nodes + 16 * weights + 24 * nodes * problem.programs().actions.size());
  return TrainingCost{static_cast<uint64_t>(std::clamp(bytes, 3e7, 1.2e9)),
                      1e-9 * std::min(budget.work, 1e6 + growth * (2000 * nodes + 20 * pairs))};
}

bool HasCorrelatedPair(const MarkovProblem& problem) {
  const lattice::Formulas formulas(problem);
  return std::ranges::any_of(lattice::FindBlocks(formulas), [&](const lattice::Block& block) {
    ExpressionGraph graph = formulas.graph();
    int moving = 0;
    for (size_t draw = 0; draw < formulas.draw_count(); ++draw) {
      const NodeId input = formulas.inputs()[formulas.draw_input(draw)];
      if (problem.programs().noise[draw].continuous() &&
          !FindSwitches(block.next, input, graph).flat)
        ++moving;
    }
    const auto continuous = [&](size_t variable) {
      return !problem.spec().state[variable].integer;
    };
    return moving > 1 && std::ranges::count_if(block.variables, continuous) > 1;
  });
}

absl::StatusOr<Solution> SolveByLatticeTd(const MarkovProblem& problem,
                                          const SolverOptions& options,
                                          const TrainingContext& context) {
  const Budget budget(problem.spec(), options);
  lattice::Meter meter(context, budget.work, lattice::kOverdraft * budget.work);
  // A table may need no other solution, but a lattice needs several for its estimate.
  const MarkovSpec& spec = problem.spec();
  const bool table = lattice::InterpolatedVariables(spec, spec.box(), budget.first_limits) == 0;
  meter.set_limit(budget.work * (table ? 2 * lattice::kOverdraft : 1));
  KTD_RETURN_IF_ERROR(meter.Spend(0));
  KTD_ASSIGN_OR_RETURN(const Analysis analysis, Analysis::Of(problem, options.tolerance));
  KTD_ASSIGN_OR_RETURN(lattice::Truncation best, Truncate(analysis, budget, meter));
  if ((best.solution.findings.flaws & lattice::kUndefined) != 0) {
    meter.set_limit(kInfinity);
    // A domain holds states that no path meets, so paths decide whether a fault there counts.
    const absl::Status status =
        LatticeOnlyField(spec)
            ? FindReachableFaults(analysis.formulas, best.solution.lattice.domain.range, meter)
            : FindReachableSet(problem, meter.monitor()).status();
    if (!absl::IsAborted(status)) KTD_RETURN_IF_ERROR(status);
  }
  KTD_ASSIGN_OR_RETURN(best, Refine(analysis, std::move(best), budget, meter));
  return Publish(analysis, std::move(best), options, budget, meter);
}

}  // namespace kerneltd
