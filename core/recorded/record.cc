#include "core/recorded/record.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/mdp/lookahead.h"
#include "core/recorded/limits.h"
#include "core/support/interruption.h"
#include "core/support/wrap.h"

namespace kerneltd {
namespace {

constexpr size_t kProbes = 2048;
constexpr size_t kSupportRows = 1 << 15;
constexpr size_t kRowsPerPoll = 1 << 14;
constexpr size_t kLargestTable = 1 << 16;
// A lattice spends its nodes evenly, which suits states whose range is at most this many times
// their interquartile range. Five million normal draws have 8.
constexpr double kWidestLatticeRange = 12;
constexpr size_t kMaxLatticeStates = 2;
constexpr double kFewestNodesPerAxis = 8;
// Both in itself and as a share of the range, so that squared distances stay finite.
constexpr double kLeastUnit = 1e-100;
// Evenly drawn states stop short of a limit by this many mean spacings one time in 3,000.
constexpr double kMarginSpacings = 8;

// Widens `box` to hold the rows of `points` that `skipped`, which may be empty, does not mark.
Box Around(Box box, const Columns& points, const std::vector<bool>& skipped) {
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const std::span<const double> values = points[axis];
    for (size_t first = 0; first < values.size(); first += kRowsPerPoll) {
      Interval side = box[axis];
      for (size_t row = first; row < std::min(first + kRowsPerPoll, values.size()); ++row) {
        if (!side.Contains(values[row]) && (skipped.empty() || !skipped[row])) {
          side = Hull(side, {values[row], values[row]});
        }
      }
      box[axis] = side;
      if (Interrupted()) break;
    }
  }
  return box;
}

Columns SampleStates(const RecordedRows& rows, size_t count, const RandomStream& random) {
  Columns states;
  SelectRows(rows.states, SampleRows(rows.size(), count, random), states);
  return states;
}

double InterquartileRange(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
}

// Interquartile ranges, scaled to a normal's deviation.
std::vector<double> Units(const Box& box, const Columns& probes) {
  std::vector<double> units;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const double spread = InterquartileRange(probes[axis]) / 1.35;
    const double width = box[axis].width();
    units.push_back(std::max({spread > 0 ? spread : width / 4, kLeastUnit * width, kLeastUnit}));
  }
  return units;
}

size_t FewestRows(const RecordedRows& rows, size_t action_count) {
  if (action_count == 1) return rows.size();
  std::vector<size_t> counts(action_count);
  for (const uint32_t action : rows.actions) ++counts[action];
  return std::ranges::min(counts);
}

std::optional<size_t> TableSize(const RecordedRows& rows, const Columns& probes) {
  // A sample without repeats spares sorting the whole
  if (DistinctRows(probes).size() == probes.rows()) return std::nullopt;
  const size_t distinct = DistinctRows(rows.states).size();
  if (distinct > std::min(rows.size() / 2, kLargestTable)) return std::nullopt;
  return distinct;
}

void WrapColumns(std::span<const std::optional<Interval>> periods, Columns& states) {
  for (size_t axis = 0; axis < periods.size(); ++axis) {
    if (!periods[axis] || Interrupted()) continue;
    for (double& value : states[axis]) value = Wrap(value, *periods[axis]);
  }
}

}  // namespace

Record::Record(const RecordedProblem& problem, const TransitionTable* listing, uint64_t seed)
    : rows(*problem.rows),
      listing(listing),
      periods(problem.periods.empty() ? decltype(periods)(rows.states.count()) : problem.periods),
      discount(problem.discount),
      action_count(std::max<size_t>(problem.action_names.size(), 1)),
      fewest_rows(FewestRows(rows, action_count)),
      ends(std::ranges::find(rows.terminal, true) != rows.terminal.end()),
      random(seed),
      state_box(Around(Box(rows.states.count(), {kInfinity, -kInfinity}), rows.states, {})),
      box(Around(state_box, rows.next_states, rows.terminal)),
      limits(FindLimits(rows, box)),
      probes(SampleStates(rows, kProbes, random)),
      units(Units(box, probes)),
      table_size(listing != nullptr ? listing->size() : TableSize(rows, probes)),
      support(listing != nullptr
                  ? ActionSupport(*listing, action_count)
                  : ActionSupport(rows, action_count,
                                  Sample(action_count > 1 ? kSupportRows : 1, kSupport))) {}

std::vector<size_t> Record::Sample(size_t count, int purpose) const {
  std::vector<size_t> sample = SampleRows(rows.size(), count, random.Substream(purpose));
  rows.AddMissingActions(action_count, sample);
  return sample;
}

RecordedRows Record::Part(const RecordedRows& some, size_t count) const {
  std::vector<size_t> sample = SampleRows(some.size(), count, random.Substream(kFitting));
  some.AddMissingActions(action_count, sample);
  return some.Select(sample);
}

double Record::Change(const RecordedRows& some, size_t axis, size_t row) const {
  const double change = some.next_states[axis][row] - some.states[axis][row];
  return periods[axis] ? std::remainder(change, periods[axis]->width()) : change;
}

double Record::Wrapped(size_t axis, double value) const {
  return periods[axis] ? kerneltd::Wrap(value, *periods[axis]) : value;
}

void Record::Wrap(Columns& states) const { WrapColumns(periods, states); }

double Record::Margin(size_t axis) const {
  return state_box[axis].width() * kMarginSpacings /
         (static_cast<double>(rows.size()) + kProbes / 8.0);
}

bool Record::SuitsLattice(size_t count, const Averager::Kernels& kernels) const {
  bool even = dimensions() <= kMaxLatticeStates;
  for (size_t axis = 0; even && axis < dimensions(); ++axis) {
    even = box[axis].width() > kLeastUnit &&
           box[axis].width() < kWidestLatticeRange * InterquartileRange(probes[axis]);
  }
  return even && kernels.shape == KernelShape::kGaussian && !kernels.bandwidth &&
         !kernels.exhaustive &&
         static_cast<double>(count) >= std::pow(kFewestNodesPerAxis, dimensions());
}

Averager Record::Centres(size_t count, const Averager::Kernels& kernels) const {
  if (SuitsLattice(count, kernels)) return Averager::OnLattice(box, count);
  Columns states =
      SampleStates(rows, kernels.exhaustive ? rows.size() : count, random.Substream(kCentres));
  // Kernels of one bandwidth need centres that far apart, however the states crowd.
  for (size_t axis = 0; kernels.bandwidth && axis < states.count(); ++axis) {
    for (double& state : states[axis]) state -= std::remainder(state, *kernels.bandwidth);
  }
  Columns distinct;
  SelectRows(states, DistinctRows(states), distinct);
  return Averager::OnPoints(std::move(distinct), kernels);
}

std::vector<size_t> SampleRows(size_t size, size_t count, const RandomStream& random) {
  std::vector<size_t> sample;
  count = std::min(count, size);
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * size / count;
    sample.push_back(first + random.Bits(i) % ((i + 1) * size / count - first));
  }
  return sample;
}

RecordedProblem WithinPeriods(RecordedProblem problem) {
  if (problem.periods.empty()) return problem;
  auto rows = std::make_shared<RecordedRows>(*problem.rows);
  WrapColumns(problem.periods, rows->states);
  WrapColumns(problem.periods, rows->next_states);
  problem.rows = std::move(rows);
  return problem;
}

}  // namespace kerneltd
