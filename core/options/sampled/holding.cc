#include "core/options/sampled/holding.h"

#include <algorithm>

#include "core/support/status_macros.h"

namespace kerneltd {

absl::Status TakeDifferences(
    const Columns& log_spots, std::span<const double> shifts,
    absl::FunctionRef<absl::Status(const Columns&, Columns& values)> value_at, Holding& holding) {
  holding.slopes.Resize(log_spots.count(), log_spots.rows());
  holding.bends.Resize(log_spots.count(), log_spots.rows());
  Columns moved = log_spots;
  Columns above;
  Columns below;
  for (size_t asset = 0; asset < log_spots.count(); ++asset) {
    const double shift = shifts[asset];
    const std::span<const double> from = log_spots[asset];
    std::ranges::transform(from, moved[asset].begin(), [shift](double x) { return x + shift; });
    KTD_RETURN_IF_ERROR(value_at(moved, above));
    std::ranges::transform(from, moved[asset].begin(), [shift](double x) { return x - shift; });
    KTD_RETURN_IF_ERROR(value_at(moved, below));
    std::ranges::copy(from, moved[asset].begin());
    for (size_t row = 0; row < log_spots.rows(); ++row) {
      const double slope = (above[0][row] - below[0][row]) / (2 * shift);
      const double excess = above[0][row] - 2 * holding.values[0][row] + below[0][row];
      holding.slopes[asset][row] = slope;
      holding.bends[asset][row] = excess / (shift * shift) - slope;
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
