#include "core/recorded/learners/control_variate.h"

#include <numeric>

#include "core/recorded/learners/fitted_steps.h"
#include "core/recorded/learners/moments.h"
#include "core/recorded/learners/record_learner.h"
#include "core/support/interruption.h"
#include "core/support/power_mean.h"

namespace kerneltd {
namespace {

// The mean step costs the fourth power of this for each row.
constexpr size_t kMostDimensions = 8;
// In units. Smaller innovations may be no more than the mean step's own errors.
constexpr double kLeastNoise = 0.02;
constexpr double kRowsPerCoefficient = 10;
constexpr size_t kRowsPerPoll = 1 << 12;

}  // namespace

ControlVariate::ControlVariate(const Record& record, const RecordedRows& rows)
    : rows_(rows),
      standardisation_(Standardisation::Of(record.probes)),
      coefficients_(record.action_count) {
  if (record.action_count == 1 || record.dimensions() > kMostDimensions) return;
  innovations_ = MeanStep(record, record.Part(rows, kMostFittedRows)).Innovations(rows);
  for (size_t axis = 0; axis < record.dimensions(); ++axis) {
    if (PowerMean(innovations_[axis], 2) >= kLeastNoise) axes_.push_back(axis);
  }
}

RegressionTree::Point ControlVariate::Factors(size_t row) const {
  RegressionTree::Point factors = {1};
  for (size_t axis = 0; axis < rows_.states.count(); ++axis) {
    factors.push_back((rows_.states[axis][row] - standardisation_.means[axis]) *
                      standardisation_.inverse_scales[axis]);
  }
  return factors;
}

void ControlVariate::Learn(std::span<const double> differences) {
  if (axes_.empty()) return;
  const size_t regressors = 1 + axes_.size() * (1 + rows_.states.count());
  std::vector<Moments> moments(coefficients_.size(), Moments(regressors, 1));
  std::vector<double> terms;
  for (size_t row = 0; row < differences.size(); ++row) {
    terms = {1};
    const RegressionTree::Point factors = Factors(row);
    for (const size_t axis : axes_) {
      for (const double factor : factors) terms.push_back(innovations_[axis][row] * factor);
    }
    terms.push_back(differences[row]);
    moments[rows_.actions[row]].Add(terms, rows_.weight(row));
    if (row % kRowsPerPoll == 0 && Interrupted()) return;
  }
  for (size_t action = 0; action < moments.size(); ++action) {
    if (moments[action].count() < kRowsPerCoefficient * static_cast<double>(regressors)) continue;
    moments[action].Fit();
    coefficients_[action] = moments[action].Coefficients(0);
  }
}

double ControlVariate::Of(size_t row) const {
  const std::vector<double>& coefficients = coefficients_[rows_.actions[row]];
  if (coefficients.empty()) return 0;
  const RegressionTree::Point factors = Factors(row);
  double sum = 0;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const double* own = &coefficients[1 + i * factors.size()];
    sum +=
        innovations_[axes_[i]][row] * std::inner_product(factors.begin(), factors.end(), own, 0.0);
  }
  return sum;
}

}  // namespace kerneltd
