#ifndef CORE_MARKOV_ROUND_NUMBERS_H_
#define CORE_MARKOV_ROUND_NUMBERS_H_

#include <cstddef>

#include "core/markov/formula_process.h"
#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

// Users ask at round numbers and at the ends of the box, which is also where their formulas put
// jumps. Evenly spread states never land there.

// False for a process whose jumps are all smoothed by continuous noise, held exactly by a table, or
// everywhere.
bool MayJumpAtRoundNumbers(const FormulaProcess& process);

// States of the problem's box with round values. The first and the last are its corners.
Columns RoundStates(const FormulaProcess& process, size_t count, const RandomStream& random);

}  // namespace kerneltd

#endif  // CORE_MARKOV_ROUND_NUMBERS_H_
