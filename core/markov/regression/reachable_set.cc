#include "core/markov/regression/reachable_set.h"

#include <algorithm>
#include <cmath>

#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/pilot_simulation.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Without a horizon, the usual box is that of the first 1 / (1 - discount) steps, or this many.
constexpr int kUsualSteps = 64;
// Enough for a discount of 0.9999. With none, this is only how far a wandering process is followed.
constexpr int kMaxReachSteps = 1 << 17;
constexpr int kUndiscountedReachSteps = 1 << 14;
// Steps discounted below this cannot change a value by as much as the default tolerance.
constexpr double kNegligibleDiscount = 1e-6;
// Stronger noise takes a few hundred paths as far as one path in a billion would go.
constexpr double kReachNoiseFactor = 1.5;
// How far paths are followed, in widths of the box they start from. A poor policy can drive a
// process to infinity, and nobody wants answers there.
constexpr double kUsualWidths = 8;
constexpr double kUsualWidthsWithHorizon = 1000;
constexpr double kReachWidths = 1e4;
// A margin around the box is cheap to double if it is less than this share of the box's width.
constexpr double kThinMargin = 0.25;
// So is any margin of a table with this many states.
constexpr double kSmallTable = 2048;

// How long paths have to show an escape, and how many actions are tried.
constexpr int kEscapeSteps = 1024;
constexpr size_t kEscapeActions = 5;

void Widen(Box& box, const Box& other) { std::ranges::transform(box, other, box.begin(), Hull); }

bool IsSmallTable(const MarkovSpec& spec, const Box& reach) {
  double states = 1;
  for (const Interval& side : reach) states *= side.width() + 1;
  return states <= kSmallTable && std::ranges::all_of(spec.state, &StateVariable::integer);
}

// The error estimate hardly sees what lies past the reach, and few paths start near any one side.
// So a cheap margin is explored again from its edge, which about squares the chance of passing it.
absl::Status WidenCheapMargins(const MarkovProblem& problem, int steps, ProgressMonitor& monitor,
                               Box& reach) {
  const Box box = problem.spec().box();
  const bool small = IsSmallTable(problem.spec(), reach);
  std::vector<Side> cheap;
  for (const Side& side : AllSides(box.size())) {
    const Interval own = box[side.variable];
    const double margin = std::abs(reach[side.variable].*side.end - own.*side.end);
    // A variable that stays positive may get a logarithmic scale, on which it is far to zero.
    const double size =
        reach[side.variable].low > 0 ? std::min(own.width(), own.*side.end) : own.width();
    if (margin > 0 && (small || margin < kThinMargin * size)) cheap.push_back(side);
  }
  if (cheap.empty()) return absl::OkStatus();
  PilotSimulation plan{box, steps, kReachNoiseFactor, kReachWidths};
  for (const auto& [variable, end] : cheap) plan.start[variable].*end = reach[variable].*end;
  const absl::StatusOr<std::vector<Box>> hulls =
      RunPilot(problem, plan, nullptr, RandomStream(0).Substream(2), monitor);
  // The formulas need not be defined out there.
  if (absl::IsInvalidArgument(hulls.status())) return absl::OkStatus();
  KTD_RETURN_IF_ERROR(hulls.status());
  for (const auto& [variable, end] : cheap) reach[variable].*end = hulls->back()[variable].*end;
  return absl::OkStatus();
}

// Whether mostly keeping to one of a few actions escapes past `side` from `end`.
absl::StatusOr<bool> CanEscape(const MarkovProblem& problem, Side side, double end,
                               ProgressMonitor& monitor) {
  PilotSimulation plan{problem.spec().box(), kEscapeSteps, 1, kReachWidths};
  plan.start[side.variable] = {end, end};
  const size_t actions = problem.programs().going_on.size();
  const size_t tries = std::min(actions, kEscapeActions);
  for (size_t i = 0; i < tries; ++i) {
    const auto keep_to = [&](int /*step*/, const Columns& states, std::vector<int>& choices) {
      choices.assign(states.rows(),
                     static_cast<int>(i * (actions - 1) / std::max<size_t>(tries - 1, 1)));
      return absl::OkStatus();
    };
    const absl::StatusOr<bool> escapes = Escapes(problem, plan, keep_to, side, monitor);
    // The formulas need not be defined out there.
    if (absl::IsInvalidArgument(escapes.status())) continue;
    if (!escapes.ok() || *escapes) return escapes;
  }
  return false;
}

// Also doubles each escape's distance from the box, which about squares the chance of coming back.
absl::Status FindEscapes(const MarkovProblem& problem, ProgressMonitor& monitor,
                         ReachableSet& reachable) {
  const Box box = problem.spec().box();
  Box& reach = reachable.reach.back();
  for (const Side& side : AllSides(box.size())) {
    const size_t variable = side.variable;
    const double end = reach[variable].*side.end;
    if (!side.IsPast(box[variable], end)) continue;
    KTD_ASSIGN_OR_RETURN(const bool escapes, CanEscape(problem, side, end, monitor));
    if (!escapes) continue;
    reachable.escapes.push_back(side);
    // A variable that shrinks toward zero must not cross it.
    const double further = 2 * end - box[variable].*side.end;
    if (std::abs(end) > std::abs(box[variable].*side.end)) reach[variable].*side.end = further;
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Side> AllSides(size_t variable_count) {
  std::vector<Side> sides;
  for (size_t variable = 0; variable < variable_count; ++variable) {
    sides.push_back({variable, &Interval::low});
    sides.push_back({variable, &Interval::high});
  }
  return sides;
}

absl::StatusOr<ReachableSet> FindReachableSet(const MarkovProblem& problem,
                                              ProgressMonitor& monitor) {
  const MarkovSpec& spec = problem.spec();
  const auto explore = [&](const PilotSimulation& plan, uint64_t label) {
    return RunPilot(problem, plan, nullptr, RandomStream(0).Substream(label), monitor);
  };
  ReachableSet reachable;
  if (spec.horizon > 0) {
    const int steps = static_cast<int>(spec.horizon);
    KTD_ASSIGN_OR_RETURN(reachable.usual,
                         explore({spec.box(), steps, 1, kUsualWidthsWithHorizon}, 0));
    KTD_ASSIGN_OR_RETURN(reachable.reach,
                         explore({spec.box(), steps, kReachNoiseFactor, kReachWidths}, 1));
    reachable.reach.resize(std::max(reachable.reach.size(), reachable.usual.size()),
                           reachable.reach.back());
    for (size_t step = 0; step < reachable.reach.size(); ++step) {
      Widen(reachable.reach[step], BoxAt(reachable.usual, step));
    }
    return reachable;
  }
  const auto steps_up_to = [](double steps, int limit) {
    return static_cast<int>(std::ceil(std::clamp<double>(steps, 1, limit)));
  };
  const int usual_steps = steps_up_to(1 / (1 - spec.discount), kUsualSteps);
  KTD_ASSIGN_OR_RETURN(reachable.usual, explore({spec.box(), usual_steps, 1, kUsualWidths}, 0));
  reachable.usual = {reachable.usual.back()};
  // With no noise to strengthen, going further would repeat the same search.
  if (spec.noise.empty() && usual_steps == kUsualSteps && reachable.usual.back() == spec.box()) {
    return ReachableSet{reachable.usual, reachable.usual};
  }
  const int reach_steps =
      steps_up_to(-std::log(kNegligibleDiscount) / std::abs(std::log(spec.discount)),
                  spec.discount < 1 ? kMaxReachSteps : kUndiscountedReachSteps);
  KTD_ASSIGN_OR_RETURN(
      reachable.reach,
      explore({reachable.usual.back(), reach_steps, kReachNoiseFactor, kReachWidths}, 1));
  reachable.reach = {reachable.reach.back()};
  KTD_RETURN_IF_ERROR(WidenCheapMargins(problem, reach_steps, monitor, reachable.reach.back()));
  if (spec.discount == 1) KTD_RETURN_IF_ERROR(FindEscapes(problem, monitor, reachable));
  return reachable;
}

}  // namespace kerneltd
