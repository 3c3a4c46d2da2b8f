#ifndef TESTS_BENCHMARKS_AMERICAN_ALO_PEER_H_
#define TESTS_BENCHMARKS_AMERICAN_ALO_PEER_H_

#include "tests/support/options/flat_option.h"

namespace kerneltd {

// The American price by the fixed point of Andersen, Lake and Offengenden (2016), in their system
// B, on eight Chebyshev nodes, vectorised with our own exponential and normal functions. It needs
// rates and yields that are not negative, and no dividends. It gives no error estimate.
double AloPrice(const FlatOption& option, int rounds);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_AMERICAN_ALO_PEER_H_
