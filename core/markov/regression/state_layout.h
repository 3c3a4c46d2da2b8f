#ifndef CORE_MARKOV_REGRESSION_STATE_LAYOUT_H_
#define CORE_MARKOV_REGRESSION_STATE_LAYOUT_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/mdp/process.h"
#include "core/solvers/kernel_model.h"
#include "core/support/columns.h"

namespace kerneltd {

// The axis's feature at a value within its range, and the inverse.
double ToFeature(const StateAxis& axis, double value);
double FromFeature(const StateAxis& axis, double feature);

// The number of combinations of the levelled variables. A double, since it may be vast.
double LevelCount(std::span<const StateAxis> axes);
// The number of the other variables.
size_t FeatureAxisCount(std::span<const StateAxis> axes);

// Fills the features and levels of `observation`. Later variables' levels run faster.
void LocateStates(std::span<const StateAxis> axes, const Columns& states, Observation& observation);

// Gives the levelled variables of every state their values at `level`.
void SetLevel(std::span<const StateAxis> axes, int level, Columns& states);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_STATE_LAYOUT_H_
