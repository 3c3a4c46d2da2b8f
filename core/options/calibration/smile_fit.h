#ifndef CORE_OPTIONS_CALIBRATION_SMILE_FIT_H_
#define CORE_OPTIONS_CALIBRATION_SMILE_FIT_H_

#include <cstddef>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/options/calibration/smile_parameters.h"
#include "core/options/option_problem.h"
#include "core/support/executor.h"

namespace kerneltd {

// An option on one asset, and what the market says of it.
struct MarketQuote {
  OptionProblem problem;
  // Without it, the problem's own flat volatility is the quote.
  std::optional<double> price;
};

struct SmileFit {
  // Only its dynamics mean anything.
  Asset dynamics;
  // How many of the quotes had an implied volatility. The others were left out.
  size_t quotes = 0;
  bool converged = false;
};

// Finds the parameters whose Black-Scholes implied volatilities are nearest to the quotes', in
// least squares. A quote whose price hardly depends on the volatility counts for less.
// INVALID_ARGUMENT if there are fewer quotes than parameters, and CANCELLED once `cancelled`, which
// any thread may call.
absl::StatusOr<SmileFit> FitSmile(SmileModel model, std::span<const MarketQuote> quotes,
                                  const Executor& executor, absl::FunctionRef<bool()> cancelled);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CALIBRATION_SMILE_FIT_H_
