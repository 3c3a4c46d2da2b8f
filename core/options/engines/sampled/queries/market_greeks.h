#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_MARKET_GREEKS_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_MARKET_GREEKS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/sampled/option_process.h"

namespace kerneltd {

struct MarketGreeks {
  std::vector<double> vegas;
  double rho = 0;
  double correlation = 0;
};

// The vega in each asset and the rho of holding on from one row of `log_spots` at `time`, which is
// on the event `step` or between it and the next.
//
// A small change of the market moves the best exercise policy, but that changes no value. So each
// Greek is the mean derivative of the discounted payoff, along fixed paths that stop where the
// model says to. One set of paths gives all of them, in milliseconds, to about a percent.
// CANCELLED if Interrupted.
absl::StatusOr<MarketGreeks> SampleMarketGreeks(const OptionProcess& process,
                                                const std::vector<KernelExpansion>& continuation,
                                                int step, double time,
                                                std::span<const double> log_spots,
                                                bool with_correlation);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_MARKET_GREEKS_H_
