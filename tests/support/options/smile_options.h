#ifndef TESTS_SUPPORT_OPTIONS_SMILE_OPTIONS_H_
#define TESTS_SUPPORT_OPTIONS_SMILE_OPTIONS_H_

#include <optional>
#include <random>
#include <vector>

#include "core/options/engines/smile/sweep/smile_grid.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// `problem` under these dynamics. Heston's variance replaces its volatility.
OptionProblem WithSmile(OptionProblem problem, std::optional<Heston> heston,
                        std::optional<Jumps> jumps = {});

// Parameters such as equity markets are fitted with. Most violate the Feller condition.
Heston RandomHeston(std::mt19937_64& random);

// From a fifth of a jump a year to two, which are mostly falls.
Jumps RandomJumps(std::mt19937_64& random);

// Today's prices at `spots` from one sweep, with no refinement. Both are in strikes.
std::vector<double> SweptPrices(const OptionProblem& problem, SmileResolution resolution,
                                const std::vector<double>& spots);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_OPTIONS_SMILE_OPTIONS_H_
