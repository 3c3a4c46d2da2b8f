#ifndef CORE_RECORDED_LEARNERS_CONTROL_VARIATE_H_
#define CORE_RECORDED_LEARNERS_CONTROL_VARIATE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/linalg/standardisation.h"
#include "core/recorded/learners/regression_tree.h"
#include "core/recorded/record.h"
#include "core/support/columns.h"

namespace kerneltd {

// The part of each row's temporal difference that the innovation in its next state explains.
// Innovations have a mean of zero in every state, so taking it from the rewards leaves the values
// as they are, with far less noise for a maximum over the actions to feed on.
class ControlVariate {
 public:
  // For `rows`, which are the record's or a resampling of them. Both must outlive this. It is zero
  // until it is learned, and for ever in a record that has no choices, no noise or too many
  // variables. Obeys an InterruptionScope, as does Learn.
  ControlVariate(const Record& record, const RecordedRows& rows);

  // Regresses each action's `differences`, one per row, on the innovations times 1 and the state.
  void Learn(std::span<const double> differences);

  double Of(size_t row) const;

 private:
  // 1 and the standardised state.
  RegressionTree::Point Factors(size_t row) const;

  const RecordedRows& rows_;
  Standardisation standardisation_;
  Columns innovations_;
  // The variables that have noise.
  std::vector<size_t> axes_;
  // For each action: a constant, and then the factors' coefficients for each of `axes_`.
  std::vector<std::vector<double>> coefficients_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_CONTROL_VARIATE_H_
