#include "core/kernels/panels/panel_sum.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {

PanelSum::PanelSum(const PanelCentres& centres, std::span<const double> weights)
    : centres_(centres),
      sharpness_(1 / centres.bandwidth),
      log_growth_(centres.drift + 0.5 * centres.bandwidth * centres.bandwidth),
      growth_(std::exp(log_growth_)),
      parts_(centres.pieces.size() + 1) {
  const std::span<const Piece> pieces = centres.pieces;
  scale_ = std::max(1.0, std::abs(pieces[0].line.constant));
  const double* values = weights.data();
  Part* part = parts_.data();
  bool follows_slope = false;
  for (const Piece& piece : pieces) {
    const bool has_slope = piece.line.slope != 0;
    const bool needs_price = part != parts_.data() && (has_slope || follows_slope);
    const double low_price = needs_price ? std::exp(piece.low) : 0;
    PanelRun run = {piece.low};
    if (piece.panels > 0) {
      run = PanelRun::Over({piece.low, (&piece + 1)->low}, static_cast<int>(piece.panels));
    }
    *part++ = {piece.low, low_price, run.width,           run.density,
               run.count, values,    piece.line.constant, piece.line.slope};
    values += run.node_count();
    follows_slope = has_slope;
  }
  *part = {.low = kInfinity};
}

}  // namespace kerneltd
