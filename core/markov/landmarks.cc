#include "core/markov/landmarks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/markov/markov_programs.h"
#include "core/markov/markov_spec.h"
#include "core/markov/program_inputs.h"
#include "core/markov/value_jumps.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using enum Operation;

// The states, for one variable and for more.
constexpr size_t kLineStates = 32;
constexpr size_t kBoxStates = 64;
// More differences than this could not each get a state.
constexpr size_t kMaxGaps = 64;
// Enough to find one unit among the widest integers that are likely.
constexpr int kBisections = 32;
// Each costs a search of its own.
constexpr size_t kMaxDates = 6;

bool Compares(Operation operation) { return IsOrdering(operation) || IsEquality(operation); }

// Computes the differences that read the state, now and one step on.
Program Gaps(const MarkovPrograms& programs) {
  ExpressionGraph graph = programs.graph;
  std::set<NodeId> gaps;
  for (NodeId id = 0; id < std::ssize(programs.graph) && gaps.size() < kMaxGaps; ++id) {
    const ExpressionGraph::Node node = graph[id];
    const Operation operation = node.operation;
    if ((node.tags & kStateTag) == 0 || operation == kSign) continue;
    if (operation == kColumn || operation == kAdd || operation == kSubtract || operation == kLog) {
      gaps.insert(id);
    } else if (Compares(operation) || operation == kMin || operation == kMax) {
      gaps.insert(graph.Make(kSubtract, node.operands[0], node.operands[1]));
    }
  }
  // A reward shows in the continuation value of the states that lead to it.
  std::vector<NodeId> known(gaps.begin(), gaps.end());
  std::erase_if(known, [&](NodeId id) { return (graph[id].tags & kNoiseTag) != 0; });
  for (const NodeId id : OneStepOn(programs, known, graph)) gaps.insert(id);
  return {graph, std::vector(gaps.begin(), gaps.end())};
}

class Search {
 public:
  Search(const FormulaProcess& process, int step, Columns& states)
      : programs_(process.problem().programs()),
        gaps_(Gaps(programs_)),
        step_(step),
        states_(states),
        medians_(programs_.noise.size(), states.rows()) {
    const std::vector<double> zeros(states.rows());
    for (size_t draw = 0; draw < medians_.count(); ++draw) {
      programs_.noise[draw].FromNormals(zeros, medians_[draw]);
    }
  }

  // Moves one variable of each state to where some difference changes sign between `from` and `to`.
  // A state with none stays as it is.
  absl::Status Move(size_t variable, std::vector<double> from, std::vector<double> to,
                    Pacer& pacer) {
    const std::vector<double> before(states_[variable].begin(), states_[variable].end());
    Columns at_from;
    Columns now;
    Evaluate(variable, from, at_from);
    Evaluate(variable, to, now);
    std::vector<size_t> chosen(before.size());
    std::vector<size_t> changing;
    // Rows take the differences in turn, and each variable in an order of its own.
    const size_t run = 1 + 2 * (moves_++ % 4);
    for (size_t row = 0; row < before.size(); ++row) {
      changing.clear();
      for (size_t gap = 0; gap < now.count(); ++gap) {
        if (at_from[gap][row] * now[gap][row] < 0) changing.push_back(gap);
      }
      if (changing.empty()) {
        from[row] = to[row] = before[row];
      } else {
        chosen[row] = changing[(row + row / run / changing.size()) % changing.size()];
      }
    }
    std::vector<double> middle(before.size());
    for (int bisection = 0; bisection < kBisections; ++bisection) {
      KTD_RETURN_IF_ERROR(pacer.Check());
      std::ranges::transform(from, to, middle.begin(),
                             [](double one, double other) { return std::midpoint(one, other); });
      Evaluate(variable, middle, now);
      for (size_t row = 0; row < middle.size(); ++row) {
        (at_from[chosen[row]][row] * now[chosen[row]][row] > 0 ? from : to)[row] = middle[row];
      }
    }
    std::ranges::copy(to, states_[variable].begin());
    return absl::OkStatus();
  }

 private:
  void Evaluate(size_t variable, std::span<const double> values, Columns& gaps) {
    std::ranges::copy(values, states_[variable].begin());
    ProgramInputs inputs(step_, states_);
    inputs.AddColumns(medians_);
    inputs.SetAction(
        programs_.actions[programs_.going_on.empty() ? 0 : programs_.going_on.front()]);
    gaps.Resize(gaps_.output_count(), states_.rows());
    inputs.Run(gaps_, gaps);
  }

  const MarkovPrograms& programs_;
  Program gaps_;
  int step_;
  Columns& states_;
  Columns medians_;
  size_t moves_ = 0;
};

}  // namespace

absl::StatusOr<Columns> Landmarks(const FormulaProcess& process, int step, const Box& box,
                                  Pacer& pacer) {
  const MarkovSpec& spec = process.problem().spec();
  const size_t variables = spec.state.size() - process.problem().programs().sides.output_count();
  Columns states = process.StatesIn(box, variables == 1 ? kLineStates : kBoxStates);
  const size_t rows = states.rows();
  Search search(process, step, states);
  for (size_t i = 0; i < variables; ++i) {
    const auto [low, high] = box[i];
    KTD_RETURN_IF_ERROR(search.Move(i, std::vector(rows, low), std::vector(rows, high), pacer));
    // The later half go on toward an end, which leads from the middle of a band to its edge.
    const std::vector<double> found(states[i].begin(), states[i].end());
    std::vector<double> ends = found;
    for (size_t row = rows / 2; row < rows; ++row) ends[row] = row < rows * 3 / 4 ? low : high;
    KTD_RETURN_IF_ERROR(search.Move(i, found, ends, pacer));
    if (!spec.state[i].integer) continue;
    for (double& value : states[i]) value = std::round(value);
  }
  return states;
}

std::vector<int> StepsBeforeDates(const MarkovProblem& problem) {
  const ExpressionGraph& graph = problem.programs().graph;
  std::vector<NodeId> dates;
  for (NodeId id = 0; id < std::ssize(graph) && dates.size() < kMaxGaps; ++id) {
    if (graph[id].tags == 0 && Compares(graph[id].operation)) dates.push_back(id);
  }
  const Program program(graph, dates);
  const Columns no_state(0, 1);
  Columns now(dates.size(), 1);
  Columns next = now;
  std::vector<int> steps;
  const int horizon = dates.empty() ? 0 : static_cast<int>(problem.spec().horizon);
  for (int step = 0; step < horizon && steps.size() < kMaxDates; ++step) {
    ProgramInputs(step, no_state).Run(program, now);
    ProgramInputs(step + 1, no_state).Run(program, next);
    if (!std::ranges::equal(now.all(), next.all())) steps.push_back(step);
  }
  return steps;
}

}  // namespace kerneltd
