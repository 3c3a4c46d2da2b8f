#ifndef CORE_KERNELS_LINES_KINK_CORRECTION_H_
#define CORE_KERNELS_LINES_KINK_CORRECTION_H_

#include <array>
#include <cstddef>

namespace kerneltd {

// The Euler-Maclaurin correction of the trapezoid rule at a kink, where its integrand changes from
// one smooth function to another. It is the same for any smooth kernel that multiplies the
// integrand, so it can be added to the weights once.

// A stencil is eight equally spaced nodes. The kink lies between the middle two.
inline constexpr int kStencilNodes = 8;
inline constexpr int kNodeBeforeKink = 3;
// A function's values at the nodes.
using Stencil = std::array<double, kStencilNodes>;

// Many stencils. Node k of the i-th is at k * kKinksAtOnce + i.
inline constexpr size_t kKinksAtOnce = 64;
using Stencils = std::array<double, kStencilNodes * kKinksAtOnce>;

// Replaces each of the first `count` jumps by what to add to the integrand's values at its nodes,
// and may overwrite the others. A jump is the function that holds to the right less the one that
// holds to the left. Its middle two values must differ, and not be of one sign.
void CorrectKinks(size_t count, Stencils& jumps);

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_KINK_CORRECTION_H_
