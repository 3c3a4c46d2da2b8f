#ifndef CORE_OPTIONS_SAMPLED_HOLDING_H_
#define CORE_OPTIONS_SAMPLED_HOLDING_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/support/columns.h"

namespace kerneltd {

// The value of holding on, and its derivatives, for a batch of log prices.
struct Holding {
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

// Fills the slopes and the bends, given the values, by moving each log price both ways by its entry
// of `shifts`.
absl::Status TakeDifferences(
    const Columns& log_spots, std::span<const double> shifts,
    absl::FunctionRef<absl::Status(const Columns&, Columns& values)> value_at, Holding& holding);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_SAMPLED_HOLDING_H_
