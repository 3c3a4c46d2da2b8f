#include "core/markov/lattice/solve/lattice_solution.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/markov/lattice/nodes/node_weights.h"
#include "core/markov/lattice/solve/expectation.h"
#include "core/markov/lattice/solve/policy_iteration.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kBatchRows = 4096;
// Cell errors are measured at every step of a small lattice, and at a few of a large one.
constexpr double kMeasuredNodes = 2e5;
constexpr int kFewestMeasuredSteps = 4;
// How well straight tents are solved when they are only a start for curved ones.
constexpr double kRoughPrecision = 1e-2;
// Curved tents that stall this far short of the precision are given up.
constexpr double kStalled = 100;
// Another step or two makes a small table exact, for next to nothing.
constexpr size_t kSmallTable = 1 << 12;
constexpr double kTablePrecision = 1e-9;

class Solver {
 public:
  Solver(const Analysis& analysis, LatticeSolution& solution, Meter& meter)
      : analysis_(analysis),
        solution_(solution),
        lattice_(solution.lattice),
        meter_(meter),
        weights_(analysis, lattice_),
        expectation_(analysis, lattice_, meter),
        backup_(analysis, lattice_, meter) {
    for (size_t term = 0; term < analysis.terms.size(); ++term) {
      const TentCentres& centres = lattice_.features[term];
      const bool timed = term == 0 || analysis.reward_plans[term - 1].timed;
      const int outputs = timed ? analysis.formulas.step_count() : 1;
      solution.expansions.push_back({.feature_count = static_cast<int>(centres.axes.size()),
                                     .output_count = outputs,
                                     .centres = centres,
                                     .weights = std::vector<double>(outputs * centres.size())});
      if (term > 0) rewards_.push_back(Integration::OfReward(analysis, lattice_, term - 1, meter));
    }
    solution.values.resize(lattice_.states.size());
  }

  absl::Status Sweep() {
    std::vector<double>& values = solution_.values;
    const int horizon = analysis_.formulas.step_count();
    const int period = std::clamp(static_cast<int>(horizon / kMeasuredNodes * values.size()), 1,
                                  std::max(horizon / kFewestMeasuredSteps, 1));
    KTD_RETURN_IF_ERROR(backup_.Run(horizon, {}, true, values));
    for (int step = horizon - 1; step >= 0; --step) {
      if ((horizon - 1 - step) % period == 0) KTD_RETURN_IF_ERROR(MeasureCells());
      KTD_RETURN_IF_ERROR(MoveTo(step));
      KTD_RETURN_IF_ERROR(expectation_.Apply(values, true, Output(0, step)));
      KTD_RETURN_IF_ERROR(backup_.Run(step, solution_.expansions, true, values));
    }
    return Finish();
  }

  absl::Status Iterate(const LatticeSolution* start, double precision) {
    std::vector<double>& values = solution_.values;
    KTD_RETURN_IF_ERROR(MoveTo(0));
    const std::optional<size_t> reference =
        analysis_.spec().average ? std::optional(NodeNearOrigin()) : std::nullopt;
    PolicyEvaluation evaluation(expectation_, lattice_.features[0].size(), reference,
                                start ? start->slow_chain : analysis_.undiscounted(), meter_);
    PolicyIteration iteration{
        analysis_, weights_, expectation_, backup_, evaluation, solution_.expansions, meter_};
    if (start) KTD_RETURN_IF_ERROR(Interpolate(*start));
    bool curved = std::ranges::any_of(lattice_.states.axes, IsCurved);
    const bool listed = std::ranges::all_of(analysis_.spec().controls, &Control::integer);
    if (!curved && listed && values.size() <= kSmallTable)
      precision = std::min(precision, kTablePrecision);
    // Curved steps are held, so they need a start that is near at every node.
    if (curved && (!start || start->lattice.domain.range != lattice_.domain.range)) {
      KTD_RETURN_IF_ERROR(iteration.Run(false, kRoughPrecision, values).status());
    }
    const std::vector<double> first = curved ? values : std::vector<double>();
    KTD_ASSIGN_OR_RETURN(solution_.unsettled, iteration.Run(curved, precision, values));
    if (curved && solution_.unsettled > std::max(kStalled * precision, 1e-3) &&
        !meter_.should_finish()) {
      curved = false;
      solution_.straightened = true;
      values = first;
      KTD_ASSIGN_OR_RETURN(solution_.unsettled, iteration.Run(curved, precision, values));
    }
    solution_.slow_chain = evaluation.slow();
    KTD_RETURN_IF_ERROR(expectation_.Apply(values, curved, Output(0, 0)));
    if (reference) MakeRelative(values[*reference]);
    return Finish();
  }

 private:
  // The state in the box that is nearest zero.
  Columns Origin() const {
    const Box box = analysis_.spec().box();
    Columns origin(box.size(), 1);
    for (size_t i = 0; i < box.size(); ++i) origin[i][0] = std::clamp(0.0, box[i].low, box[i].high);
    return origin;
  }

  size_t NodeNearOrigin() const {
    const Columns origin = Origin();
    Places places(1);
    for (size_t i = 0; i < origin.count(); ++i)
      places.Locate(lattice_.states, analysis_.parts.axis_of_variable[i], origin[i]);
    return places.cells[0];
  }

  void MakeRelative(double gain) {
    solution_.gain = gain;
    double at_origin = 0;
    solution_.Decide(analysis_, 0, Origin(), {&at_origin, 1});
    for (double& weight : Output(0, 0)) weight -= at_origin / analysis_.discount;
  }

  std::span<double> Output(size_t term, int step) {
    KernelExpansion& expansion = solution_.expansions[term];
    const size_t size = expansion.weights.size() / expansion.output_count;
    return std::span(expansion.weights).subspan(OutputAt(expansion, step) * size, size);
  }

  absl::Status MoveTo(int step) {
    KTD_ASSIGN_OR_RETURN(const bool changed, expectation_.MoveTo(step));
    if (changed) backup_.SetFlaws(expectation_.FindFlaws());
    for (size_t term = 0; term < rewards_.size(); ++term) {
      if (!analysis_.reward_plans[term].timed && step + 1 < analysis_.formulas.step_count())
        continue;
      KTD_RETURN_IF_ERROR(rewards_[term].Means(step, Output(term + 1, step)));
    }
    return absl::OkStatus();
  }

  absl::Status Interpolate(const LatticeSolution& start) {
    const TentSum sum(start.lattice.states, start.values);
    const Batches batches{solution_.values.size(), kBatchRows};
    return meter_.ForEach(batches.parts(), 20.0 * batches.count, [&](size_t batch) {
      const Columns nodes = NodesOf(lattice_.states, batches.first(batch), batches.size_of(batch));
      Places places(nodes.rows());
      for (size_t axis = 0; axis < nodes.count(); ++axis) {
        places.Locate(start.lattice.states, axis, nodes[axis]);
      }
      sum.Evaluate(places, std::span(solution_.values).subspan(batches.first(batch), nodes.rows()));
      return absl::OkStatus();
    });
  }

  absl::Status MeasureCells() {
    KTD_RETURN_IF_ERROR(meter_.Spend(10.0 * solution_.values.size()));
    weights_.RaiseErrors(solution_.values, solution_.cell_errors);
    return absl::OkStatus();
  }

  absl::Status Finish() {
    if (PowerMean(solution_.expansions[0].weights, 2) == kInfinity) solution_.unsettled = kInfinity;
    solution_.findings = backup_.findings();
    solution_.exact_quadrature =
        expectation_.exact() && std::ranges::all_of(rewards_, &Integration::exact);
    return MeasureCells();
  }

  const Analysis& analysis_;
  LatticeSolution& solution_;
  const Lattice& lattice_;
  Meter& meter_;
  const NodeWeights weights_;
  Expectation expectation_;
  Backup backup_;
  std::vector<Integration> rewards_;
};

}  // namespace

Columns LatticeSolution::Decide(const Analysis& analysis, int step, const Columns& states,
                                std::span<double> values, std::span<int16_t> actions) const {
  const RewardSums rewards(expansions, step);
  // A rollout needs only good choices, at many steps, so it does without the curvatures.
  const TentSum expected = SumAt(expansions[0], step, actions.empty() ? kEveryAxis : 0);
  Columns controlled =
      WithBestControls(analysis, step, states, expected, rewards, lattice.control_level).states;
  Choices choices;
  choices.Locate(analysis, step, controlled, lattice.features[0], lattice.domain.range);
  choices.Price(analysis, step, controlled, &rewards);
  std::ranges::fill(actions, Choices::kNone);
  choices.Best(analysis.discount, expected, values, actions);
  return controlled;
}

absl::StatusOr<LatticeSolution> SolveOn(const Analysis& analysis, Lattice lattice,
                                        const LatticeSolution* start, double precision,
                                        Meter& meter) {
  const double work = meter.work();
  const uint64_t samples = meter.samples();
  LatticeSolution solution{std::move(lattice)};
  Solver solver(analysis, solution, meter);
  KTD_RETURN_IF_ERROR(analysis.spec().horizon > 0 ? solver.Sweep()
                                                  : solver.Iterate(start, precision));
  solution.work = meter.work() - work;
  solution.samples = meter.samples() - samples;
  return solution;
}

}  // namespace kerneltd::lattice
