#ifndef CORE_OPTIONS_OPTION_PROBLEM_H_
#define CORE_OPTIONS_OPTION_PROBLEM_H_

#include <span>

#include "core/options/contract.h"
#include "core/options/market.h"

namespace kerneltd {

// Its values mean what their namesakes in option.proto do, with dates resolved to years since the
// valuation date. The core takes them as valid.
struct OptionProblem {
  // What is struck, at one spot for each asset.
  double Level(std::span<const double> spots) const;

  Contract contract;
  Market market;
  double spot_range = 0.2;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_PROBLEM_H_
