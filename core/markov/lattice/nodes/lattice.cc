#include "core/markov/lattice/nodes/lattice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/markov/lattice/nodes/feature_axis.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// About what an interpolated axis starts with. An integer with fewer values is always a table.
constexpr double kFirstNodes = 32;
// About how many passes policy iteration makes.
constexpr double kUsualPasses = 8;
// About the points that the search for a control tries.
constexpr double kChoicesPerControl = 20;
// A table may hold this many states, or this many times those of its box, before the margins that
// the process seldom visits are worth interpolating.
constexpr double kSmallTable = 1 << 17;
constexpr double kMarginFactor = 8;
constexpr double kMostFeatureNodes = 1 << 24;

double NodeCount(const TentCentres& centres) {
  double count = 1;
  for (const TentAxis& axis : centres.axes) count *= axis.size();
  return count;
}

absl::Status TooLarge() { return absl::ResourceExhaustedError("the lattice is too large"); }

absl::StatusOr<Lattice> Complete(const Analysis& analysis, Lattice lattice, const Lattice* narrower,
                                 const SizeLimits& limits, Meter& meter) {
  for (size_t variable : analysis.parts.variable_of_axis) {
    lattice.states.axes.push_back(lattice.variables[variable].axis());
  }
  if (NodeCount(lattice.states) > kMostNodes) return TooLarge();
  double weights = 0;
  for (size_t term = 0; term < analysis.terms.size(); ++term) {
    TentCentres& centres = lattice.features.emplace_back();
    for (NodeId feature : analysis.terms[term].features) {
      const size_t axis = centres.axes.size();
      const auto owner = std::ranges::find_if(analysis.parts.blocks, [&](const Block& block) {
        return term == 0 && !block.noisy && block.features[0] == axis;
      });
      if (owner != analysis.parts.blocks.end()) {
        centres.axes.push_back(lattice.variables[owner->variables[0]].axis());
        continue;
      }
      KTD_ASSIGN_OR_RETURN(
          centres.axes.emplace_back(),
          FeatureAxis(analysis, feature, lattice.variables, lattice.control_level,
                      narrower ? &narrower->features[term].axes[axis] : nullptr, meter));
    }
    if (NodeCount(centres) > kMostFeatureNodes || centres.axes.size() > kMaxTentAxes)
      return TooLarge();
    const bool timed = term == 0 || analysis.reward_plans[term - 1].timed;
    weights += NodeCount(centres) * (timed ? analysis.formulas.step_count() : 1);
  }
  if (weights > limits.weights) return TooLarge();
  return lattice;
}

}  // namespace

double ChoiceCount(const MarkovSpec& spec) {
  return std::max<size_t>(spec.actions.size(), 1) *
         std::pow(kChoicesPerControl, spec.controls.size());
}

double FirstNodeCount(const Box& range, uint64_t interpolated) {
  double count = 1;
  for (size_t variable = 0; variable < range.size(); ++variable) {
    count *= Has(interpolated, variable) ? kFirstNodes : range[variable].width() + 1;
  }
  return count;
}

uint64_t InterpolatedVariables(const MarkovSpec& spec, const Box& range, const SizeLimits& limits) {
  uint64_t interpolated = 0;
  for (size_t variable = 0; variable < range.size(); ++variable) {
    if (!spec.state[variable].integer) interpolated |= Bit(variable);
  }
  const double steps = std::max<double>(spec.horizon, 1);
  const double pairs = ChoiceCount(spec) * std::max(steps, kUsualPasses);
  const double most =
      std::min({kMostNodes / 2, limits.first_pairs / pairs, limits.weights / steps,
                std::max(kSmallTable, kMarginFactor * FirstNodeCount(spec.box(), interpolated))});
  while (FirstNodeCount(range, interpolated) > most) {
    const auto width = [&](size_t variable) {
      return Has(interpolated, variable) ? 0 : range[variable].width();
    };
    size_t widest = 0;
    for (size_t variable = 1; variable < range.size(); ++variable) {
      if (width(variable) > width(widest)) widest = variable;
    }
    if (width(widest) < 2 * kFirstNodes) break;
    interpolated |= Bit(widest);
  }
  return interpolated;
}

absl::StatusOr<Lattice> Lattice::Coarsest(const Analysis& analysis, Domain domain,
                                          const Lattice* narrower, const SizeLimits& limits,
                                          Meter& meter) {
  Lattice lattice{std::move(domain)};
  const Box& range = lattice.domain.range;
  const uint64_t interpolated = InterpolatedVariables(analysis.spec(), range, limits);
  for (size_t variable = 0; variable < range.size(); ++variable) {
    KTD_RETURN_IF_ERROR(meter.monitor().Check());
    const VariableAxis axis =
        Has(interpolated, variable)
            ? VariableAxis::Coarsest(analysis, variable, range, std::popcount(interpolated))
            : VariableAxis::Table(range[variable]);
    lattice.variables.push_back(narrower ? axis.Around(narrower->variables[variable]) : axis);
  }
  return Complete(analysis, std::move(lattice), narrower, limits, meter);
}

absl::StatusOr<Lattice> Lattice::Finer(const Analysis& analysis, size_t variable,
                                       std::span<const double> errors, const SizeLimits& limits,
                                       Meter& meter) const {
  Lattice finer{.domain = domain,
                .variables = variables,
                .quadrature_level = quadrature_level,
                .control_level = control_level};
  finer.variables[variable] = variables[variable].Finer(errors);
  return Complete(analysis, std::move(finer), nullptr, limits, meter);
}

absl::StatusOr<Lattice> Lattice::WithFinerControls(const Analysis& analysis,
                                                   const SizeLimits& limits, Meter& meter) const {
  if (control_level == ControlSearch::kLastLevel) return TooLarge();
  return Complete(analysis,
                  {.domain = domain,
                   .variables = variables,
                   .quadrature_level = quadrature_level,
                   .control_level = control_level + 1},
                  nullptr, limits, meter);
}

Columns Lattice::States(const Analysis& analysis, size_t first, size_t count) const {
  return NodesOf(states, first, count, analysis.parts.variable_of_axis);
}

}  // namespace kerneltd::lattice
