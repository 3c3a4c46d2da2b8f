#ifndef CORE_LINALG_POWER_SUMS_H_
#define CORE_LINALG_POWER_SUMS_H_

#include <cstddef>
#include <span>

#include "core/support/columns.h"

namespace kerneltd {

// PowerSums takes the powers 2, 4, ..., 2^kPowerCount.
inline constexpr size_t kPowerCount = 5;

// For each row, with y_i = sign * (logarithms[i] + offsets[i]):
//
//   largest       = max_i y_i
//   sums[k]       = sum_i exp(y_i - largest)^(2^(k+1))
//   fourths[i]    = exp(y_i - largest)^4, unless it is null.
//
// `logarithms` are finite, and `largest` has an entry for each row.
void PowerSums(const Columns& logarithms, std::span<const double> offsets, double sign,
               std::span<double> largest, Columns& sums, Columns* fourths);

}  // namespace kerneltd

#endif  // CORE_LINALG_POWER_SUMS_H_
