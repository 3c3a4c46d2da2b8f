#include "core/kernels/panels/panel_sum.h"

#include <cmath>

namespace kerneltd {

PanelSum::PanelSum(const PanelCentres& centres, std::span<const double> weights)
    : centres_(centres),
      sharpness_(1 / centres.bandwidth),
      log_growth_(centres.drift + 0.5 * centres.bandwidth * centres.bandwidth),
      growth_(std::exp(log_growth_)),
      pieces_(centres.pieces.size() + 1) {
  const std::span<const Piece> pieces = centres.pieces;
  const double* values = weights.data();
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Piece& piece = pieces[index];
    Located& located = pieces_[index];
    located.run.low = piece.low;
    located.values = values;
    if (piece.panels > 0) {
      located.run =
          PanelRun::Over({piece.low, pieces[index + 1].low}, static_cast<int>(piece.panels));
      values += located.run.node_count();
    }
    const bool is_sloped =
        index > 0 && (piece.line.slope != 0 || pieces[index - 1].line.slope != 0);
    located.low_price = is_sloped ? std::exp(piece.low) : 0;
  }
  pieces_.back().run.low = kInfinity;
}

}  // namespace kerneltd
