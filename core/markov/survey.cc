#include "core/markov/survey.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/markov/dynamics.h"
#include "core/markov/markov_programs.h"
#include "core/markov/markov_spec.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/bellman.h"
#include "core/solvers/feature_space.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kPaths = 256;
// Late steps matter less, so they keep fewer paths, but never fewer than this.
constexpr size_t kFewestPaths = 16;
// Without a horizon, the usual box is that of the first 1 / (1 - discount) steps, or this many.
constexpr int kUsualSteps = 64;
// Enough for a discount of 0.9999. With none, this is only how far a wandering process is followed.
constexpr int kMaxReachSteps = 1 << 17;
constexpr int kUndiscountedReachSteps = 1 << 14;
// Steps discounted below this cannot change a value by as much as the default tolerance.
constexpr double kNegligibleDiscount = 1e-6;
// Stronger noise takes a few hundred paths as far as one path in a billion would go.
constexpr double kReachNoiseFactor = 1.5;
// As far out as the quadrature goes.
constexpr double kShock = 6.5;
// How far paths are followed, in widths of the box they start from. A poor policy can drive a
// process to infinity, and nobody wants answers there.
constexpr double kUsualWidths = 8;
constexpr double kUsualWidthsWithHorizon = 1000;
constexpr double kReachWidths = 1e4;
// A guide is only roughly right, and the values of the actions that it passes over are wanted too.
constexpr double kUnguidedShare = 0.1;
// Exploring ends once no side has grown by this share while the number of steps doubled.
constexpr double kSettledGrowth = 0.05;

// A side is an escape if this share of the paths from it are past it after this many steps. Without
// a drift, half are.
constexpr double kEscapingShare = 0.7;
constexpr int kEscapeSteps = 1024;
constexpr size_t kEscapeActions = 5;

struct Expedition {
  Box start;
  int steps = 0;
  double noise_factor = 1;
  double widths = 0;
};

// Minus infinity marks an action that is not allowed.
bool Earns(double reward) { return reward != 0 && reward > -kInfinity; }

bool EndsOrEarns(const Observation& observation) {
  const Columns& rewards = observation.known_rewards;
  for (size_t row = 0; row < rewards.rows(); ++row) {
    if (IsTerminal(observation, row)) return true;
  }
  return std::ranges::any_of(std::span(rewards.data(), rewards.count() * rewards.rows()), Earns);
}

class Explorer {
 public:
  Explorer(const MarkovProblem& problem, const Expedition& plan, const Policy& guide,
           const RandomStream& random)
      : problem_(problem),
        spec_(problem.spec()),
        plan_(plan),
        guide_(guide),
        random_(random),
        going_on_(problem.programs().going_on),
        hull_(plan.start) {
    Start();
  }

  // The box of all the states met so far, at each step from 0 on.
  absl::StatusOr<std::vector<Box>> Run(Pacer& pacer) {
    std::vector<Box> hulls = {hull_};
    for (int step = 0; step < plan_.steps && !paths_.empty() && !Settled(hulls); ++step) {
      KTD_RETURN_IF_ERROR(pacer.Check());
      KTD_RETURN_IF_ERROR(Step(step));

      KeepWithinFence(step);
      hulls.push_back(hull_);
    }
    return hulls;
  }

  // Whether most paths drift past `side` of the start, and none ends or earns anything.
  absl::StatusOr<bool> Escapes(Side side, Pacer& pacer) {
    const auto past = [&](double value) { return side.IsPast(plan_.start[side.variable], value); };
    size_t gone = 0;
    for (int step = 0; step < plan_.steps && !paths_.empty(); ++step) {
      KTD_RETURN_IF_ERROR(pacer.Check());
      KTD_RETURN_IF_ERROR(Step(step));
      if (drew_a_reward_ || EndsOrEarns(observation_)) return false;
      // Those that the fence takes out count as they were last seen.
      gone += std::ranges::count_if(states_[side.variable], past);
      KeepWithinFence(step);
      gone -= std::ranges::count_if(states_[side.variable], past);
    }
    return gone + std::ranges::count_if(states_[side.variable], past) >= kEscapingShare * kPaths;
  }

 private:
  // Every fourth path starts in a corner, from where the process goes furthest.
  void Start() {
    states_.Resize(hull_.size(), kPaths);
    random_.Substream(0).Uniforms(0, states_);
    for (size_t i = 0; i < hull_.size(); ++i) {
      for (size_t path = 0; path < kPaths; ++path) {
        double& value = states_[i][path];
        const double share = path % 4 == 0 ? std::round(value) : value;
        value = std::lerp(hull_[i].low, hull_[i].high, share);
        if (spec_.state[i].integer) value = std::round(value);
      }
    }
    for (size_t path = 0; path < kPaths; ++path) paths_.push_back(path);
  }

  // Paths in turn keep to the first action, the last or one of the others, or pick at random. A
  // guided one follows its guide, but for its first step and a few others.
  int Pick(int step, size_t row, double uniform) const {
    const size_t count = going_on_.size();
    if (guide_) {
      const double share = step == 0 ? 1 : kUnguidedShare;
      return uniform < share ? static_cast<int>(uniform / share * count) : advice_[row];
    }
    const auto any = static_cast<size_t>(uniform * count);
    const size_t picks[] = {0, count - 1, paths_[row] / 5 % count, any, any};
    return static_cast<int>(picks[paths_[row] % 5]);
  }

  // Each path takes the first allowed action from its pick on. Those with none end.
  std::vector<std::vector<size_t>> RowsByAction(int step, std::span<const double> uniforms) const {
    const size_t count = going_on_.size();
    std::vector<std::vector<size_t>> rows(count);
    for (size_t row = 0; row < paths_.size() && count > 0; ++row) {
      const int pick = Pick(step, row, uniforms[row]);
      for (size_t tried = 0; tried < count && pick != kStop; ++tried) {
        const size_t action = (pick + tried) % count;
        if (observation_.known_rewards[action][row] == -kInfinity) continue;
        rows[action].push_back(row);
        break;
      }
    }
    return rows;
  }

  absl::Status Step(int step) {
    KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, states_, Stops::kMerged, observation_));
    if (guide_) KTD_RETURN_IF_ERROR(guide_(step, states_, advice_));
    const RandomStream random = random_.Substream(step + 1);
    Columns uniforms(1, paths_.size());
    random.Uniforms(0, uniforms);
    const std::vector<std::vector<size_t>> rows = RowsByAction(step, uniforms[0]);
    size_t survivors = 0;
    for (const std::vector<size_t>& taking : rows) survivors += taking.size();
    Columns next(states_.count(), survivors);
    std::vector<size_t> paths;
    for (size_t action = 0; action < rows.size(); ++action) {
      if (rows[action].empty()) continue;
      SelectRows(states_, rows[action], selected_);
      normals_.Resize(spec_.noise.size(), selected_.rows());
      random.Substream(action).Normals(0, normals_);
      for (double& normal : normals_.all()) {
        normal *= plan_.noise_factor;
      }
      if (step == 0 && plan_.noise_factor > 1) AddShocks(rows[action]);
      KTD_RETURN_IF_ERROR(
          TakeStep(problem_, step, selected_, going_on_[action], normals_, transition_));
      drew_a_reward_ = drew_a_reward_ || std::ranges::any_of(transition_.drawn_rewards, Earns);
      for (size_t i = 0; i < next.count(); ++i) {
        std::ranges::copy(transition_.next_states[i], next[i].begin() + paths.size());
      }
      for (size_t row : rows[action]) paths.push_back(paths_[row]);
    }
    states_ = std::move(next);
    paths_ = std::move(paths);
    return absl::OkStatus();
  }

  // A failure with a chance of one in a million may matter more than all else. So every fourth path
  // starts with the rarest outcome of one draw. Normal draws have no rarest outcome.
  void AddShocks(std::span<const size_t> rows) {
    for (size_t i = 0; i < rows.size() && !spec_.noise.empty(); ++i) {
      const size_t path = paths_[rows[i]];
      const size_t draw = path / 8 % spec_.noise.size();
      if (path % 4 != 1 || std::holds_alternative<NormalNoise>(spec_.noise[draw].distribution)) {
        continue;
      }
      normals_[draw][i] = path / 4 % 2 == 0 ? kShock : -kShock;
    }
  }

  void SetFence() {
    for (size_t i = 0; i < hull_.size(); ++i) {
      Interval side = hull_[i];
      for (double value : states_[i]) side = Hull(side, {value, value});
      const double limit = spec_.state[i].integer ? kMaxIntegerSize : kMaxStateSize;
      // A variable that has yet to move shows no scale at all.
      const double margin = side.width() > 0 ? plan_.widths * side.width() : limit;
      fence_.push_back({std::max(side.low - margin, -limit), std::min(side.high + margin, limit)});
    }
  }

  double Fenced(size_t variable, double value) const {
    // A positive variable may shrink until it underflows, and then has no logarithm.
    const bool positive = value > 0 && !spec_.state[variable].integer;
    if (positive) value = std::max(value, plan_.start[variable].low / plan_.widths);
    return std::clamp(value, fence_[variable].low, fence_[variable].high);
  }

  void KeepWithinFence(int step) {
    // One step shows the process's own scale, which a narrow box does not.
    if (step == 0) SetFence();
    const double weight = spec_.horizon > 0 ? 1 : std::pow(spec_.discount, step / 2.0);
    std::vector<size_t> kept;
    for (size_t row = 0; row < paths_.size(); ++row) {
      bool inside = true;
      for (size_t i = 0; i < hull_.size(); ++i) {
        const double value = Fenced(i, states_[i][row]);
        inside = inside && value == states_[i][row];
        hull_[i] = Hull(hull_[i], {value, value});
      }
      if (inside && (paths_[row] < kFewestPaths || paths_[row] < weight * kPaths)) {
        paths_[kept.size()] = paths_[row];
        kept.push_back(row);
      }
    }
    paths_.resize(kept.size());
    SelectRows(states_, kept, selected_);
    std::swap(states_, selected_);
  }

  bool Settled(const std::vector<Box>& hulls) const {
    // With a horizon, the formulas may change with the step.
    if (spec_.horizon > 0 || std::ssize(hulls) <= kUsualSteps) return false;
    return std::ranges::equal(hull_, hulls[hulls.size() / 2], [](Interval now, Interval before) {
      // A positive variable may be shrinking geometrically, which its width does not show.
      const bool shrinking = now.low > 0 && now.low < (1 - kSettledGrowth) * before.low;
      return now.width() <= (1 + kSettledGrowth) * before.width() && !shrinking;
    });
  }

  const MarkovProblem& problem_;
  const MarkovSpec& spec_;
  const Expedition& plan_;
  Policy guide_;
  RandomStream random_;
  const std::vector<size_t>& going_on_;
  Box hull_;
  Box fence_;
  // The number of the path in each row of `states_`.
  std::vector<size_t> paths_;
  Columns states_;
  std::vector<int> advice_;
  Columns selected_;
  Columns normals_;
  Observation observation_;
  Transition transition_;
  bool drew_a_reward_ = false;
};

void Widen(Box& box, const Box& other) { std::ranges::transform(box, other, box.begin(), Hull); }

// Whether mostly keeping to one of a few actions escapes past `side` from `end`.
absl::StatusOr<bool> CanEscape(const MarkovProblem& problem, Side side, double end, Pacer& pacer) {
  Expedition plan{problem.spec().box(), kEscapeSteps, 1, kReachWidths};
  plan.start[side.variable] = {end, end};
  const size_t actions = problem.programs().going_on.size();
  const size_t tries = std::min(actions, kEscapeActions);
  for (size_t i = 0; i < tries; ++i) {
    const auto keep_to = [&](int /*step*/, const Columns& states, std::vector<int>& choices) {
      choices.assign(states.rows(),
                     static_cast<int>(i * (actions - 1) / std::max<size_t>(tries - 1, 1)));
      return absl::OkStatus();
    };
    const absl::StatusOr<bool> escapes =
        Explorer(problem, plan, keep_to, RandomStream(0)).Escapes(side, pacer);
    // The formulas need not be defined out there.
    if (absl::IsInvalidArgument(escapes.status())) continue;
    if (!escapes.ok() || *escapes) return escapes;
  }
  return false;
}

// Also doubles each escape's distance from the box, which about squares the chance of coming back.
absl::Status FindEscapes(const MarkovProblem& problem, Pacer& pacer, Survey& survey) {
  const Box box = problem.spec().box();
  Box& reach = survey.reach.back();
  for (size_t variable = 0; variable < box.size(); ++variable) {
    for (const Side side : {Side{variable, &Interval::low}, Side{variable, &Interval::high}}) {
      const double end = reach[variable].*side.end;
      if (!side.IsPast(box[variable], end)) continue;
      KTD_ASSIGN_OR_RETURN(const bool escapes, CanEscape(problem, side, end, pacer));
      if (!escapes) continue;
      survey.escapes.push_back(side);
      // A variable that shrinks toward zero must not cross it.
      const double further = 2 * end - box[variable].*side.end;
      if (std::abs(end) > std::abs(box[variable].*side.end)) reach[variable].*side.end = further;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Survey> SurveyProcess(const MarkovProblem& problem, Pacer& pacer,
                                     const Policy& guide) {
  const MarkovSpec& spec = problem.spec();
  const auto explore = [&](const Expedition& plan, uint64_t label) {
    return Explorer(problem, plan, guide, RandomStream(0).Substream(label)).Run(pacer);
  };
  Survey survey;
  if (spec.horizon > 0) {
    const int steps = static_cast<int>(spec.horizon);
    KTD_ASSIGN_OR_RETURN(survey.usual, explore({spec.box(), steps, 1, kUsualWidthsWithHorizon}, 0));
    KTD_ASSIGN_OR_RETURN(survey.reach,
                         explore({spec.box(), steps, kReachNoiseFactor, kReachWidths}, 1));
    survey.reach.resize(std::max(survey.reach.size(), survey.usual.size()), survey.reach.back());
    for (size_t step = 0; step < survey.reach.size(); ++step) {
      Widen(survey.reach[step], BoxAt(survey.usual, step));
    }
    return survey;
  }
  const auto steps_up_to = [](double steps, int limit) {
    return static_cast<int>(std::ceil(std::clamp<double>(steps, 1, limit)));
  };
  const int usual_steps = steps_up_to(1 / (1 - spec.discount), kUsualSteps);
  KTD_ASSIGN_OR_RETURN(survey.usual, explore({spec.box(), usual_steps, 1, kUsualWidths}, 0));
  survey.usual = {survey.usual.back()};
  // With no noise to strengthen, going further would repeat the same search.
  if (spec.noise.empty() && usual_steps == kUsualSteps && survey.usual.back() == spec.box()) {
    return Survey{survey.usual, survey.usual};
  }
  const int reach_steps =
      steps_up_to(-std::log(kNegligibleDiscount) / std::abs(std::log(spec.discount)),
                  spec.discount < 1 ? kMaxReachSteps : kUndiscountedReachSteps);
  KTD_ASSIGN_OR_RETURN(
      survey.reach,
      explore({survey.usual.back(), reach_steps, kReachNoiseFactor, kReachWidths}, 1));
  survey.reach = {survey.reach.back()};
  if (spec.discount == 1) KTD_RETURN_IF_ERROR(FindEscapes(problem, pacer, survey));
  return survey;
}

}  // namespace kerneltd
