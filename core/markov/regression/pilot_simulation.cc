#include "core/markov/regression/pilot_simulation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/formula/crossings.h"
#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/path_step.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kPaths = 256;
// The first step counts in full, so a search for rare moves takes it on more paths, as far as this
// much work allows.
constexpr size_t kMostFirstPaths = 4096;
constexpr double kFirstStepNanoseconds = 1e6;
// Late steps matter less, so they keep fewer paths, but never fewer than this.
constexpr size_t kFewestPaths = 16;
// No factor strengthens the toss of a coin, so on some paths such draws lean one way instead, by
// this many deviations of their sum over all the steps.
constexpr double kLean = 4;
// As far out as the quadrature goes.
constexpr double kShock = 6.5;
// A guide is only roughly right, and the values of the actions that it passes over are wanted too.
constexpr double kUnguidedShare = 0.1;
// After this many steps, exploring ends once no side has grown by this share while the number of
// steps doubled.
constexpr int kFewestSettledSteps = 64;
constexpr double kSettledGrowth = 0.05;
// Nor may it end while paths still stray from the start, however small their steps are beside the
// box. Over this many times the steps a random walk goes 2.8 times as far.
constexpr size_t kStrayingSteps = 8;
constexpr double kSettledStraying = 1.5;
// A side is an escape if this share of the paths from it end up past it. Without a drift, half do.
constexpr double kEscapingShare = 0.7;

// Of an end of the box. It leaves room for a step that loses six digits to cancellation.
constexpr double kRoundingShare = 1e-10;

// Minus infinity marks an action that is not allowed.
bool Earns(double reward) { return reward != 0 && reward > -kInfinity; }

bool EndsOrEarns(const Observation& observation) {
  const Columns& rewards = observation.known_rewards;
  for (size_t row = 0; row < rewards.rows(); ++row) {
    if (IsTerminal(observation, row)) return true;
  }
  return std::ranges::any_of(rewards.all(), Earns);
}

// For each draw. A normal one counts as a coin if it moves the state only through steps.
std::vector<double> Leans(const MarkovProblem& problem) {
  const MarkovSpec& spec = problem.spec();
  const std::vector<Dependence> dependence =
      FindDependence(problem.programs().graph, spec.state.size());
  uint64_t followed = 0;
  for (const CompiledFormula& next : problem.programs().next_state) {
    followed |= dependence[next.node].follows;
  }
  std::vector<double> leans;
  for (size_t draw = 0; draw < spec.noise.size(); ++draw) {
    const bool normal = std::holds_alternative<NormalNoise>(spec.noise[draw].distribution);
    leans.push_back(normal && (followed >> draw & 1) != 0 ? 0 : kLean);
  }
  return leans;
}

size_t FirstPaths(const MarkovProblem& problem) {
  if (problem.spec().noise.empty()) return kPaths;
  const double each = ObservationNanoseconds(problem) + problem.programs().step.size();
  return std::clamp(static_cast<size_t>(kFirstStepNanoseconds / each), kPaths, kMostFirstPaths);
}

class PilotPaths {
 public:
  PilotPaths(const MarkovProblem& problem, const PilotSimulation& plan, const Policy& guide,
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

  absl::StatusOr<std::vector<Box>> Run(ProgressMonitor& monitor) {
    std::vector<Box> hulls = {hull_};
    for (int step = 0; step < plan_.steps && !paths_.empty() && !Settled(hulls); ++step) {
      KTD_RETURN_IF_ERROR(monitor.Check());
      KTD_RETURN_IF_ERROR(Step(step));
      KeepWithinFence(step);
      hulls.push_back(hull_);
    }
    return hulls;
  }

  absl::StatusOr<bool> Escapes(Side side, ProgressMonitor& monitor) {
    const auto past = [&](double value) { return side.IsPast(plan_.start[side.variable], value); };
    size_t gone = 0;
    for (int step = 0; step < plan_.steps && !paths_.empty(); ++step) {
      KTD_RETURN_IF_ERROR(monitor.Check());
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
    const size_t count = plan_.noise_factor > 1 ? FirstPaths(problem_) : kPaths;
    states_.Resize(hull_.size(), count);
    random_.Substream(0).Uniforms(0, states_);
    for (size_t i = 0; i < hull_.size(); ++i) {
      for (size_t path = 0; path < count; ++path) {
        double& value = states_[i][path];
        const double share = path % 4 == 0 ? std::round(value) : value;
        value = std::lerp(hull_[i].low, hull_[i].high, share);
        if (spec_.state[i].integer) value = std::round(value);
      }
    }
    // A guide is there to narrow a reach that costs too much.
    if (plan_.noise_factor > 1 && !guide_) leans_ = Leans(problem_);
    for (size_t path = 0; path < count; ++path) {
      paths_.push_back(path);
      leanings_.push_back(random_.Bits(path));
    }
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
  RowsByAction PickActions(int step, std::span<const double> uniforms) const {
    const size_t count = going_on_.size();
    RowsByAction rows(count);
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
    const RowsByAction rows = PickActions(step, uniforms[0]);
    const auto advance = [&](int action, const Columns& from, Transition& transition) {
      normals_.Resize(spec_.noise.size(), from.rows());
      random.Substream(action).Normals(0, normals_);
      Lean(rows[action]);
      for (double& normal : normals_.all()) normal *= plan_.noise_factor;
      if (step == 0 && plan_.noise_factor > 1) AddShocks(rows[action]);
      KTD_RETURN_IF_ERROR(TakeStep(problem_, step, from, going_on_[action], normals_, transition));
      drew_a_reward_ = drew_a_reward_ || std::ranges::any_of(transition.drawn_rewards, Earns);
      return absl::OkStatus();
    };
    KTD_RETURN_IF_ERROR(StepPaths(rows, advance, states_, paths_));
    UndoRoundingPastTheBox();
    return absl::OkStatus();
  }

  // Rounding can take a probability just past 1, from where its update would drive it anywhere.
  void UndoRoundingPastTheBox() {
    for (size_t i = 0; i < box_.size(); ++i) {
      for (double& value : states_[i]) {
        const double within = std::clamp(value, box_[i].low, box_[i].high);
        if (std::abs(value - within) < kRoundingShare * std::abs(within)) value = within;
      }
    }
  }

  // The paths that start in corners lean, each draw of each in a direction of its own.
  void Lean(std::span<const size_t> rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t path = paths_[rows[i]];
      if (path % 4 != 0) continue;
      for (size_t draw = 0; draw < leans_.size(); ++draw) {
        const double lean = std::min(leans_[draw] / std::sqrt(plan_.steps), 1.0);
        normals_[draw][i] += (leanings_[path] >> draw & 1) != 0 ? lean : -lean;
      }
    }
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

  bool StillStrays(const Box& earlier) const {
    for (size_t i = 0; i < hull_.size(); ++i) {
      for (const auto end : {&Interval::low, &Interval::high}) {
        const auto distance = [&](const Box& box) {
          return std::abs(box[i].*end - plan_.start[i].*end);
        };
        if (distance(hull_) > kSettledStraying * distance(earlier)) return true;
      }
    }
    return false;
  }

  bool Settled(const std::vector<Box>& hulls) const {
    // With a horizon, the formulas may change with the step.
    if (spec_.horizon > 0 || std::ssize(hulls) <= kFewestSettledSteps) return false;
    if (StillStrays(hulls[hulls.size() / kStrayingSteps])) return false;
    return std::ranges::equal(hull_, hulls[hulls.size() / 2], [](Interval now, Interval before) {
      // A positive variable may be shrinking geometrically, which its width does not show.
      const bool shrinking = now.low > 0 && now.low < (1 - kSettledGrowth) * before.low;
      return now.width() <= (1 + kSettledGrowth) * before.width() && !shrinking;
    });
  }

  const MarkovProblem& problem_;
  const MarkovSpec& spec_;
  const Box box_ = spec_.box();
  const PilotSimulation& plan_;
  Policy guide_;
  RandomStream random_;
  const std::vector<size_t>& going_on_;
  Box hull_;
  Box fence_;
  // The number of the path in each row of `states_`.
  std::vector<size_t> paths_;
  std::vector<double> leans_;
  // By a path's number, a bit for each draw.
  std::vector<uint64_t> leanings_;
  Columns states_;
  std::vector<int> advice_;
  Columns selected_;
  Columns normals_;
  Observation observation_;
  bool drew_a_reward_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Box>> RunPilot(const MarkovProblem& problem, const PilotSimulation& plan,
                                          const Policy& guide, const RandomStream& random,
                                          ProgressMonitor& monitor) {
  return PilotPaths(problem, plan, guide, random).Run(monitor);
}

absl::StatusOr<bool> Escapes(const MarkovProblem& problem, const PilotSimulation& plan,
                             const Policy& guide, Side side, ProgressMonitor& monitor) {
  return PilotPaths(problem, plan, guide, RandomStream(0)).Escapes(side, monitor);
}

}  // namespace kerneltd
