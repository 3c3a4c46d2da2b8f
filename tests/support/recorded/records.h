#ifndef TESTS_SUPPORT_RECORDED_RECORDS_H_
#define TESTS_SUPPORT_RECORDED_RECORDS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/recorded/recorded_problem.h"

namespace kerneltd {

// One path of x' = 0.8 x + z in each of `dimensions` variables, at a cost of |x|^2, discounted by
// 0.9. Variable i is recorded times `scale` ^ (i + 1).
RecordedProblem RecordAutoregression(size_t rows, size_t dimensions = 1, uint64_t seed = 0,
                                     double scale = 1);
// Its value, for a scale of 1.
double AutoregressionValue(std::span<const double> state);

// One step of mountain car from each of `rows` random states, under a random action.
RecordedProblem RecordMountainCar(size_t rows, uint64_t seed = 0);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_RECORDED_RECORDS_H_
