#ifndef CORE_MARKOV_LATTICE_SOLVE_CHOICES_H_
#define CORE_MARKOV_LATTICE_SOLVE_CHOICES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/kernels/tents/tent_sum.h"
#include "core/markov/lattice/analysis/analysis.h"
#include "core/markov/lattice/nodes/domain.h"
#include "core/markov/lattice/solve/integration.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// The reward's terms at one step, ready to evaluate.
struct RewardSums {
  // `expansions` has one for each of the analysis's terms, and must outlive this.
  RewardSums(std::span<const KernelExpansion> expansions, int step);

  std::span<const KernelExpansion> expansions;
  std::vector<TentSum> sums;
};

// Runs the analysis's search, if there are controls. `expected` is the first term's sum.
BestControls WithBestControls(const Analysis& analysis, int step, Columns states,
                              const TentSum& expected, const RewardSums& rewards, int level,
                              std::span<const double> bars = {});

// All that a backup needs to know about a batch of states, but for the next step's values. Its two
// halves are apart because either may stay the same from step to step. If there are controls, the
// states come with theirs, as from WithBestControls.
struct Choices {
  // The choice in a state that takes no action.
  static constexpr int16_t kNone = -1;
  struct Flawed {
    uint32_t action = 0;
    uint32_t row = 0;
    Flaws flaws = 0;
  };

  // Finds the places. Steps with no draw that leave `range` or have no value are noted.
  void Locate(const Analysis& analysis, int step, const Columns& states, const TentCentres& centres,
              const Box& range);
  // Finds the endings and the gains. Requires the places, unless `step` is the horizon, where every
  // state is terminal and `rewards` is null.
  void Price(const Analysis& analysis, int step, const Columns& states, const RewardSums* rewards);

  // The backup. A state with no choice that has a value gets minus infinity. `actions` holds the
  // last choices, which are kept unless another is better by more than rounding, or is empty. Any
  // `bars` are as in a Policy.
  void Best(double discount, const TentSum& expected, std::span<double> values,
            std::span<int16_t> actions, std::span<const double> bars = {}) const;

  double DiscountOf(size_t action, size_t row, double usual) const {
    return discounts.count() > 0 ? discounts[action][row] : usual;
  }

  // For each action that goes on, where its features lie.
  std::vector<Places> places;
  // For each action, if the discount varies.
  Columns discounts;
  std::vector<Flawed> flawed;
  // The terminal value, or minus infinity.
  std::vector<double> endings;
  // For each action, its expected reward or stop value. Minus infinity where it is not allowed.
  // Here and in the endings, NaN stands for a formula with no finite value.
  Columns gains;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_CHOICES_H_
