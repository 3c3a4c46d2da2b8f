#ifndef CORE_OPTIONS_ENGINES_SAMPLED_TIMED_FEATURES_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_TIMED_FEATURES_H_

#include <cstddef>
#include <optional>
#include <span>

#include "core/options/engines/sampled/basket_features.h"
#include "core/options/engines/sampled/european_proxy.h"
#include "core/options/option_problem.h"
#include "core/support/columns.h"

namespace kerneltd {

// What an option's kernels are functions of at one time: a EuropeanProxy's features, if the basket
// wants them, and then the basket's own. Immutable.
class TimedFeatures {
 public:
  static size_t Count(const BasketFeatures& basket) {
    return basket.count() + basket.proxy_count();
  }

  // As of the expiry. Both must outlive this and its copies.
  TimedFeatures(const OptionProblem& problem, const BasketFeatures& basket);

  // As of a time before this one's.
  TimedFeatures Earlier(double time) const;

  // As BasketFeatures has them.
  void Compute(const Columns& log_spots, Columns& features, std::span<double> levels) const;
  void PullBack(const Columns& log_spots, const Columns& features, Columns gradient,
                Columns& slopes) const;

 private:
  const BasketFeatures* basket_;
  std::optional<EuropeanProxy> proxy_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_TIMED_FEATURES_H_
