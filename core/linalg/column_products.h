#ifndef CORE_LINALG_COLUMN_PRODUCTS_H_
#define CORE_LINALG_COLUMN_PRODUCTS_H_

#include <span>

#include "core/support/columns.h"

namespace kerneltd {

// Matrix products in SIMD, which are safe on any thread. Debian's single-threaded OpenBLAS is not:
// it gives wrong products when two threads call it at once.

// results[j] = sum_i matrix[j * columns.count() + i] * columns[i], with as many results as `matrix`
// has rows. Zeros at the ends of its rows cost nothing, so a triangular matrix takes half the time.
// `columns` has at least one column, and is not `results`.
void CombineColumns(const Columns& columns, std::span<const double> matrix, Columns& results);

// sums[i] += scale * terms[i] + shift. `terms` is at least as long as `sums`.
void AddScaled(std::span<const double> terms, double scale, double shift, std::span<double> sums);

// sums[row] = the sum over columns of their squares in that row.
void SumSquares(const Columns& columns, std::span<double> sums);

// products[j][i] = left[i] . right[j]. Passing one object as both takes half the time.
void InnerProducts(const Columns& left, const Columns& right, Columns& products);

}  // namespace kerneltd

#endif  // CORE_LINALG_COLUMN_PRODUCTS_H_
