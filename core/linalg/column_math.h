#ifndef CORE_LINALG_COLUMN_MATH_H_
#define CORE_LINALG_COLUMN_MATH_H_

#include <span>

namespace kerneltd {

// Functions of whole columns, in SIMD. `results` is as long as `arguments`, and may be the same
// memory. NaN, infinities and arguments outside the domain give what <cmath> gives.
void ExpEach(std::span<const double> arguments, std::span<double> results);
void LogEach(std::span<const double> arguments, std::span<double> results);
void SinEach(std::span<const double> arguments, std::span<double> results);
void CosEach(std::span<const double> arguments, std::span<double> results);
void NormalCdfEach(std::span<const double> arguments, std::span<double> results);

// The inverse of the normal cdf, to a relative error of 1e-15, for arguments strictly between 0
// and 1.
void NormalQuantileEach(std::span<const double> arguments, std::span<double> results);

}  // namespace kerneltd

#endif  // CORE_LINALG_COLUMN_MATH_H_
