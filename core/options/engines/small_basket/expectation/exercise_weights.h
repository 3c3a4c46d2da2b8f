#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXERCISE_WEIGHTS_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXERCISE_WEIGHTS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/engines/small_basket/lattice.h"
#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd::small_basket {

// Sets the `weights` of an exercise date's layer: the option's value at each node of the `lines`,
// with a correction about each edge that a kink crosses. `holding` is the value of holding on at
// each node, and is empty at the expiry. The result is incomplete if it was Interrupted.
void ExerciseWeights(const Timeline& timeline, size_t date, const Lattice& lattice,
                     std::span<const Line> lines, std::span<const double> holding,
                     std::vector<double>& weights);

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXERCISE_WEIGHTS_H_
