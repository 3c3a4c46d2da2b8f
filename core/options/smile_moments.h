#ifndef CORE_OPTIONS_SMILE_MOMENTS_H_
#define CORE_OPTIONS_SMILE_MOMENTS_H_

#include <complex>

#include "core/options/market.h"

namespace kerneltd {

// What jumps and Heston's variance each add to log E[(S / F)^power], where S is a later spot and F
// its forward. The parts of the dynamics are independent, so their terms add.

// For each year.
std::complex<double> LogMomentRate(const Jumps& jumps, std::complex<double> power);

// Requires that the moment of the real part of `power` is finite.
std::complex<double> LogMoment(const Heston& heston, std::complex<double> power, double years);

// Whether E[(S / F)^power] is finite. High and negative moments explode in finite time.
bool HasMoment(const Heston& heston, double power, double years);

// The integral of exp(-mean_reversion * t) over `years`: how long today's variance is remembered.
double MemoryYears(const Heston& heston, double years);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_SMILE_MOMENTS_H_
