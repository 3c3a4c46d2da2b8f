#ifndef CORE_MARKOV_NARROW_ERRORS_H_
#define CORE_MARKOV_NARROW_ERRORS_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/axis_choice.h"
#include "core/markov/formula_process.h"
#include "core/solvers/accuracy.h"

namespace kerneltd {

// An error in too small a part of the region for evenly spread states to show.
struct NarrowError {
  double error = 0;
  // Set if it lies just inside an end of the box.
  std::optional<BoxEnd> end;
};

// Looks at the landmarks of `regions`, and ever closer to the ends of the problem's box. The error
// is zero unless it is above `ignored`. Requires sound expansions.
absl::StatusOr<NarrowError> FindNarrowError(const FormulaProcess& process,
                                            const std::vector<Box>& regions,
                                            std::span<const KernelExpansion> continuation,
                                            double ignored, const AccuracyEffort& effort,
                                            const RandomStream& random, Pacer& pacer);

}  // namespace kerneltd

#endif  // CORE_MARKOV_NARROW_ERRORS_H_
