#include "core/markov/lattice/solve/choices.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/markov/lattice/nodes/grid.h"
#include "core/markov/problem/program_inputs.h"

namespace kerneltd::lattice {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// With no discount, a choice that merely waits ties with the best but for rounding.
constexpr double kTie = 1e-11;

// NaN unless it is finite.
double Checked(double value) { return value + (value - value); }

// Notes the rows in which `values`, an action's feature on this axis, leave `range` or have no
// value.
void NoteFlaws(const Analysis& analysis, const Box& range, size_t action, size_t axis,
               std::span<const double> values, std::vector<Choices::Flawed>& flawed) {
  const auto block = std::ranges::find_if(analysis.parts.blocks, [&](const Block& other) {
    return !other.noisy && other.features[0] == axis;
  });
  const bool plain = block != analysis.parts.blocks.end();
  const size_t variable = plain ? block->variables[0] : 0;
  const Interval inside = plain ? range[variable] : Interval{-1e308, 1e308};
  const bool whole = plain && analysis.spec().state[variable].integer;
  for (uint32_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (inside.Contains(value) && (!whole || IsWhole(value))) continue;
    const bool defined = plain && std::isfinite(value) && (!whole || IsWhole(value));
    flawed.push_back({static_cast<uint32_t>(action), row,
                      defined ? EndPassed(variable, inside, value) : kUndefined});
  }
}

// Follows each state's last choice and its best one through a backup. Choices are held as doubles,
// so that this runs in SIMD.
class Leaders {
 public:
  explicit Leaders(std::span<int16_t> actions) : actions_(actions), columns_(3, actions.size()) {
    std::ranges::copy(actions, columns_[kLast].begin());
    std::ranges::fill(columns_[kWorthOfLast], -kInfinity);
    std::ranges::fill(columns_[kBest], Choices::kNone);
  }

  // `values` are the best before this action.
  void Offer(size_t action, const double* __restrict worth, std::span<const double> values) {
    const double* __restrict last = columns_[kLast].data();
    double* __restrict worth_of_last = columns_[kWorthOfLast].data();
    double* __restrict best = columns_[kBest].data();
    const auto index = static_cast<double>(action);
    for (size_t row = 0; row < actions_.size(); ++row) {
      const double own = worth[row];
      const double kept = worth_of_last[row];
      const double leader = best[row];
      worth_of_last[row] = last[row] == index ? own : kept;
      best[row] = own > values[row] ? index : leader;
    }
  }

  // Takes the best choice, or else gives the value of the last.
  void Settle(std::span<double> values, std::span<const double> bars) {
    for (size_t row = 0; row < actions_.size(); ++row) {
      const double kept = columns_[kWorthOfLast][row];
      const double bar = bars.empty() || kept == -kInfinity ? kept : std::max(kept, bars[row]);
      if (bar > values[row] - kTie * std::abs(values[row])) {
        values[row] = kept;
      } else {
        actions_[row] = static_cast<int16_t>(columns_[kBest][row]);
      }
    }
  }

 private:
  static constexpr size_t kLast = 0;
  static constexpr size_t kWorthOfLast = 1;
  static constexpr size_t kBest = 2;

  std::span<int16_t> actions_;
  Columns columns_;
};

}  // namespace

RewardSums::RewardSums(std::span<const KernelExpansion> expansions, int step)
    : expansions(expansions) {
  for (size_t term = 1; term < expansions.size(); ++term) {
    sums.push_back(SumAt(expansions[term], step));
  }
}

BestControls WithBestControls(const Analysis& analysis, int step, Columns states,
                              const TentSum& expected, const RewardSums& rewards, int level,
                              std::span<const double> bars) {
  if (!analysis.search) return {std::move(states)};
  std::vector<TermSum> sums;
  for (size_t term = 0; term < rewards.expansions.size(); ++term) {
    sums.push_back(
        {&CentresOf(rewards.expansions[term]), term == 0 ? &expected : &rewards.sums[term - 1]});
  }
  return analysis.search->Run(step, states, sums, level, bars);
}

void Choices::Locate(const Analysis& analysis, int step, const Columns& states,
                     const TentCentres& centres, const Box& range) {
  places.assign(analysis.programs().actions.size(), {});
  flawed.clear();
  const bool varies = !analysis.spec().discount_formula.empty();
  discounts.Resize(varies ? places.size() : 0, states.rows());
  const auto note = [&](size_t action, const Columns& features, Places& own) {
    for (size_t axis = 0; axis + 1 < features.count(); ++axis) {
      NoteFlaws(analysis, range, action, axis, features[axis], flawed);
    }
    for (uint32_t row = 0; varies && row < states.rows(); ++row) {
      const double discount = discounts[action][row] = features[features.count() - 1][row];
      if (!std::isfinite(discount))
        flawed.push_back({static_cast<uint32_t>(action), row, kUndefined});
    }
    places[action] = std::move(own);
  };
  analysis.term_programs[0].Locate(step, states, centres, note);
}

void Choices::Price(const Analysis& analysis, int step, const Columns& states,
                    const RewardSums* rewards) {
  const size_t rows = states.rows();
  std::vector<double> terminal(rows);
  endings.resize(rows);
  ProgramInputs(step, states)
      .Run(analysis.programs().ending, std::array{terminal.data(), endings.data()});
  if (rewards == nullptr) std::ranges::fill(terminal, 1);
  for (size_t row = 0; row < rows; ++row) {
    const double value = Checked(endings[row]) + (terminal[row] - terminal[row]);
    endings[row] = terminal[row] != 0 ? value : -kInfinity;
  }
  gains.Resize(rewards ? analysis.programs().actions.size() : 0, rows);
  if (rewards == nullptr) return;

  std::ranges::fill(gains.all(), 0);
  for (size_t term = 1; term < analysis.terms.size(); ++term) {
    analysis.term_programs[term].Add(step, states, CentresOf(rewards->expansions[term]),
                                     rewards->sums[term - 1], gains);
  }
  for (const Flawed& pair : flawed) {
    if (pair.flaws == kUndefined) gains[pair.action][pair.row] = kNan;
  }
  analysis.known.Run(step, states, [&](size_t action, const Columns& known) {
    const double* __restrict allowed = known[0].data();
    const double* __restrict reward = known[1].data();
    double* __restrict own = gains[action].data();
    for (size_t row = 0; row < rows; ++row) {
      const double gain = Checked(own[row] + reward[row]) + (allowed[row] - allowed[row]);
      own[row] = (allowed[row] != 0) & (terminal[row] == 0) ? gain : -kInfinity;
    }
  });
}

void Choices::Best(double discount, const TentSum& expected, std::span<double> values,
                   std::span<int16_t> actions, std::span<const double> bars) const {
  const size_t rows = values.size();
  for (size_t row = 0; row < rows; ++row) {
    values[row] = std::isnan(endings[row]) ? -kInfinity : endings[row];
  }
  Leaders leaders(actions);
  Columns scratch(1, rows);
  double* __restrict worth = scratch.data();
  for (size_t action = 0; action < gains.count(); ++action) {
    const double* __restrict gain = gains[action].data();
    if (places[action].cells.empty()) {
      std::fill_n(worth, rows, 0);
    } else {
      expected.Evaluate(places[action], {worth, rows});
    }
    if (discounts.count() == 0) {
      for (size_t row = 0; row < rows; ++row) worth[row] = gain[row] + discount * worth[row];
    } else {
      const double* __restrict own = discounts[action].data();
      for (size_t row = 0; row < rows; ++row) worth[row] = gain[row] + own[row] * worth[row];
    }
    leaders.Offer(action, worth, values);
    for (size_t row = 0; row < rows; ++row) values[row] = std::max(values[row], worth[row]);
  }
  leaders.Settle(values, bars);
}

}  // namespace kerneltd::lattice
