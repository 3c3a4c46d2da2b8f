#ifndef CORE_MARKOV_PROBLEM_FAULT_CAUSES_H_
#define CORE_MARKOV_PROBLEM_FAULT_CAUSES_H_

#include <string>

#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/program_inputs.h"

namespace kerneltd {

// For inputs of one row at which `formula` is not finite. Says why, starting with "; ", if a bad
// index, a bad parameter or a definition is to blame, and is otherwise empty.
std::string CauseOfFault(const MarkovPrograms& programs, NodeId formula, const ProgramInputs& row);

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_FAULT_CAUSES_H_
