#ifndef CORE_OPTIONS_CORRELATION_H_
#define CORE_OPTIONS_CORRELATION_H_

#include <cstddef>
#include <span>

namespace kerneltd {

// Whether a symmetric `size` by `size` matrix has no eigenvalue below zero, beyond rounding.
bool IsPositiveSemidefinite(std::span<const double> matrix, size_t size);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CORRELATION_H_
