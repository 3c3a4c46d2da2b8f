#ifndef CORE_OPTIONS_CORRELATION_H_
#define CORE_OPTIONS_CORRELATION_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "core/options/market.h"

namespace kerneltd {

// A singular matrix that was written with eight digits has no eigenvalue further below zero.
inline constexpr double kEigenvalueRounding = 1e-7;

// Of a symmetric `size` by `size` matrix.
double LeastEigenvalue(std::span<const double> matrix, size_t size);

// Adds one amount, of at most `most` either way, to the correlation of every pair of assets, and
// returns it. It goes the way that leads from a singular matrix. FAILED_PRECONDITION if neither
// does.
absl::StatusOr<double> ShiftCorrelations(double most, Market& market);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CORRELATION_H_
