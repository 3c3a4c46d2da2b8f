#include "core/recorded/accuracy/extrapolation_error.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/mdp/lookahead.h"
#include "core/recorded/accuracy/replay.h"
#include "core/recorded/learners/moments.h"
#include "core/support/mean.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The paths make this many moves over the number of variables, which takes some milliseconds.
constexpr size_t kMoves = 8192;
constexpr size_t kFewestMoves = 512;
constexpr size_t kRowsPerMove = 4;
// Paths that share a start are averaged, so that a rare excursion counts by its chance.
constexpr size_t kPathsPerStart = 4;
constexpr size_t kFewestStarts = 2;
// They last this many times the steps that the discount looks ahead, if the moves allow.
constexpr double kHorizons = 2;
// Of each action, to measure its variation on.
constexpr size_t kVariationRows = 1024;
// In units: about how far the ends of a record are from its middle.
constexpr double kHalfWidth = 2;
// Nothing in the record can show that a straight line stays straight, so it is taken to bend by
// this share of its slope.
constexpr double kUnseenBend = 0.05;

// How a quantity varies along one variable, as slope * u + bend * u^2 at u units from the middle of
// the record. Neither is negative.
struct Variation {
  double slope = 0;
  double bend = 0;
};

// For each variable, from one fit of them all.
std::vector<Variation> FitVariations(const Record& record, const Columns& states,
                                     std::span<const double> targets) {
  const size_t size = states.count();
  std::vector<double> middles;
  for (size_t axis = 0; axis < size; ++axis) middles.push_back(Mean(states[axis]));
  Moments moments(1 + 2 * size, 1);
  std::vector<double> terms(2 + 2 * size, 1);
  for (size_t row = 0; row < states.rows(); ++row) {
    for (size_t axis = 0; axis < size; ++axis) {
      terms[1 + axis] = (states[axis][row] - middles[axis]) / record.units[axis];
      terms[1 + size + axis] = terms[1 + axis] * terms[1 + axis];
    }
    terms.back() = targets[row] - targets[0];
    moments.Add(terms);
  }
  moments.Fit();
  const std::vector<double> coefficients = moments.Coefficients(0);
  std::vector<Variation> variations;
  for (size_t axis = 0; axis < size; ++axis) {
    variations.push_back(
        {std::abs(coefficients[1 + axis]), std::abs(coefficients[1 + size + axis])});
  }
  return variations;
}

// Of what a step under `action` is worth: its reward, or its share of the action's value, which
// shows a variable that pays only through others. Where the process may end, a reward's whole size
// is at stake too.
std::vector<Variation> StepVariations(const Record& record, const RecordFit& fit, size_t action,
                                      std::span<const uint32_t> listed) {
  std::vector<size_t> rows;
  std::vector<double> rewards;
  for (size_t i = 0; i < listed.size(); i += listed.size() / kVariationRows + 1) {
    rows.push_back(listed[i]);
    rewards.push_back(record.rows.rewards[listed[i]]);
  }
  Columns states;
  SelectRows(record.rows.states, rows, states);
  Columns values;
  fit.action_values(states, values);
  std::vector<Variation> variations = FitVariations(record, states, rewards);
  const std::vector<Variation> of_values = FitVariations(record, states, values[action]);
  const double share = 1 - record.discount;
  const double at_stake = record.ends ? PowerMean(rewards, 2) / (kHalfWidth * kHalfWidth) : 0;
  for (size_t axis = 0; axis < variations.size(); ++axis) {
    Variation& own = variations[axis];
    own = {std::max(own.slope, share * of_values[axis].slope),
           std::max({own.bend, share * of_values[axis].bend, at_stake})};
  }
  return variations;
}

// The error in one step that is `distance` units from the rows along a variable.
double StepError(const Variation& variation, double distance, bool extrapolates) {
  if (distance == 0) return 0;
  if (!extrapolates) return (variation.slope + 2 * kHalfWidth * variation.bend) * distance;
  // A parabola at first, and in the end the slope that it has at the ends of the record.
  const double bend = variation.bend + kUnseenBend * variation.slope;
  return 2 * kHalfWidth * bend * distance * distance / (kHalfWidth + distance);
}

}  // namespace

absl::StatusOr<double> ExtrapolationError(const Record& record, const RecordFit& fit,
                                          bool extrapolates, ProgressMonitor& monitor) {
  const size_t moves = std::max(kMoves / record.dimensions(), kFewestMoves);
  const double horizon = 1 / (1 - record.discount);
  const size_t most_steps = moves / (kFewestStarts * kPathsPerStart);
  const auto steps =
      static_cast<size_t>(std::min<double>(std::ceil(kHorizons * horizon), most_steps));
  const size_t starts = moves / (steps * kPathsPerStart);
  Replay replay(record, record.Sample(kRowsPerMove * moves, Record::kPaths));
  std::vector<std::vector<Variation>> variations;
  for (size_t action = 0; action < record.action_count; ++action) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    variations.push_back(StepVariations(record, fit, action, replay.RowsOf(action)));
  }
  std::vector<size_t> live(starts * kPathsPerStart);
  for (size_t path = 0; path < live.size(); ++path) {
    live[path] = path / kPathsPerStart * record.probes.rows() / starts;
  }
  Columns states;
  SelectRows(record.probes, live, states);
  std::iota(live.begin(), live.end(), 0);

  const RandomStream random = record.random.Substream(Record::kPaths).Substream(0);
  // The later half of the steps stands for all those after it as well.
  const double rest = record.discount < 1 ? std::pow(record.discount, steps) * horizon : 0;
  Columns values;
  std::vector<double> distances(record.dimensions());
  std::vector<double> errors(starts);
  double weight = 1;
  for (size_t step = 0; step < steps && !live.empty(); ++step, weight *= record.discount) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    fit.action_values(states, values);
    const double counted = weight + (2 * step >= steps ? 2 * rest / static_cast<double>(steps) : 0);
    std::erase_if(live, [&](size_t path) {
      const size_t action = record.support.Best(values, states, path);
      const bool goes_on =
          replay.Step(states, path, action, random.Bits(step * states.rows() + path), distances);
      for (size_t axis = 0; axis < distances.size(); ++axis) {
        errors[path / kPathsPerStart] +=
            counted * StepError(variations[action][axis], distances[axis], extrapolates);
      }
      return !goes_on;
    });
  }
  return PowerMean(errors, 2) / kPathsPerStart;
}

}  // namespace kerneltd
