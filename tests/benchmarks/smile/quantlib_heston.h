#ifndef TESTS_BENCHMARKS_SMILE_QUANTLIB_HESTON_H_
#define TESTS_BENCHMARKS_SMILE_QUANTLIB_HESTON_H_

#include "core/options/option_problem.h"

namespace kerneltd {

// QuantLib's finite differences for a put under Heston's or Bates's model in a flat market, in
// strikes. The times are whole days of a 360-day year.
double QuantLibHestonPut(const OptionProblem& put, int time_steps, int price_nodes,
                         int variance_nodes);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_SMILE_QUANTLIB_HESTON_H_
