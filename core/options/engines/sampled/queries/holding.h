#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_H_

#include <cstddef>

#include "core/support/columns.h"

namespace kerneltd {

// The value of holding on, and its derivatives, for a batch of log prices.
struct Holding {
  // Sets a bend from the row's value, and those with one log price moved by `shift`.
  void SetBend(size_t asset, size_t row, double shift, double below, double above) {
    const double slope = (above - below) / (2 * shift);
    bends[asset][row] = (above - 2 * values[0][row] + below) / (shift * shift) - slope;
  }

  // An entry per row.
  Columns values;
  Columns thetas;
  // A column per asset: delta times the spot, and gamma times its square.
  Columns slopes;
  Columns bends;
};

struct HoldingGreeks {
  bool slopes = false;
  bool bends = false;
  bool thetas = false;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_H_
