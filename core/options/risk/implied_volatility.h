#ifndef CORE_OPTIONS_RISK_IMPLIED_VOLATILITY_H_
#define CORE_OPTIONS_RISK_IMPLIED_VOLATILITY_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// Implied volatilities are sought below this one.
inline constexpr double kMaxVolatility = 5;

// The flat volatility at which QuoteOnce gives `price`, to 1e-8. The problem's own
// volatility and smile are ignored. OUT_OF_RANGE, naming the bound, if no single volatility does.
absl::StatusOr<double> ImpliedVolatility(OptionProblem problem, double price,
                                         std::optional<double> tolerance = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_IMPLIED_VOLATILITY_H_
