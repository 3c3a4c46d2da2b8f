#ifndef CORE_OPTIONS_ENGINES_BASKET_ROW_H_
#define CORE_OPTIONS_ENGINES_BASKET_ROW_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// Writes a row's prices and decision, given its `spots` and the value of `holding` on. Returns
// whether it is held on for a positive value. If not, it also writes delta, the gammas and theta.
bool WriteBasketRow(const OptionProblem& problem, const SchedulePosition& when,
                    std::span<const double> spots, double holding, size_t row,
                    const PriceColumns& columns);

inline absl::Status NoRegionsForBasket() {
  return absl::FailedPreconditionError(
      "exercise regions are for one asset: for a basket, Price gives the decision at any spots");
}

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BASKET_ROW_H_
