#ifndef CORE_OPTIONS_ENGINES_SAMPLED_BASKET_FEATURES_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_BASKET_FEATURES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/option_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/support/columns.h"

namespace kerneltd {

// The features that training gives an option. A maximum or minimum of unlike assets has a
// EuropeanProxy and, if they are many, each one's share. A short or calm option has the proxy on
// any basket but a geometric one or a spread. A model records the choice, so this may be tuned.
FeatureSet ChooseFeatures(const OptionProblem& problem);

// The level that is struck, and the few smooth functions of the spots on which an option's value
// mostly depends:
//
//   one asset     its log price
//   geometric     the level, and the log price of each asset that pays cash dividends
//   arithmetic    the level, and the volatility of the basket as it is now made up
//   max and min   the p-norms of the weighted prices, for p from 2 to 32 or from -2 to -32
//
// Unlike assets add features that tell which of them dominate. A put's are logarithms. A call's
// value grows in proportion to the level, and so do a basket call's features. A spread's
// level may be zero or negative, and its features are all amounts of money.
//
// Stored models are functions of these, so they must never change. Immutable.
class BasketFeatures {
 public:
  // What `set` asks for and this kind of basket cannot have is left out.
  BasketFeatures(const OptionProblem& problem, FeatureSet set);

  // Whether it is a maximum or a minimum whose assets can be told apart.
  bool is_unlike_extreme() const { return is_unlike_extreme_; }

  size_t count() const { return count_ + share_count_; }
  // The last features. They would dilute a kernel's metric, so they are for the trend alone.
  size_t share_count() const { return share_count_; }
  // The features of a EuropeanProxy that go with these. Zero if it has none.
  size_t proxy_count() const { return proxy_count_; }

  // `log_spots` has a column per asset, and `levels` an entry for each row.
  void Levels(const Columns& log_spots, std::span<double> levels) const;
  void Compute(const Columns& log_spots, Columns& features, std::span<double> levels) const;

  // The chain rule. `gradient` is a function's in the `features` of `log_spots`, and `slopes` gets
  // its derivatives in the log prices, a column per asset.
  void PullBack(const Columns& log_spots, const Columns& features, Columns gradient,
                Columns& slopes) const;

  // A column per asset: the derivative of the log level in its log price. Assets that tie for the
  // maximum or the minimum share it equally. For a spread it is the derivative of the level,
  // over the sum of the legs' sizes.
  void Elasticities(const Columns& log_spots, Columns& elasticities) const;

  // For a maximum or a minimum, a column per asset: 1 for one leader, and for the others tiny
  // numbers that rank them by how many of their `deviations` they are behind.
  void Contention(const Columns& log_spots, std::span<const double> deviations,
                  Columns& contention) const;

 private:
  // In each row, the logarithm of the weighted price that is largest, or for a minimum smallest.
  void Leading(const Columns& log_spots, std::span<double> leading) const;
  // `log_spots` itself, unless it is below a floor somewhere; then a raised copy in `floored`.
  const Columns& Floored(const Columns& log_spots, Columns& floored) const;
  void Geometric(const Columns& log_spots, Columns& features, std::span<double> levels) const;
  void Arithmetic(const Columns& log_spots, Columns& features, std::span<double> levels) const;
  void Extreme(const Columns& log_spots, Columns& features, std::span<double> levels) const;
  // Fills features from `first` on, from each asset's size and the total of those: the volatility,
  // unless `risks` is empty, and then the traits. Returns the next feature to fill.
  size_t DescribeMakeUp(const Columns& sizes, std::span<const double> totals,
                        std::span<const double> risks, size_t first, Columns& features) const;
  void DescribeShares(const Columns& sizes, std::span<const double> totals,
                      Columns& features) const;
  static void Square(Columns& columns) {
    for (double& value : columns.all()) value *= value;
  }
  // The feature that a call's make-up is in proportion to: the closest smooth one to the level.
  size_t level_feature() const;

  // The parts of PullBack, each the reverse of its namesake. They add to `slopes`.
  void PullBackArithmetic(const Columns& log_spots, const Columns& features, Columns& gradient,
                          Columns& slopes) const;
  void PullBackExtreme(const Columns& log_spots, const Columns& features, Columns& gradient,
                       Columns& slopes) const;
  // The sizes are the prices to the power `power`, and `totals` weighs them by `weights`.
  size_t PullBackMakeUp(const Columns& sizes, double power, std::span<const double> weights,
                        std::span<const double> totals, std::span<const double> risks, size_t first,
                        const Columns& features, Columns& gradient, Columns& slopes) const;
  void PullBackShares(const Columns& sizes, double power, std::span<const double> totals,
                      const Columns& features, Columns& gradient, Columns& slopes) const;

  Basket basket_;
  bool is_spread_;
  bool proportional_;
  bool is_unlike_extreme_ = false;
  // Without the shares.
  size_t count_ = 1;
  size_t share_count_ = 0;
  size_t proxy_count_ = 0;
  std::vector<double> weights_;
  std::vector<double> log_weights_;
  // The assets that pay cash dividends, and the least log price that features see of each asset.
  std::vector<size_t> payers_;
  std::vector<double> floors_;
  // Matrices by rows, over the assets' sizes. The first gives independent sources of risk, and each
  // row of the second a feature. Either may be empty.
  std::vector<double> risks_;
  std::vector<double> traits_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_BASKET_FEATURES_H_
