#include "core/markov/lattice/analysis/tails.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/support/normal.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr std::array<double, 15> kScores = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 26, 36};
// Fewer deviations leave errors of 1e-5 that refinement cannot see.
constexpr double kShortestReach = 6;
// A discrete law has no outcome beyond this, and no double is nearer to a uniform law's end unless
// that is zero.
constexpr double kLastDistinctScore = 8;
// Shares of a formula's variation: what may be dropped, and what may not be out of reach.
constexpr double kNegligibleMass = 1e-6;
constexpr double kUnreachableMass = 1e-5;
// A policy need not collect a payoff of the next state, so more of that may be.
constexpr double kUnreachableNextMass = 1e-4;
constexpr size_t kSettings = 16;

// What a watched formula is. A next state may have no mean, so long as what it pays has one.
enum class Role { kReward, kNextPayoff, kNextState };

Role RoleOf(size_t watched, const Formulas& formulas) {
  if (watched == 0) return Role::kReward;
  return watched <= formulas.payoffs().size() ? Role::kNextPayoff : Role::kNextState;
}

// In the order of their roles.
std::vector<NodeId> WatchedFormulas(Formulas& formulas) {
  const std::vector<NodeId>& inputs = formulas.inputs();
  std::vector<NodeId> watched =
      formulas.graph().Substitute(formulas.payoffs(), [&](NodeId id) -> std::optional<NodeId> {
        const size_t input = std::ranges::find(inputs, id) - inputs.begin();
        if (input < formulas.variable_count()) return formulas.next()[input];
        if (input < formulas.draw_input(0) || input >= formulas.action_input()) return std::nullopt;
        // The next step's draws are other ones, so they stand at their medians.
        double median = 0;
        formulas.programs().noise[input - formulas.draw_input(0)].FromNormals({&median, 1},
                                                                              {&median, 1});
        return formulas.graph().Constant(median);
      });
  watched.insert(watched.begin(), formulas.drawn_reward());
  watched.insert(watched.end(), formulas.next().begin(), formulas.next().end());
  return watched;
}

// The chance of passing each score, times how far the formula has moved by then. It ends where the
// formula has no finite value.
std::vector<double> Masses(std::span<const double> values, size_t scores) {
  const size_t settings = values.size() / kScores.size();
  std::vector<double> masses;
  for (size_t score = 0; score < scores; ++score) {
    std::optional<double> change;
    for (size_t setting = 0; setting < settings; ++setting) {
      const double own = std::abs(values[score * settings + setting] - values[setting]);
      if (std::isfinite(own)) change = change.value_or(0) + own;
    }
    if (!change) break;
    masses.push_back(*change * NormalCdf(-kScores[score]));
  }
  return masses;
}

// Whether more than `share` of the largest mass is left at the last score.
bool IsHeavy(const std::vector<double>& masses, double share) {
  if (masses.size() <= 4 || masses.back() <= share * std::ranges::max(masses)) return false;
  // What only starts to move out there is a rare event, unless it grows as fast as its chance
  // falls.
  const double before = masses[masses.size() - 2];
  return masses[4] > 0 || (before > 0 && masses.back() > before / 10);
}

absl::StatusOr<double> FollowTail(const Formulas& formulas, const Program& watched, size_t draw,
                                  double sign, const Columns& settings) {
  Columns inputs(settings.count(), kScores.size() * settings.rows());
  for (size_t row = 0; row < inputs.rows(); ++row) {
    for (size_t i = 0; i < inputs.count(); ++i) inputs[i][row] = settings[i][row % settings.rows()];
    inputs[formulas.draw_input(draw)][row] = sign * kScores[row / settings.rows()];
  }
  const std::span<double> draws = inputs[formulas.draw_input(draw)];
  formulas.programs().noise[draw].FromNormals(draws, draws);
  const Columns values = watched.Run(inputs);

  const NoiseVariable& noise = formulas.spec().noise[draw];
  const auto* uniform = std::get_if<UniformNoise>(&noise.distribution);
  const bool crowded = uniform && (sign > 0 ? uniform->max : uniform->min) != 0;
  const size_t scores =
      std::ranges::upper_bound(kScores, crowded ? kLastDistinctScore : kInfinity) - kScores.begin();
  double reach = kShortestReach;
  for (size_t output = 0; output < values.count(); ++output) {
    const std::vector<double> masses = Masses(values[output], scores);
    if (masses.empty()) continue;
    const double peak = std::ranges::max(masses);
    for (size_t score = 0; score < masses.size(); ++score) {
      if (masses[score] <= kNegligibleMass * peak) continue;
      reach = std::max(reach, kScores[std::min(score + 1, scores - 1)]);
    }
    const Role role = RoleOf(output, formulas);
    const bool next_payoff = role == Role::kNextPayoff;
    // A next state at which a payoff is not defined is a fault of another kind.
    if (role == Role::kNextState || (next_payoff && masses.size() < scores)) continue;
    if (!IsHeavy(masses, next_payoff ? kUnreachableNextMass : kUnreachableMass)) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        next_payoff ? "what the next state pays" : formulas.programs().drawn_reward.field,
        " has no mean that can be computed: the ", sign > 0 ? "upper" : "lower",
        " tail of the noise '", noise.name, "' never stops adding to it",
        crowded ? ". If it has one, put that tail where a uniform draw nears 0, where numbers are "
                  "finest"
                : ""));
  }
  return sign * reach;
}

}  // namespace

absl::StatusOr<std::vector<Interval>> FollowTails(Formulas& formulas) {
  const std::vector<NodeId> nodes = WatchedFormulas(formulas);
  const Program watched(formulas.graph(), nodes, formulas.inputs());
  const Columns settings =
      SampleInputs(formulas, formulas.spec().box(),
                   {.count = std::max(kSettings, formulas.programs().actions.size())});
  std::vector<Interval> reaches(formulas.draw_count(), {-kLastDistinctScore, kLastDistinctScore});
  for (size_t draw = 0; draw < reaches.size(); ++draw) {
    if (!formulas.programs().noise[draw].continuous()) continue;
    KTD_ASSIGN_OR_RETURN(reaches[draw].low, FollowTail(formulas, watched, draw, -1, settings));
    KTD_ASSIGN_OR_RETURN(reaches[draw].high, FollowTail(formulas, watched, draw, 1, settings));
  }
  return reaches;
}

}  // namespace kerneltd::lattice
