#include "core/markov/lattice/solve/backup.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/markov/lattice/analysis/formula_faults.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// A batch's gains stay in the second-level cache, and its rows hide the cost of starting a program.
constexpr size_t kBatchPairs = 1 << 15;
constexpr size_t kFewestRows = 128;
constexpr size_t kMostRows = 1024;
constexpr double kMostKeptBytes = 3e8;
// A batch's search for controls takes at most about this, so that a run can soon be stopped.
constexpr double kBatchSearchWork = 2e6;
constexpr size_t kFewestSearchedRows = 16;
// The share of a search's usual work that is counted before it is known.
constexpr double kSureShare = 0.25;

double LargestFinite(std::span<const double> values, double largest) {
  for (double value : values) {
    if (std::abs(value) < kInfinity) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

// A node where the formulas have no value gets the worst of the others', so that no policy seeks
// it.
void FillUndefined(std::span<double> values) {
  double worst = kInfinity;
  for (double value : values) worst = value > -kInfinity ? std::min(worst, value) : worst;
  std::ranges::replace(values, -kInfinity, worst < kInfinity ? worst : 0);
}

}  // namespace

struct Backup::Pass {
  std::span<const double> Bars(size_t first, size_t rows) const {
    return policy && !policy->bars.empty() ? policy->bars.subspan(first, rows)
                                           : std::span<const double>();
  }

  int step = 0;
  // Null at the horizon.
  const RewardSums* rewards = nullptr;
  const TentSum& expected;
  std::span<double> values;
  Policy* policy = nullptr;
  bool locates = false;
  bool prices = false;
  bool follows = false;
  std::span<SparseMatrix> moves;
  std::span<double> search_work;
  std::atomic<AxisSet>& between;
  std::atomic<bool>& changed;
};

Backup::Backup(const Analysis& analysis, const Lattice& lattice, Meter& meter)
    : analysis_(analysis), lattice_(lattice), meter_(meter) {
  const Formulas& formulas = analysis.formulas;
  const size_t actions = analysis.programs().actions.size();
  batches_ = {lattice.states.size(), std::clamp(kBatchPairs / actions, kFewestRows, kMostRows)};
  if (analysis.search) {
    const auto rows =
        static_cast<size_t>(kBatchSearchWork / (analysis.search->Work(lattice.control_level) + 1));
    batches_.size = std::clamp(rows, kFewestSearchedRows, 2 * kFewestRows);
  }
  // The best controls move with the values.
  timed_places_ = analysis.search || formulas.ReadsOf(analysis.parts.features).step ||
                  formulas.ReadsOf(analysis.terms[0].coefficient).step;
  timed_rules_ = formulas.ReadsOf(formulas.goes_on()).step;
  timed_gains_ = timed_places_ || timed_rules_ || formulas.ReadsOf(formulas.payoffs()).step;
  for (const auto& action : analysis.programs().actions) {
    timed_gains_ |= formulas.ReadsOf(action.allowed.node).step;
  }
  double bytes =
      (analysis.spec().discount_formula.empty() ? 1 : 2) * sizeof(double) + sizeof(uint32_t);
  for (size_t axis = 0; axis < analysis.parts.features.size(); ++axis) {
    if (!IsCurved(lattice.features[0].axes[axis])) continue;
    between_ |= Bit(axis);
    bytes += sizeof(Stencil) *
             (formulas.ReadsOf(analysis.parts.features[axis]).action ? 1 : 1.0 / actions);
  }
  if (!analysis.search && bytes * actions * batches_.count < kMostKeptBytes)
    kept_.resize(batches_.parts());
  meter.CountSamples(actions * batches_.count);
}

void Backup::SetFlaws(std::vector<Flaws> flaws) {
  flaws_ = std::move(flaws);
  new_flaws_ = true;
}

// With no discount, an edge that turned the process back would make every ending certain. So there
// the process ends, with nothing more unless it can stop.
void Backup::EndAtOpenEdges(const Columns& states, Choices& choices) const {
  const Domain& domain = lattice_.domain;
  for (size_t variable = 0; variable < domain.range.size(); ++variable) {
    for (size_t row = 0; row < states.rows(); ++row) {
      const double value = states[variable][row];
      const Ends ends = (value == domain.range[variable].low ? LowEnd(variable) : 0) |
                        (value == domain.range[variable].high ? HighEnd(variable) : 0);
      if ((ends & domain.open) == 0 || choices.endings[row] > -kInfinity) continue;
      choices.endings[row] = 0;
      for (size_t action : analysis_.programs().going_on) choices.gains[action][row] = -kInfinity;
    }
  }
}

absl::Status Backup::Inspect(const Pass& pass, const Columns& states, const Choices& choices,
                             Findings& findings) const {
  absl::Status status;
  const auto fail = [&](size_t row, std::optional<size_t> action) {
    findings.flaws |= kUndefined;
    if (!status.ok() || !IsInBox(analysis_.spec(), states, row)) return;
    status = NameFault(analysis_.formulas.problem(), pass.step, states, row, action);
  };
  const size_t rows = states.rows();
  std::vector<double> best = choices.endings;
  for (size_t action = 0; action < choices.gains.count(); ++action) {
    const std::span<const double> gains = choices.gains[action];
    int undefined = 0;
    for (size_t row = 0; row < rows; ++row) {
      undefined += static_cast<int>(std::isnan(gains[row]));
      best[row] = std::max(best[row], gains[row]);
    }
    for (size_t row = 0; undefined > 0 && row < rows; ++row) {
      if (std::isnan(gains[row])) fail(row, action);
    }
    const Places& places = choices.places[action];
    for (size_t row = 0; pass.follows && !flaws_.empty() && row < places.cells.size(); ++row) {
      if (!(gains[row] > -kInfinity)) continue;
      Flaws flaws = 0;
      places.ForCorners(row, [&](size_t node, double, size_t) { flaws |= flaws_[node]; });
      findings.flaws |= flaws;
      if ((flaws & kUndefined) != 0) fail(row, action);
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    if (!(best[row] > -kInfinity)) fail(row, std::nullopt);
  }
  for (const Choices::Flawed& pair : choices.flawed) {
    if (choices.gains[pair.action][pair.row] > -kInfinity) findings.flaws |= pair.flaws;
  }
  if (analysis_.undiscounted() || analysis_.spec().average) NoteLargest(choices, findings);
  return status;
}

void Backup::NoteLargest(const Choices& choices, Findings& findings) {
  for (size_t action = 0; action < choices.gains.count(); ++action) {
    const bool ends = choices.places[action].cells.empty();
    double& largest = ends ? findings.largest_ending : findings.largest_reward;
    largest = LargestFinite(choices.gains[action], largest);
  }
  findings.largest_ending = LargestFinite(choices.endings, findings.largest_ending);
}

SparseMatrix Backup::Moves(const Choices& choices, std::span<const int16_t> actions) const {
  SparseMatrix moves;
  RowBuilder builder(moves);
  for (size_t row = 0; row < actions.size(); ++row) {
    if (actions[row] != Choices::kNone && !choices.places[actions[row]].cells.empty()) {
      const double discount = choices.DiscountOf(actions[row], row, analysis_.discount);
      choices.places[actions[row]].ForCorners(row, [&](size_t node, double weight, size_t) {
        *builder.Add(node) += discount * weight;
      });
    }
    builder.EndRow();
  }
  return moves;
}

Columns Backup::StatesOf(const Pass& pass, size_t batch, Findings& findings) const {
  Columns states = pass.policy ? pass.policy->controlled[batch] : Columns();
  if (states.rows() == 0)
    states = lattice_.States(analysis_, batches_.first(batch), batches_.size_of(batch));
  if (!analysis_.search || !pass.rewards) return states;
  const std::span<const double> bars = pass.Bars(batches_.first(batch), states.rows());
  BestControls best = WithBestControls(analysis_, pass.step, std::move(states), pass.expected,
                                       *pass.rewards, lattice_.control_level, bars);
  pass.search_work[batch] = best.work;
  findings.missed_jumps |= !best.complete;
  if (pass.policy && !std::ranges::equal(best.states.all(), pass.policy->controlled[batch].all())) {
    pass.policy->controlled[batch] = best.states;
    pass.changed = true;
  }
  return std::move(best.states);
}

absl::Status Backup::RunBatch(const Pass& pass, size_t batch, Findings& findings) {
  const size_t first = batches_.first(batch);
  const size_t rows = batches_.size_of(batch);
  Choices own;
  Choices& choices = kept_.empty() || !pass.rewards ? own : kept_[batch];
  if (pass.prices || pass.follows) {
    const Columns states = StatesOf(pass, batch, findings);
    if (pass.locates) {
      choices.Locate(analysis_, pass.step, states, lattice_.features[0], lattice_.domain.range);
      for (const Places& places : choices.places) {
        for (const Places::Between& between : places.between) pass.between |= Bit(between.axis);
      }
    }
    if (pass.prices) choices.Price(analysis_, pass.step, states, pass.rewards);
    if (pass.follows || timed_gains_ || !pass.rewards) {
      KTD_RETURN_IF_ERROR(Inspect(pass, states, choices, findings));
    }
    if (analysis_.undiscounted()) EndAtOpenEdges(states, choices);
  }
  if (pass.policy == nullptr) {
    choices.Best(analysis_.discount, pass.expected, pass.values.subspan(first, rows), {});
    return absl::OkStatus();
  }
  const std::span<int16_t> actions = std::span(pass.policy->actions).subspan(first, rows);
  const std::vector<int16_t> before(actions.begin(), actions.end());
  choices.Best(analysis_.discount, pass.expected, pass.values.subspan(first, rows), actions,
               pass.Bars(first, rows));
  if (!std::ranges::equal(before, actions)) pass.changed = true;
  pass.moves[batch] = Moves(choices, actions);
  return absl::OkStatus();
}

double Backup::Work(const Pass& pass) const {
  const double actions = analysis_.programs().actions.size();
  const int axes = std::min(std::popcount(between_), 8);
  double work = 4 + actions * (1.5 + axes * (1 << axes)) + (pass.policy ? 20 : 0);
  if (pass.locates) work += analysis_.term_programs[0].work() + 4 * actions;
  if (!pass.prices) return work * batches_.count;
  work += analysis_.known.work() + 3 * actions;
  for (size_t term = 1; term < analysis_.terms.size(); ++term) {
    work += analysis_.term_programs[term].work() + 4 * actions;
  }
  return work * batches_.count;
}

absl::Status Backup::Run(int step, std::span<const KernelExpansion> expansions, bool curved,
                         std::span<double> values, Policy* policy) {
  const bool ends = expansions.empty();
  const bool fresh = !has_run_ || kept_.empty();
  const bool prices = ends || fresh || timed_gains_;
  const RewardSums rewards(expansions.first(prices ? expansions.size() : 0), step);
  const AxisSet bent = has_run_ && !timed_places_ ? between_ : kEveryAxis;
  const TentSum expected = ends ? TentSum({}, {}) : SumAt(expansions[0], step, curved ? bent : 0);
  std::vector<SparseMatrix> moves(policy ? batches_.parts() : 0);
  if (policy) policy->controlled.resize(batches_.parts());
  std::vector<double> search_work(batches_.parts());
  std::atomic<AxisSet> between = 0;
  std::atomic<bool> changed = !has_run_;
  const Pass pass{.step = step,
                  .rewards = ends ? nullptr : &rewards,
                  .expected = expected,
                  .values = values,
                  .policy = policy,
                  .locates = !ends && (fresh || timed_places_),
                  .prices = prices,
                  .follows = !ends && (!has_run_ || new_flaws_ || timed_places_ || timed_rules_),
                  .moves = moves,
                  .search_work = search_work,
                  .between = between,
                  .changed = changed};
  std::vector<Findings> found(batches_.parts());
  const double sure =
      analysis_.search && !ends
          ? kSureShare * analysis_.search->Work(lattice_.control_level) * batches_.count
          : 0;
  KTD_RETURN_IF_ERROR(meter_.ForEach(found.size(), Work(pass) + sure, [&](size_t batch) {
    return RunBatch(pass, batch, found[batch]);
  }));
  if (sure > 0)
    KTD_RETURN_IF_ERROR(meter_.Spend(std::reduce(search_work.begin(), search_work.end()) - sure));
  for (const Findings& own : found) {
    findings_ = {findings_.flaws | own.flaws,
                 std::max(findings_.largest_reward, own.largest_reward),
                 std::max(findings_.largest_ending, own.largest_ending),
                 findings_.missed_jumps || own.missed_jumps};
  }
  if ((findings_.flaws & kUndefined) != 0) FillUndefined(values);
  if (pass.locates) between_ = between;
  has_run_ |= !ends;
  new_flaws_ = false;
  if (policy) policy->changed = changed;
  if (policy && changed) policy->moves = Stack(std::move(moves));
  return absl::OkStatus();
}

}  // namespace kerneltd::lattice
