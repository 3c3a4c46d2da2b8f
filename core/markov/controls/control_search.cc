#include "core/markov/controls/control_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "core/markov/controls/control_lines.h"
#include "core/markov/lattice/analysis/term_program.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"

namespace kerneltd {
namespace {

// At the first level, by the number of controls: the cells of a scan, and the whole numbers or
// jumps that are all tried. Their powers are what a state costs.
constexpr std::array<double, kMaxControls> kFirstCells = {16, 6, 4};
constexpr std::array<double, kMaxControls> kFirstListed = {256, 48, 16};
// Not 2, so that no two levels share their points, and so their errors.
constexpr double kGrowth = 1.7;
// Summed over a life of a thousand steps, it is still far below the default tolerance.
constexpr double kFirstPrecision = 1e-9;
constexpr double kFinestPrecision = 1e-14;
// About the points that it takes to close in on a peak.
constexpr double kClimb = 8;
// With no discount, controls that merely wait tie with the best but for rounding.
constexpr double kTie = 1e-11;

void Append(std::span<const double> column, Columns& columns) {
  Columns longer(columns.count() + 1, column.size());
  std::ranges::copy(column, std::ranges::copy(columns.all(), longer.data()).out);
  columns = std::move(longer);
}

}  // namespace

// Searches under one action, in one batch of states.
class ControlSearch::Batch {
 public:
  // `index` counts the actions that go on.
  Batch(const ControlSearch& search, size_t index, int step, std::span<const TermSum> sums,
        int level)
      : search_(search),
        objective_(search.objectives_[search.objective_of_action_[index]]),
        sums_(sums),
        level_(level),
        control_count_(objective_.lines.size()),
        points_(control_count_) {
    const MarkovPrograms& programs = search.problem_.programs();
    scalars_[kActionScalar] = programs.actions[programs.going_on[index]].value;
    scalars_[kStepScalar] = step;
  }

  // Fixes one control after another, and returns the values.
  std::vector<double> Search(const Columns& states, Columns& controls) {
    Columns chosen = Known(states);
    controls.Resize(control_count_, states.rows());
    LineMaxima maxima;
    for (size_t control = 0; control < control_count_; ++control) {
      maxima = Maximise(control, chosen);
      Append(maxima.points, chosen);
      std::ranges::copy(maxima.points, controls[control].begin());
    }
    return std::move(maxima.values);
  }

  // For states that come with their controls.
  std::vector<double> ValuesOf(const Columns& states) {
    Columns inputs = Known(states);
    std::vector<double> penalties(states.rows());
    for (size_t control = 0; control < control_count_; ++control) {
      const Columns line = objective_.lines[control].Run(inputs, scalars_);
      const std::span<const double> points = states[states.count() - control_count_ + control];
      for (size_t row = 0; row < points.size(); ++row) {
        if (!Interval{line[0][row], line[1][row]}.Contains(points[row])) penalties[row] = kInfinity;
      }
      Append(points, inputs);
    }
    std::vector<double> values(states.rows());
    Evaluate(inputs, values);
    std::ranges::transform(values, penalties, values.begin(), std::minus());
    return values;
  }

  double work() const { return work_; }
  bool complete() const { return complete_; }

 private:
  // What the objective reads of the state, and then `in_box`, which is 1 or 0.
  Columns Known(const Columns& states) const {
    Columns known = objective_.known.Run(states, scalars_);
    std::vector<double> in_box(states.rows());
    for (size_t row = 0; row < in_box.size(); ++row)
      in_box[row] = IsInBox(search_.problem_.spec(), states, row) ? 1 : 0;
    Append(in_box, known);
    return known;
  }

  // Over this control and the later ones. `given` has the known columns, `in_box` and the earlier
  // controls.
  LineMaxima Maximise(size_t control, const Columns& given) {
    const auto function = [&](std::span<const uint32_t> rows, std::span<const double> points,
                              std::span<double> values) {
      Columns& inputs = points_[control];
      inputs.Resize(given.count() + 1, rows.size());
      for (size_t i = 0; i < given.count(); ++i) {
        const double* column = given[i].data();
        std::ranges::transform(rows, inputs[i].begin(), [&](uint32_t row) { return column[row]; });
      }
      std::ranges::copy(points, inputs[given.count()].begin());
      if (control + 1 == control_count_) return Evaluate(inputs, values);
      std::ranges::copy(Maximise(control + 1, inputs).values, values.begin());
    };
    const LineSearch search = search_.SearchFor(control, level_);
    const Columns lines = objective_.lines[control].Run(given, scalars_);
    const SoughtMarks& sought = objective_.sought[control];
    return search.Maximise(function, lines, [&](uint32_t row, std::vector<double>& marks) {
      if (sought.empty()) return;
      const auto [complete, work] = sought.Add(
          {{lines[0][row], lines[1][row]}, given, row, scalars_}, search.most_listed, marks);
      complete_ &= complete;
      work_ += work;
    });
  }

  void Evaluate(const Columns& inputs, std::span<double> values) {
    const size_t rows = values.size();
    work_ += objective_.work * (rows + 16);
    objective_.parts.Run(inputs, scalars_, parts_);
    std::ranges::copy(parts_[1], values.begin());
    term_.resize(rows);
    size_t column = 2;
    for (const auto [centres, sum] : sums_) {
      Places places(rows);
      const size_t count = centres->axes.size();
      for (size_t axis = 0; axis < count; ++axis)
        places.Locate(*centres, axis, parts_[column + axis]);
      sum->Evaluate(places, term_);
      lattice::SpoilUnplaced(parts_, column, count, term_);
      column += count;
      const double* coefficients = parts_[column++].data();
      for (size_t row = 0; row < rows; ++row) {
        const double term = coefficients[row] * term_[row];
        values[row] += coefficients[row] != 0 ? term : 0;
      }
    }
    const double* allowed = parts_[0].data();
    const double* rewards = parts_[1].data();
    const double* in_box = inputs[objective_.known.output_count()].data();
    for (size_t row = 0; row < rows; ++row) {
      const double value = values[row] + (allowed[row] - allowed[row]);
      // Outside the box, what has no value is merely avoided, as an action is.
      const double fault = in_box[row] != 0 ? std::numeric_limits<double>::quiet_NaN() : -kInfinity;
      const double own = value < kInfinity ? value : fault;
      values[row] = (allowed[row] == 0) | (rewards[row] == -kInfinity) ? -kInfinity : own;
    }
  }

  const ControlSearch& search_;
  const Objective& objective_;
  std::array<double, 2> scalars_ = {};
  const std::span<const TermSum> sums_;
  const int level_;
  const size_t control_count_;
  double work_ = 0;
  bool complete_ = true;
  // Buffers: for each control, and for the objective.
  std::vector<Columns> points_;
  Columns parts_;
  std::vector<double> term_;
};

ControlSearch::ControlSearch(const MarkovProblem& problem, ExpressionGraph graph,
                             std::span<const LatticeFormulas::Term> terms)
    : problem_(problem) {
  std::map<NodeId, size_t> by_rule;
  for (size_t action : problem.programs().going_on) {
    const auto [entry, added] = by_rule.try_emplace(
        problem.programs().actions[action].allowed_when.node, objectives_.size());
    if (added) objectives_.push_back(MakeObjective(action, terms, graph));
    objective_of_action_.push_back(entry->second);
  }
}

ControlSearch::Objective ControlSearch::MakeObjective(size_t action,
                                                      std::span<const LatticeFormulas::Term> terms,
                                                      ExpressionGraph& graph) const {
  const MarkovPrograms::Action& own = problem_.programs().actions[action];
  std::vector<NodeId> parts = {own.allowed_when.node, own.known_reward.node};
  for (const LatticeFormulas::Term& term : terms) {
    parts.insert(parts.end(), term.features.begin(), term.features.end());
    parts.push_back(term.coefficient);
  }
  const std::vector<ControlLine> lines = LinesOfControls(problem_, action, parts, graph);
  std::vector<NodeId> all = parts;
  for (const ControlLine& line : lines) {
    all.insert(all.end(), line.points.begin(), line.points.end());
    for (const Detail& detail : line.details) all.push_back(detail.argument);
  }
  std::vector<NodeId> inputs =
      graph.Frontier(all, [&](NodeId id) { return (graph[id].tags & kControlTag) != 0; });
  Objective objective{Program(graph, inputs)};
  // No formula reads `in_box`, so any column that none has stands for it.
  inputs.push_back(graph.Column(kMaxStateVariables + kMaxControls + kMaxNoiseVariables + 1));
  for (size_t control = 0; control < lines.size(); ++control) {
    objective.lines.emplace_back(graph, lines[control].points, inputs);
    inputs.push_back(graph.Column(problem_.spec().state.size() + control));
    objective.sought.emplace_back(graph, lines[control].details, inputs);
  }
  objective.parts = Program(graph, parts, inputs);
  objective.work = 6 + 0.6 * objective.parts.size() + 6.0 * (parts.size() - 2 - terms.size());
  return objective;
}

LineSearch ControlSearch::SearchFor(size_t control, int level) const {
  const std::vector<Control>& controls = problem_.spec().controls;
  const double growth = std::pow(kGrowth, level);
  return {.whole = controls[control].integer,
          .cells = static_cast<int>(std::round(growth * kFirstCells[controls.size() - 1])),
          .most_listed = static_cast<int>(growth * kFirstListed[controls.size() - 1]),
          .precision = std::max(kFirstPrecision / std::pow(10, level), kFinestPrecision)};
}

BestControls ControlSearch::Run(int step, const Columns& states, std::span<const TermSum> sums,
                                int level, std::span<const double> bars) const {
  const MarkovSpec& spec = problem_.spec();
  const MarkovPrograms& programs = problem_.programs();
  const size_t rows = states.rows();
  const size_t first = spec.state.size();
  BestControls best{Columns(first + spec.controls.size(), rows),
                    Columns(programs.actions.size(), rows)};
  std::ranges::copy(states.all(), best.states.data());
  std::ranges::fill(best.values.all(), -kInfinity);
  std::vector<double> leading(rows, -kInfinity);
  std::vector<double> held(rows, -kInfinity);
  Columns controls;
  for (size_t index = 0; index < programs.going_on.size(); ++index) {
    Batch batch(*this, index, step, sums, level);
    const std::vector<double> values = batch.Search(states, controls);
    std::ranges::copy(values, best.values[programs.going_on[index]].begin());
    for (size_t row = 0; row < rows; ++row) {
      if (index > 0 && (values[row] <= leading[row] || std::isnan(leading[row]))) continue;
      leading[row] = values[row];
      for (size_t i = 0; i < controls.count(); ++i) best.states[first + i][row] = controls[i][row];
    }
    if (states.count() > first) {
      std::ranges::transform(held, batch.ValuesOf(states), held.begin(), std::ranges::max);
    }
    best.work += batch.work();
    best.complete &= batch.complete();
  }
  for (size_t row = 0; row < rows; ++row) {
    if (!bars.empty() && held[row] > -kInfinity) held[row] = std::max(held[row], bars[row]);
    if (!(held[row] > leading[row] - kTie * std::abs(leading[row]))) continue;
    for (size_t i = first; i < states.count(); ++i) best.states[i][row] = states[i][row];
  }
  return best;
}

double ControlSearch::Work(int level) const {
  const MarkovPrograms& programs = problem_.programs();
  double points = 1;
  for (size_t control = 0; control < programs.controls.size(); ++control) {
    const LineSearch search = SearchFor(control, level);
    const auto [low, high] = programs.controls[control];
    // A range that varies is taken to be a usual one.
    double listed = search.most_listed / 4.0;
    if (programs.graph.IsConstant(low) && programs.graph.IsConstant(high)) {
      listed = programs.graph[high].number - programs.graph[low].number + 1;
    }
    points *=
        search.whole ? std::fmax(1, std::fmin(listed, search.most_listed)) : search.cells + kClimb;
  }
  double work = 0;
  for (size_t objective : objective_of_action_) work += points * objectives_[objective].work;
  return work;
}

}  // namespace kerneltd
