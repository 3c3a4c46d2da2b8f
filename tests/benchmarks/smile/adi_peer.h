#ifndef TESTS_BENCHMARKS_SMILE_ADI_PEER_H_
#define TESTS_BENCHMARKS_SMILE_ADI_PEER_H_

#include <span>
#include <vector>

#include "core/options/option_problem.h"

namespace kerneltd {

struct AdiSize {
  // A multiple of 8.
  int price_nodes = 0;
  // 16, 24, 32 or 48.
  int variance_nodes = 0;
  // From one date to the next, or over an American option's life. Even.
  int steps = 0;
};

// Modified Craig-Sneyd finite differences (in 't Hout and Foulon, 2010) for a put under Heston's
// model, with equal dates, a flat rate and no dividends. It is of fourth order in the variance,
// averages over the kink at each date, takes American exercise by Ikonen and Toivanen's splitting,
// and extrapolates from this size and half its price nodes and steps. Spots and prices are in
// strikes.
std::vector<double> AdiPrices(const OptionProblem& put, AdiSize size,
                              std::span<const double> spots);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_SMILE_ADI_PEER_H_
