#ifndef CORE_RECORDED_CONTROL_VARIATE_H_
#define CORE_RECORDED_CONTROL_VARIATE_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/recorded/fitted_steps.h"
#include "core/recorded/record_learner.h"
#include "core/solvers/standardisation.h"
#include "core/support/columns.h"

namespace kerneltd {

// The part of each row's temporal difference that its next state's surprise explains: a control
// variate. Surprises have a mean of zero in every state, so taking it from the rewards leaves the
// values as they are, with far less noise for a maximum over the actions to feed on.
class Luck {
 public:
  // `record` must outlive this. Luck is zero until it is learned, and for ever in a record that has
  // no choices, no noise or too many variables. Obeys an InterruptionScope, as does Learn.
  explicit Luck(const Record& record);

  // Regresses each action's `differences`, one per row, on the surprises times 1 and the state.
  void Learn(std::span<const double> differences);

  struct OfRow {
    double luck = 0;
    // What it would gain if the mean step were wrong as it may be, in each resampling.
    std::array<double, kResamplings> doubts = {};
  };
  OfRow Of(size_t row) const;

 private:
  // 1 and the standardised state.
  RegressionTree::Point Factors(size_t row) const;

  const Record& record_;
  Standardisation standardisation_;
  Columns surprises_;
  // The variables that have noise, and the standard errors of their mean steps.
  std::vector<size_t> axes_;
  std::vector<double> standard_errors_;
  // For each action: a constant, and then the factors' coefficients for each of `axes_`.
  std::vector<std::vector<double>> coefficients_;
  // For each resampling, a normal draw for each action's coefficients.
  Columns draws_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_CONTROL_VARIATE_H_
