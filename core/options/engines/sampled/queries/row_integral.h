#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_ROW_INTEGRAL_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_ROW_INTEGRAL_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/noise_quadrature.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/support/columns.h"

namespace kerneltd {

// What is averaged at an event.
enum class Integrand {
  // The option's value, after the dividends and with the choice to exercise.
  kValue,
  // The model's value of holding on, with neither.
  kFit,
};

// Discounted expectations at the event `arrival`, one row at a time, by a fixed quadrature. It
// keeps buffers, so each thread needs its own.
class RowIntegral {
 public:
  // `process` and `model` must outlive this.
  RowIntegral(const OptionProcess& process, const StepEvaluators& model, int arrival,
              Integrand integrand, size_t nodes);

  // Takes the nodes of `law` that suit the log prices `anchor`. Expectations from near it then all
  // see the same ones, so their differences are smooth.
  void Aim(const MarketStep& law, std::span<const double> anchor);

  // From one row of log prices. `slopes`, unless it is empty, gets the derivatives in them.
  // CANCELLED if Interrupted.
  absl::Status Take(std::span<const double> log_spots, double& value,
                    std::span<double> slopes = {});

  // In the latest expectation, the chance that the option is held on at the event.
  double ChanceOfHolding() const;

 private:
  // With slopes, the two fill `slopes_`: the derivatives of each node's value in its log prices.
  absl::Status EvaluateGreedily(bool with_slopes);
  void FinishSlopes();
  double Expect(std::span<const double> at_nodes) const;

  const OptionProcess& process_;
  const int arrival_;
  const Integrand integrand_;
  const ExpansionEvaluator* const next_;
  const NoiseQuadrature quadrature_;
  std::vector<double> drifts_;
  double discount_ = 1;
  Columns normals_;
  // At each node: the noise in the log prices, and those before and after the dividends.
  Columns moves_;
  Columns unpaid_;
  Columns paid_;
  GreedyValues then_;
  Columns slopes_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_ROW_INTEGRAL_H_
