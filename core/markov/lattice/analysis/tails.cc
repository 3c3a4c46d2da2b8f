#include "core/markov/lattice/analysis/tails.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/markov/problem/number_text.h"
#include "core/support/normal.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

using Scores = std::array<double, 15>;
constexpr Scores kScores = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 26, 36};
constexpr Scores kListedScores = {0, 1,  2,  3,  4,  5,  6, NoiseLaw::kUsualScore,
                                  8, 10, 12, 16, 20, 26, 36};
// The place among those of the last score that the sampling solvers reach.
constexpr size_t kLastSampled = 7;
// Fewer deviations leave errors of 1e-5 that refinement cannot see.
constexpr double kShortestReach = 6;
// No double is nearer to a uniform law's end, unless that is zero.
constexpr double kLastDistinctScore = 8;
// Shares of a formula's variation: what may be dropped, what rounding hides anyway, and what may
// not be out of reach.
constexpr double kNegligibleMass = 1e-6;
constexpr double kRoundedMass = 1e-13;
constexpr double kUnreachableMass = 1e-5;
// A policy need not collect a payoff of the next state, so more of that may be.
constexpr double kUnreachableNextMass = 1e-4;
// A formula that has moved this far at one score, and has no finite value at the next, overflowed.
constexpr double kVast = 1e100;
constexpr size_t kSettings = 64;
// A law's parameters are mostly at their worst at an end of the box.
constexpr double kAtEnds = 0.25;

// What a watched formula is. A next state may have no mean, so long as what it pays has one.
enum class Role { kReward, kNextPayoff, kNextState };

Role RoleOf(size_t watched, const Formulas& formulas) {
  if (watched == 0) return Role::kReward;
  return watched <= formulas.payoffs().size() ? Role::kNextPayoff : Role::kNextState;
}

// Each is zero in a next state that does not pay it.
std::vector<NodeId> PayoffsWherePaid(Formulas& formulas) {
  ExpressionGraph& graph = formulas.graph();
  const NodeId zero = graph.Constant(0);
  const NodeId ends = formulas.programs().terminal_when.node;
  std::vector<NodeId> payoffs = formulas.payoffs();
  for (NodeId& payoff : payoffs) {
    if (payoff == formulas.programs().terminal_value.node) continue;
    payoff =
        formulas.spec().horizon == 1 ? zero : graph.Make(Operation::kChoose, ends, zero, payoff);
  }
  return payoffs;
}

// In the order of their roles.
std::vector<NodeId> WatchedFormulas(Formulas& formulas) {
  const std::vector<NodeId>& inputs = formulas.inputs();
  std::vector<NodeId> watched = formulas.graph().Substitute(
      PayoffsWherePaid(formulas), [&](NodeId id) -> std::optional<NodeId> {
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

// Whether each setting leads on. If none does, the sample has missed the choices that are allowed,
// and all stand in for them.
std::vector<bool> StepsTaken(const Formulas& formulas, const Columns& settings) {
  const Columns goes_on = formulas.Evaluate(std::array{formulas.goes_on()}, settings);
  std::vector<bool> taken;
  for (const double value : goes_on[0]) taken.push_back(std::abs(value) > 0);
  if (std::ranges::count(taken, true) == 0) taken.flip();
  return taken;
}

// What one formula does along a tail, in one setting of the other inputs.
struct Profile {
  // How its values end.
  enum class End { kFinite, kOverflow, kInfinite, kUndefined };

  double last() const { return masses[count - 1]; }
  bool moves_early() const { return count > 4 && masses[4] > 0; }

  // Whether more than `share` of the largest mass is left at the last score.
  bool IsHeavy(double share) const {
    if (count <= 4 || last() <= share * peak) return false;
    // What only starts to move out there is a rare event, unless it grows as fast as its chance
    // falls.
    return moves_early() || (masses[count - 2] > 0 && last() > masses[count - 2] / 10);
  }

  // The chance of passing each score, times how far the formula has moved by then, for as long as
  // it has a finite value.
  Scores masses = {};
  size_t count = 0;
  double peak = 0;
  End end = End::kFinite;
  // Whether it had fallen by then.
  bool loss = false;
};

// One tail of one draw.
class Tail {
 public:
  Tail(const Formulas& formulas, const Program& watched, size_t draw, double sign)
      : formulas_(formulas), watched_(watched), draw_(draw), sign_(sign) {
    const NoiseLaw& law = formulas.programs().noise[draw];
    const auto* uniform = std::get_if<UniformNoise>(&formulas.spec().noise[draw].distribution);
    crowded_ = uniform && (sign > 0 ? uniform->max : uniform->min) != 0;
    reach_ = law.continuous() ? kShortestReach : NoiseLaw::kUsualScore;
    for (const double score : law.continuous() ? kScores : kListedScores) {
      if (crowded_ && score > kLastDistinctScore) break;
      scores_.push_back(score);
      chances_.push_back(NormalCdf(-score));
      draws_.push_back(sign * score);
    }
    law.FromNormals(draws_, draws_);
  }

  double reach() const { return sign_ * reach_; }
  double unresolved() const { return unresolved_; }
  double unsampled() const { return unsampled_; }

  // `taken` says in which of the settings a step is.
  absl::Status Follow(const Columns& settings, const std::vector<bool>& taken, double negligible) {
    const Columns values = watched_.Run(AlongTail(settings));
    for (size_t output = 0; output < values.count(); ++output) {
      const Role role = RoleOf(output, formulas_);
      const std::vector<Profile> profiles = Profiles(values[output]);
      double mean_peak = 0;
      for (const Profile& profile : profiles) mean_peak += profile.peak / profiles.size();
      for (size_t row = 0; row < profiles.size(); ++row) {
        const Profile& profile = profiles[row];
        const double peak = std::max(profile.peak, mean_peak);
        const double dropped = std::clamp(role == Role::kNextState ? kInfinity : negligible,
                                          kRoundedMass * peak, kNegligibleMass * peak);
        Extend(profile, dropped);
        if (!taken[row] || !RunsOn(profile, role)) continue;
        if (profile.IsHeavy(role == Role::kReward ? kUnreachableMass : kUnreachableNextMass)) {
          if (!IsShunned(profile, role, settings, row)) return NoMean(role, settings, row);
        } else if (profile.moves_early()) {
          NoteShares(profile, peak, dropped);
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  // Each setting at each score, setting after setting.
  Columns AlongTail(const Columns& settings) const {
    RowPoints points;
    for (uint32_t row = 0; row < settings.rows(); ++row) {
      for (const double draw : draws_) points.push_back({row, draw});
    }
    return Along(settings, formulas_.draw_input(draw_), points);
  }

  std::vector<Profile> Profiles(std::span<const double> values) const {
    std::vector<Profile> profiles(values.size() / scores_.size());
    for (size_t row = 0; row < profiles.size(); ++row) {
      const std::span<const double> own = values.subspan(row * scores_.size(), scores_.size());
      Profile& profile = profiles[row];
      double change = 0;
      for (; profile.count < own.size(); ++profile.count) {
        const double next = own[profile.count] - own[0];
        if (!std::isnan(next)) profile.loss = next < 0;
        if (!std::isfinite(next)) {
          using enum Profile::End;
          profile.end = change > kVast ? kOverflow : std::isinf(next) ? kInfinite : kUndefined;
          break;
        }
        change = std::abs(next);
        profile.masses[profile.count] = change * chances_[profile.count];
      }
      profile.peak = std::ranges::max(profile.masses);
    }
    return profiles;
  }

  void Extend(const Profile& profile, double dropped) {
    for (size_t score = 0; score < profile.count; ++score) {
      if (profile.masses[score] <= dropped) continue;
      reach_ = std::max(reach_, scores_[std::min(score + 1, scores_.size() - 1)]);
    }
  }

  void NoteShares(const Profile& profile, double peak, double dropped) {
    if (profile.last() > dropped) unresolved_ = std::max(unresolved_, profile.last() / peak);
    const double beyond = std::ranges::max(std::span(profile.masses).subspan(kLastSampled));
    unsampled_ = std::max(unsampled_, beyond / peak);
  }

  // Whether a mean that is needed lies partly beyond the profile. A formula that is not defined
  // there is a fault of another kind, as is a next state at which a payoff is infinite.
  static bool RunsOn(const Profile& profile, Role role) {
    if (role == Role::kNextState || profile.end == Profile::End::kUndefined) return false;
    return role == Role::kReward || profile.end != Profile::End::kInfinite;
  }

  // Whether a loss with no mean does no harm, since it is so large that a policy keeps clear of it,
  // and one can.
  bool IsShunned(const Profile& profile, Role role, const Columns& settings, size_t row) const {
    if (!profile.loss || profile.end == Profile::End::kFinite) return false;
    const MarkovPrograms& programs = formulas_.programs();
    if (programs.actions.size() == 1 && formulas_.control_count() == 0) return false;
    if (role == Role::kNextPayoff || programs.going_on.size() < programs.actions.size())
      return true;
    // The same state and draws, with other choices.
    Columns others = settings;
    for (size_t input = 0; input < others.count(); ++input) {
      if (input == formulas_.action_input() || input == formulas_.index_input()) continue;
      std::ranges::fill(others[input], settings[input][row]);
    }
    SampleControls(formulas_, kAtEnds, others);
    const std::vector<bool> taken = StepsTaken(formulas_, others);
    const Columns values = watched_.Run(AlongTail(others));
    const std::vector<Profile> profiles = Profiles(values[0]);
    for (size_t other = 0; other < profiles.size(); ++other) {
      const Profile& own = profiles[other];
      if (taken[other] && own.count > 0 && !own.IsHeavy(kUnreachableMass)) return true;
    }
    return false;
  }

  absl::Status NoMean(Role role, const Columns& settings, size_t row) const {
    const MarkovSpec& spec = formulas_.spec();
    std::vector<std::string> state;
    for (const StateVariable& variable : spec.state) {
      state.push_back(absl::StrCat(variable.name, " = ", NumberText(settings[state.size()][row])));
    }
    // A law may fall as its draw rises.
    const Columns noise = formulas_.Evaluate({&formulas_.programs().noise_values[draw_], 1},
                                             Along(settings, formulas_.draw_input(draw_),
                                                   {{static_cast<uint32_t>(row), draws_.front()},
                                                    {static_cast<uint32_t>(row), draws_.back()}}));
    return absl::FailedPreconditionError(absl::StrCat(
        role == Role::kReward ? formulas_.programs().drawn_reward.field
                              : "what the next state pays",
        " has no mean that can be computed where ", absl::StrJoin(state, ", "), ": the ",
        noise[0][1] > noise[0][0] ? "upper" : "lower", " tail of the noise '",
        spec.noise[draw_].name, "' never stops adding to it",
        crowded_ ? ". If it has one, put that tail where a uniform draw nears 0, where numbers are "
                   "finest"
                 : ""));
  }

  const Formulas& formulas_;
  const Program& watched_;
  const size_t draw_;
  const double sign_;
  bool crowded_ = false;
  std::vector<double> scores_;
  // For each score, the chance of passing it, and the draw there.
  std::vector<double> chances_;
  std::vector<double> draws_;
  double reach_ = 0;
  double unresolved_ = 0;
  double unsampled_ = 0;
};

}  // namespace

absl::StatusOr<Tails> FollowTails(Formulas& formulas, double negligible) {
  const std::vector<NodeId> nodes = WatchedFormulas(formulas);
  const Program watched(formulas.graph(), nodes, formulas.inputs());
  const Columns settings =
      SampleInputs(formulas, formulas.spec().box(),
                   {std::max(kSettings, formulas.programs().actions.size()), kAtEnds});
  const std::vector<bool> taken = StepsTaken(formulas, settings);
  Tails tails;
  for (size_t draw = 0; draw < formulas.draw_count(); ++draw) {
    Tail low(formulas, watched, draw, -1);
    Tail high(formulas, watched, draw, 1);
    KTD_RETURN_IF_ERROR(low.Follow(settings, taken, negligible));
    KTD_RETURN_IF_ERROR(high.Follow(settings, taken, negligible));
    tails.reaches.push_back({low.reach(), high.reach()});
    tails.unresolved = std::max({tails.unresolved, low.unresolved(), high.unresolved()});
    tails.unsampled = std::max({tails.unsampled, low.unsampled(), high.unsampled()});
  }
  return tails;
}

}  // namespace kerneltd::lattice
