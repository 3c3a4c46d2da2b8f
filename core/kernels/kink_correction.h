#ifndef CORE_KERNELS_KINK_CORRECTION_H_
#define CORE_KERNELS_KINK_CORRECTION_H_

#include <array>

namespace kerneltd {

// The Euler-Maclaurin correction of the trapezoid rule where its integrand changes from one smooth
// function to another, with a kink or a jump. It is the same for any smooth kernel that multiplies
// the integrand, so it can be added to the weights once.

// A stencil is eight equally spaced nodes, at x = -3.5, -2.5, ..., 3.5. The change lies between
// the middle two.
inline constexpr int kStencilNodes = 8;
inline constexpr int kNodeBeforeKink = 3;
// A function's values at the nodes.
using Stencil = std::array<double, kStencilNodes>;

// The x, from -0.5 to 0.5, at which the polynomial through `values` is zero. The middle two values
// must differ, and not be of one sign.
double StencilRoot(const Stencil& values);

// The weight of each node's value in that polynomial at `x`.
Stencil InterpolationWeights(double x);

// What to add to the integrand's values at the nodes, if it changes at `root`, and `jump` is the
// function that holds to the right less the one that holds to the left.
Stencil KinkCorrection(const Stencil& jump, double root);

}  // namespace kerneltd

#endif  // CORE_KERNELS_KINK_CORRECTION_H_
