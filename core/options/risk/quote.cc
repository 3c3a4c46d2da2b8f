#include "core/options/risk/quote.h"

#include <utility>

#include "core/options/engines/engine_choice.h"
#include "core/options/risk/bumped_pricer.h"
#include "core/support/status_macros.h"

namespace kerneltd {

absl::StatusOr<Quote> QuoteOnce(const OptionProblem& problem, WantedGreeks greeks,
                                std::optional<double> tolerance) {
  Coverage coverage = Coverage::TodaysPrice(problem);
  coverage.greeks = greeks.delta || greeks.gamma || greeks.theta || greeks.vega || greeks.rho;
  KTD_ASSIGN_OR_RETURN(auto option, SolveOneAsset(problem, {coverage, tolerance}));
  Quote quote;
  KTD_ASSIGN_OR_RETURN(quote.error_estimate, option->ErrorAt({}));
  KTD_RETURN_IF_ERROR(BumpedPricer(problem, std::move(option))
                          .Price(*Locate(problem.contract, 0), {&problem.market.assets[0].spot, 1},
                                 quote.Columns(greeks)));
  return quote;
}

}  // namespace kerneltd
