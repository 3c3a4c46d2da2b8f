#ifndef CORE_MARKOV_STRIDES_H_
#define CORE_MARKOV_STRIDES_H_

#include <span>
#include <vector>

#include "core/markov/formula_process.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// A variable's stride is the largest length that divides its fixed moves: 25 for a store that takes
// in 50 or lets out 125.

// For each state variable. Zero if it has levels, continuous noise or no fixed moves.
std::vector<double> FindStrides(const FormulaProcess& process);

// Of two lengths within `range`. It is tiny if they have none.
double CommonDivisor(double first, double second, Interval range);

// Moves states of `box` down to a whole number of strides from its low end.
void MoveToStrides(std::span<const double> strides, const Box& box, Columns& states);

}  // namespace kerneltd

#endif  // CORE_MARKOV_STRIDES_H_
