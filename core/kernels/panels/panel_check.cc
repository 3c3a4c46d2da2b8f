#include <algorithm>
#include <cmath>

#include "core/kernels/panels/panel_sum.h"

namespace kerneltd {
namespace {

// Far above any trained value, and low enough that sums and products of such values are finite.
bool IsModerate(double value) { return std::abs(value) < 1e100; }
bool IsModerateLine(PriceLine line) { return IsModerate(line.constant) && IsModerate(line.slope); }

bool HasValidStep(const PanelCentres& centres) {
  const double log_growth = centres.drift + 0.5 * centres.bandwidth * centres.bandwidth;
  return centres.bandwidth >= 0 && IsModerate(centres.bandwidth) &&
         std::abs(log_growth) < kMaxLogPrice && centres.discount > 0 &&
         IsModerate(centres.discount) && IsModerateLine(centres.trend);
}

bool HasValidPiece(const PanelCentres& centres, size_t index) {
  const Piece& piece = centres.pieces[index];
  const double high = centres.pieces[index + 1].low;
  if (!(piece.low < high && std::abs(high) <= 2 * kMaxLogPrice && IsModerateLine(piece.line))) {
    return false;
  }
  constexpr double kRoundingSlack = 1.01;
  return piece.panels == 0 || centres.interpolating ||
         high - piece.low <= piece.panels * kRoundingSlack * kPanelBandwidths * centres.bandwidth;
}

}  // namespace

absl::Status CheckPanels(const PanelCentres& centres, std::span<const double> weights) {
  if (!HasValidStep(centres)) return absl::InvalidArgumentError("a step of the model is not valid");
  const auto& pieces = centres.pieces;
  if (pieces.empty() || pieces.front().low != -kInfinity || pieces.front().panels != 0 ||
      pieces.back().panels != 0 || !pieces.back().line.is_zero()) {
    return absl::InvalidArgumentError("the model's pieces do not cover every price");
  }
  size_t nodes = 0;
  for (size_t index = 0; index + 1 < pieces.size(); ++index) {
    if (!HasValidPiece(centres, index)) {
      return absl::InvalidArgumentError("a piece of the model is not valid");
    }
    nodes += size_t{pieces[index].panels} * kPanelNodes;
  }
  if (nodes != weights.size() || !std::ranges::all_of(weights, IsModerate)) {
    return absl::InvalidArgumentError("the model's weights do not fit its panels");
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
