#include "core/markov/narrow_errors.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <utility>

#include "core/markov/dynamics.h"
#include "core/markov/landmarks.h"
#include "core/markov/markov_spec.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Distances from an end, as shares of the box. One case in a million people is an ordinary state.
constexpr std::array kEndShares = {1e-4, 1e-5, 1e-6, 1e-7};
// A path may meet the same residual several times before it leaves, so paths are followed from one
// that is this much too small to count by itself.
constexpr double kRepeats = 4;
// The fewest that MeasureAccuracy takes.
constexpr size_t kFollowedStates = 16;

// States to look at, and for each the end that it is near, if those are what they are for.
struct Suspects {
  int step = 0;
  Columns states;
  std::vector<BoxEnd> ends;
};

Suspects NearEnds(const FormulaProcess& process) {
  const MarkovSpec& spec = process.problem().spec();
  Suspects suspects;
  std::vector<double> values;
  for (size_t i = 0; i < spec.state.size(); ++i) {
    if (spec.state[i].integer || process.axes()[i].levelled) continue;
    const auto [low, high] = spec.state[i].box;
    for (const double share : kEndShares) {
      suspects.ends.insert(suspects.ends.end(), {{i, low}, {i, high}});
      values.insert(values.end(), {low + share * (high - low), high - share * (high - low)});
    }
  }
  if (values.empty()) return suspects;
  suspects.states = process.StatesIn(spec.box(), values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    suspects.states[suspects.ends[row].variable][row] = values[row];
  }
  return suspects;
}

// Zero unless it is above `ignored`.
absl::StatusOr<NarrowError> ErrorAt(const Suspects& suspects, const FormulaProcess& process,
                                    std::span<const KernelExpansion> continuation, double ignored,
                                    const AccuracyEffort& effort, const RandomStream& random,
                                    Pacer& pacer) {
  Columns states = suspects.states;
  if (states.rows() == 0) return NarrowError();
  SetSides(process.problem(), suspects.step, states);
  KTD_ASSIGN_OR_RETURN(
      const std::vector<double> residuals,
      FirstResiduals(process, continuation, suspects.step, states, effort, random, pacer));
  const size_t worst = std::ranges::max_element(residuals) - residuals.begin();
  if (!(kRepeats * residuals[worst] > ignored)) return NarrowError();

  Columns starts;
  SelectRows(states, std::vector(kFollowedStates, worst), starts);
  KTD_ASSIGN_OR_RETURN(
      const Accuracy accuracy,
      MeasureAccuracy(process, continuation, suspects.step, starts, effort, random, pacer));
  NarrowError found{.error = std::max(accuracy.error, residuals[worst])};
  if (!(found.error > ignored)) return NarrowError();
  if (!suspects.ends.empty()) found.end = suspects.ends[worst];
  return found;
}

}  // namespace

absl::StatusOr<NarrowError> FindNarrowError(const FormulaProcess& process,
                                            const std::vector<Box>& regions,
                                            std::span<const KernelExpansion> continuation,
                                            double ignored, const AccuracyEffort& effort,
                                            const RandomStream& random, Pacer& pacer) {
  std::set<int> steps = {0, process.shape().horizon.value_or(1) - 1};
  std::ranges::copy(StepsBeforeDates(process.problem()), std::inserter(steps, steps.end()));
  std::vector<Suspects> groups = {NearEnds(process)};
  for (const int step : steps) {
    KTD_ASSIGN_OR_RETURN(Columns states, Landmarks(process, step, BoxAt(regions, step), pacer));
    CloseUpToEnds(process.problem().spec(), process.axes(), states);
    groups.push_back({step, std::move(states)});
  }
  NarrowError worst;
  for (const Suspects& suspects : groups) {
    const absl::StatusOr<NarrowError> found = ErrorAt(
        suspects, process, continuation, std::max(ignored, worst.error), effort, random, pacer);
    // A formula such as sin(x) / x has no value at one point, which need not fail the job.
    if (absl::IsInvalidArgument(found.status())) continue;
    KTD_RETURN_IF_ERROR(found.status());
    if (found->error > worst.error) worst = *found;
  }
  return worst;
}

}  // namespace kerneltd
