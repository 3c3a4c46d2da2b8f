#ifndef CORE_OPTIONS_ENGINES_SAMPLED_BASKET_EVENTS_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_BASKET_EVENTS_H_

#include <cstddef>
#include <vector>

#include "core/options/option_problem.h"
#include "core/support/columns.h"

namespace kerneltd {

// Stands for the logarithm of a price of zero, to which a cash dividend can take an asset.
inline constexpr double kLogOfZero = -690;

// A time at which the option may be exercised or an asset pays a dividend. Between two of
// them the log prices take one Gaussian step. Dividends come first, so an exercise sees the lower
// spots.
struct BasketEvent {
  struct Payment {
    size_t asset = 0;
    double amount = 0;
  };

  // Takes the payments off log prices that have a column per asset.
  void Pay(Columns& log_spots) const;
  // Multiplies each of `slopes` by the derivative of its log price `after` Pay in that `before`.
  void ScaleByPayments(const Columns& before, const Columns& after, Columns& slopes) const;

  double time = 0;
  bool exercisable = false;
  std::vector<Payment> payments;
};

// Time zero, and then the others in order up to the expiry.
std::vector<BasketEvent> BasketEventsOf(const OptionProblem& problem);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_BASKET_EVENTS_H_
