#ifndef TESTS_SUPPORT_OPTIONS_DENSE_REFERENCE_H_
#define TESTS_SUPPORT_OPTIONS_DENSE_REFERENCE_H_

#include <vector>

#include "core/options/option_problem.h"

namespace kerneltd {

struct ReferenceValue {
  double continuation = 0;
  double delta = 0;
  double gamma = 0;
};

// The value of holding an option on one asset at `time`, to about 1e-11 of the strike, by brute
// force: a fine quadrature over everywhere that the spots can go, with no closed forms. It shares
// only the curves with the product. Every step needs some volatility.
std::vector<ReferenceValue> DenseReference(const OptionProblem& problem, double time,
                                           const std::vector<double>& spots);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_OPTIONS_DENSE_REFERENCE_H_
