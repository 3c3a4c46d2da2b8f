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
      const auto block = std::ranges::find_if(analysis.parts.blocks, [&](const Block& other) {
        return !other.noisy && other.features[0] == axis;
      });
      const bool plain = block != analysis.parts.blocks.end();
      const size_t variable = plain ? block->variables[0] : 0;
      const Interval inside = plain ? range[variable] : Interval{-1e308, 1e308};
      const bool whole = plain && analysis.spec().state[variable].integer;
      const std::span<const double> values = features[axis];
      for (uint32_t row = 0; row < values.size(); ++row) {
        const double value = values[row];
        if (inside.Contains(value) && (!whole || IsWhole(value))) continue;
        const bool defined = plain && std::isfinite(value) && (!whole || IsWhole(value));
        flawed.push_back({static_cast<uint32_t>(action), row,
                          defined ? EndPassed(variable, inside, value) : kUndefined});
      }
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
  Columns scratch(actions.empty() ? 1 : 4, rows);
  double* __restrict worth = scratch.data();
  for (size_t row = 0; row < actions.size(); ++row) {
    scratch[1][row] = actions[row];
    scratch[2][row] = -kInfinity;
    scratch[3][row] = kNone;
  }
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
    if (!actions.empty()) {
      // Choices are held as doubles, so that this runs in SIMD.
      const double* __restrict last = scratch[1].data();
      double* __restrict worth_of_last = scratch[2].data();
      double* __restrict best = scratch[3].data();
      const auto index = static_cast<double>(action);
      for (size_t row = 0; row < rows; ++row) {
        const double own = worth[row];
        const double kept = worth_of_last[row];
        const double leader = best[row];
        worth_of_last[row] = last[row] == index ? own : kept;
        best[row] = own > values[row] ? index : leader;
      }
    }
    for (size_t row = 0; row < rows; ++row) values[row] = std::max(values[row], worth[row]);
  }
  for (size_t row = 0; row < actions.size(); ++row) {
    const double kept = scratch[2][row];
    const double bar = bars.empty() || kept == -kInfinity ? kept : std::max(kept, bars[row]);
    if (bar > values[row] - kTie * std::abs(values[row])) {
      values[row] = kept;
    } else {
      actions[row] = static_cast<int16_t>(scratch[3][row]);
    }
  }
}

}  // namespace kerneltd::lattice
