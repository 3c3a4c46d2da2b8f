#ifndef CORE_OPTIONS_RISK_QUOTE_H_
#define CORE_OPTIONS_RISK_QUOTE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// Solves an option on one asset and prices it today at its own spot, keeping nothing. `tolerance`
// and the errors are those of SolveOneAsset.
absl::StatusOr<Quote> QuoteOnce(const OptionProblem& problem, WantedGreeks greeks,
                                std::optional<double> tolerance = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_QUOTE_H_
