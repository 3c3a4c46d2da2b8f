#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXPECTATION_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXPECTATION_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/engines/small_basket/lattice.h"
#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd::small_basket {

// The value of holding on, at log prices x, is a sum of kernels on the next date's layer:
//
//   discount * sum over nodes j of weight_j * product over axes a of density_a(z_a - j_a),
//
// where z is the place of x + drift in the lattice, and each density is that of the step's noise
// along its axis.

// Sets `values` to that sum at the `lines` of a `lattice` of `date`, and to zero at its other
// nodes. `next` is the layer of the date after. The result is incomplete if it was Interrupted.
void ExpectAtNodes(const Timeline& timeline, size_t date, const Lattice& lattice,
                   std::span<const Line> lines, const Layer& next, std::vector<double>& values);

// A value, with its first and second derivatives in the log prices.
struct Jet {
  double value = 0;
  Vector gradient = {};
  Matrix hessian = {};
};

// That sum at one point, over a step of this `law`. Derivatives beyond the order `derivatives` are
// left zero, which changes no bit of the others.
Jet ExpectAtPoint(const StepLaw& law, const Layer& next, const Vector& log_prices, int derivatives);

// How much further than Timeline::Reach that reads. Gammas feel a cut-off most.
inline constexpr double kReadingMargin = 0.9;

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_EXPECTATION_H_
