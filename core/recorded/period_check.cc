#include "core/recorded/period_check.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/recorded/record.h"
#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "core/support/wrap.h"

// With the right period, wrapping only brings like states together, so a row's nearest neighbour
// foretells its reward and its step at least as well as before. With a wrong one it does far worse.

namespace kerneltd {
namespace {

constexpr size_t kSampleSize = 1024;
// The rows that wrapping harms must outnumber those that it helps by this factor, and by this many
// deviations of a fair count.
constexpr double kLeastRatio = 3;
constexpr double kLeastDeviations = 5;
// A share of the numbers compared, below which a difference may be rounding.
constexpr double kRounding = 1e-6;

Interval RangeOf(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

// Each variable in shares of its range, and wrapped if it has a period and is not `unwrapped`.
Columns PlacesOf(const RecordedRows& rows, std::span<const std::optional<Interval>> periods,
                 std::optional<size_t> unwrapped) {
  Columns places = rows.states;
  for (size_t axis = 0; axis < places.count(); ++axis) {
    if (periods[axis] && axis != unwrapped) {
      for (double& place : places[axis]) place = Wrap(place, *periods[axis]);
    }
    const double width = RangeOf(places[axis]).width();
    for (double& place : places[axis]) place = width > 0 ? place / width : 0;
  }
  return places;
}

// For each row, the nearest other one with its action, or else itself.
std::vector<size_t> NearestRows(const RecordedRows& rows, const Columns& places) {
  std::vector<size_t> neighbours(rows.size());
  std::vector<double> distances(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t other = 0; other < rows.size(); ++other) {
      distances[other] = other != row && rows.actions[other] == rows.actions[row] ? 0 : kInfinity;
    }
    for (size_t axis = 0; axis < places.count(); ++axis) {
      const std::span<const double> own = places[axis];
      for (size_t other = 0; other < rows.size(); ++other) {
        distances[other] += (own[other] - own[row]) * (own[other] - own[row]);
      }
    }
    const auto nearest = std::ranges::min_element(distances);
    neighbours[row] = *nearest < kInfinity ? nearest - distances.begin() : row;
  }
  return neighbours;
}

// Takes a row's `offered` neighbour only if it is as near in every variable as the `held` one.
// Along one path, the next step is nearer in a slow variable than any row of another turn.
std::vector<size_t> NoFurther(const Columns& places, std::vector<size_t> offered,
                              std::span<const size_t> held) {
  for (size_t axis = 0; axis < places.count(); ++axis) {
    const std::span<const double> own = places[axis];
    for (size_t row = 0; row < own.size(); ++row) {
      if (std::abs(own[offered[row]] - own[row]) > std::abs(own[held[row]] - own[row]))
        offered[row] = held[row];
    }
  }
  return offered;
}

// Whether the neighbours `after` wrapping foretell `values` far worse than those `before`. Values
// that differ by `period` are alike.
bool IsHarmed(std::span<const double> values, double period, double rounding,
              std::span<const size_t> before, std::span<const size_t> after) {
  double harmed = 0;
  double helped = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    const auto miss = [&](size_t other) {
      return std::abs(std::remainder(values[other] - values[row], period));
    };
    const double loss = miss(after[row]) - miss(before[row]);
    if (loss > rounding) ++harmed;
    if (loss < -rounding) ++helped;
  }
  return harmed > kLeastRatio * helped &&
         harmed - helped > kLeastDeviations * std::sqrt(harmed + helped);
}

}  // namespace

absl::Status CheckPeriods(const RecordedProblem& problem) {
  if (problem.periods.empty()) return absl::OkStatus();
  const RecordedRows rows =
      problem.rows->Select(SampleRows(problem.rows->size(), kSampleSize, RandomStream(0)));
  const Columns wrapped = PlacesOf(rows, problem.periods, std::nullopt);
  std::vector<size_t> nearest;
  for (size_t axis = 0; axis < problem.periods.size(); ++axis) {
    const std::optional<Interval>& period = problem.periods[axis];
    if (!period || RangeOf(rows.states[axis]).width() < period->width()) continue;
    if (nearest.empty()) nearest = NearestRows(rows, wrapped);
    const std::vector<size_t> before = NearestRows(rows, PlacesOf(rows, problem.periods, axis));
    const std::vector<size_t> after = NoFurther(wrapped, nearest, before);
    std::vector<double> steps(rows.size());
    std::ranges::transform(rows.next_states[axis], rows.states[axis], steps.begin(), std::minus());
    if (!IsHarmed(rows.rewards, kInfinity, kRounding * RangeOf(rows.rewards).width(), before,
                  after) &&
        !IsHarmed(steps, period->width(), kRounding * period->width(), before, after)) {
      continue;
    }
    const Interval range = RangeOf(problem.rows->states[axis]);
    return absl::InvalidArgumentError(absl::StrCat(
        "recorded.periodic wraps '", problem.state_names[axis], "' from ", period->low, " to ",
        period->high, ", but its rows run from ", range.low, " to ", range.high,
        ", and those that wrapping would join do not behave alike. Check the units, and that max "
        "is the same point as min, as 24 is for hours from 0. If the period is right, wrap the "
        "column first"));
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
