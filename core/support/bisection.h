#ifndef CORE_SUPPORT_BISECTION_H_
#define CORE_SUPPORT_BISECTION_H_

#include <numeric>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {

// Halves a bracket `halvings` times around the point where `is_past` turns true. It is taken to be
// false at the low end and true at the high one. Fails as `is_past` does.
inline absl::StatusOr<Interval> Bisect(Interval bracket, int halvings,
                                       absl::FunctionRef<absl::StatusOr<bool>(double)> is_past) {
  for (int halving = 0; halving < halvings; ++halving) {
    const double middle = std::midpoint(bracket.low, bracket.high);
    KTD_ASSIGN_OR_RETURN(const bool past, is_past(middle));
    (past ? bracket.high : bracket.low) = middle;
  }
  return bracket;
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_BISECTION_H_
