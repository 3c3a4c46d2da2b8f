#include "core/markov/lattice/solve/incomplete_lu.h"

#include <algorithm>
#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// A true pivot is no less than the decay in a step, but rounding may cancel it.
constexpr double kLeastPivot = 1e-13;
// This share of what a row drops goes to its diagonal (Gustafsson's modification). That keeps its
// sum, and so the smooth errors that a slow chain is slowest to lose.
constexpr double kRelaxation = 0.97;

}  // namespace

IncompleteLu::IncompleteLu(const SparseMatrix& chain)
    : chain_(&chain), factors_(chain.layers[0]), diagonals_(chain.rows()) {
  for (double& entry : factors_) entry = -entry;
}

absl::StatusOr<IncompleteLu> IncompleteLu::Of(const SparseMatrix& chain, Meter& meter) {
  IncompleteLu lu(chain);
  const std::vector<uint32_t>& columns = chain.columns;
  // For each column, its entry in the current row. What has none goes to a spare.
  const auto spare = static_cast<uint32_t>(lu.factors_.size());
  lu.factors_.push_back(0);
  std::vector<uint32_t> entry_of(chain.rows(), spare);
  double* const factors = lu.factors_.data();
  double work = 0;
  for (uint32_t row = 0; row < chain.rows(); ++row) {
    const uint32_t end = chain.starts[row + 1];
    for (uint32_t entry = chain.starts[row]; entry < end; ++entry) entry_of[columns[entry]] = entry;
    const uint32_t diagonal = lu.diagonals_[row] = entry_of[row];
    factors[diagonal] += 1;
    for (uint32_t entry = chain.starts[row]; entry < diagonal; ++entry) {
      const uint32_t pivot = lu.diagonals_[columns[entry]];
      const uint32_t pivot_end = chain.starts[columns[entry] + 1];
      const double multiple = factors[entry] *= factors[pivot];
      for (uint32_t upper = pivot + 1; upper < pivot_end; ++upper) {
        factors[entry_of[columns[upper]]] -= multiple * factors[upper];
      }
      work += pivot_end - pivot + 6;
    }
    factors[diagonal] += kRelaxation * std::exchange(factors[spare], 0);
    factors[diagonal] = 1 / std::max(factors[diagonal], kLeastPivot);
    for (uint32_t entry = chain.starts[row]; entry < end; ++entry) entry_of[columns[entry]] = spare;
    if (row % 64 == 0) KTD_RETURN_IF_ERROR(meter.Spend(std::exchange(work, 0)));
  }
  return lu;
}

void IncompleteLu::Solve(std::span<double> vector) const {
  const std::vector<uint32_t>& starts = chain_->starts;
  const std::vector<uint32_t>& columns = chain_->columns;
  const auto less = [&](double sum, uint32_t first, uint32_t last) {
    for (uint32_t entry = first; entry < last; ++entry)
      sum -= factors_[entry] * vector[columns[entry]];
    return sum;
  };
  for (size_t row = 0; row < vector.size(); ++row) {
    vector[row] = less(vector[row], starts[row], diagonals_[row]);
  }
  for (size_t row = vector.size(); row-- > 0;) {
    vector[row] =
        less(vector[row], diagonals_[row] + 1, starts[row + 1]) * factors_[diagonals_[row]];
  }
}

}  // namespace kerneltd::lattice
