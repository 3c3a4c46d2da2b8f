#ifndef CORE_OPTIONS_CALIBRATION_EUROPEAN_SMILE_H_
#define CORE_OPTIONS_CALIBRATION_EUROPEAN_SMILE_H_

#include <span>

#include "core/options/market.h"

namespace kerneltd {

// Writes the Black-Scholes volatilities of European options under the asset's dynamics, which alone
// are read. They expire in `years`, at each log(strike / forward). By Lewis's Fourier integral.
void EuropeanSmile(const Asset& dynamics, double years, std::span<const double> log_strikes,
                   std::span<double> volatilities);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CALIBRATION_EUROPEAN_SMILE_H_
