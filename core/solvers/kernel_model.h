#ifndef CORE_SOLVERS_KERNEL_MODEL_H_
#define CORE_SOLVERS_KERNEL_MODEL_H_

#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/support/interval.h"

namespace kerneltd {

// What a solver learns. With its problem it answers every query.
struct KernelModel {
  // The continuation values (see Process) at each step; a single one for an infinite horizon.
  std::vector<KernelExpansion> continuation;
  // The states that it answers for, from step 0 on; the last box holds for every later step.
  // Empty if it answers everywhere.
  std::vector<Box> regions;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KERNEL_MODEL_H_
