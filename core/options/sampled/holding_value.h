#ifndef CORE_OPTIONS_SAMPLED_HOLDING_VALUE_H_
#define CORE_OPTIONS_SAMPLED_HOLDING_VALUE_H_

#include <span>

#include "absl/status/status.h"
#include "core/options/sampled/option_process.h"
#include "core/solvers/noise_quadrature.h"
#include "core/solvers/step_evaluators.h"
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

// Values an option that is not exercised now, at any time before the expiry. On a milestone that is
// the model's own continuation. Between two, it is the expectation of the next one's value, by a
// fixed quadrature. Immutable.
class HoldingValue {
 public:
  // `process` and `model` must outlive this.
  HoldingValue(const OptionProcess& process, const StepEvaluators& model);

  // `time` is on the milestone `step`, or between it and the next.
  absl::Status Compute(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                       Holding& holding) const;

  size_t bytes() const;

 private:
  void ValuesOnMilestone(int step, const Columns& log_spots, Columns& values) const;
  void SlopesOnMilestone(int step, const Columns& log_spots, Columns& slopes) const;
  // The nodes suit `anchors`, so that small moves of `log_spots` from those see the same nodes.
  absl::Status Integrate(int step, double time, const Columns& anchors, const Columns& log_spots,
                         Columns& values) const;
  absl::Status Differences(int step, double time, const Columns& log_spots, Holding& holding) const;
  absl::Status Thetas(int step, double time, const Columns& log_spots, Columns& thetas) const;

  const OptionProcess& process_;
  const StepEvaluators& model_;
  NoiseQuadrature quadrature_;
  // Today's price less what the quadrature makes of it. The values of the first step take it on,
  // fading with time, so that the price does not jump out of its interval an instant from today.
  double correction_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_SAMPLED_HOLDING_VALUE_H_
