#include "core/recorded/control_variate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/recorded/moments.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// The mean step costs the fourth power of this for each row.
constexpr size_t kMostDimensions = 8;
// In units. Smaller surprises may be no more than the mean step's own errors.
constexpr double kLeastNoise = 0.02;
constexpr double kRowsPerCoefficient = 10;
constexpr size_t kRowsPerPoll = 1 << 12;

}  // namespace

Luck::Luck(const Record& record)
    : record_(record),
      standardisation_(Standardisation::Of(record.probes)),
      coefficients_(record.action_count) {
  if (record.action_count == 1 || record.dimensions() > kMostDimensions) return;
  surprises_ = MeanStep(record.Part(kMostFittedRows, Record::kFitting), record.action_count)
                   .Surprises(record.rows, record.units);
  const auto count = static_cast<double>(record.rows.size());
  const double rows_per_action =
      std::min<double>(count, kMostFittedRows) / static_cast<double>(record.action_count);
  for (size_t axis = 0; axis < record.dimensions(); ++axis) {
    const std::span<const double> own = surprises_[axis];
    const double variance = std::inner_product(own.begin(), own.end(), own.begin(), 0.0) / count;
    if (variance < kLeastNoise * kLeastNoise) continue;
    axes_.push_back(axis);
    standard_errors_.push_back(std::sqrt(variance / rows_per_action));
  }
  draws_.Resize(kResamplings, record.action_count * axes_.size() * (1 + record.dimensions()));
  record.random.Substream(Record::kResampling).Normals(0, draws_);
}

RegressionTree::Point Luck::Factors(size_t row) const {
  RegressionTree::Point factors = {1};
  for (size_t axis = 0; axis < record_.dimensions(); ++axis) {
    factors.push_back((record_.rows.states[axis][row] - standardisation_.means[axis]) *
                      standardisation_.inverse_scales[axis]);
  }
  return factors;
}

void Luck::Learn(std::span<const double> differences) {
  if (axes_.empty()) return;
  const size_t regressors = 1 + axes_.size() * (1 + record_.dimensions());
  std::vector<Moments> moments(record_.action_count, Moments(regressors, 1));
  std::vector<double> terms;
  for (size_t row = 0; row < differences.size(); ++row) {
    terms = {1};
    const RegressionTree::Point factors = Factors(row);
    for (const size_t axis : axes_) {
      for (const double factor : factors) terms.push_back(surprises_[axis][row] * factor);
    }
    terms.push_back(differences[row]);
    moments[record_.rows.actions[row]].Add(terms, record_.rows.weight(row));
    if (row % kRowsPerPoll == 0 && Interrupted()) return;
  }
  for (size_t action = 0; action < moments.size(); ++action) {
    if (moments[action].count() < kRowsPerCoefficient * static_cast<double>(regressors)) continue;
    moments[action].Fit();
    coefficients_[action] = moments[action].Coefficients(0);
  }
}

Luck::OfRow Luck::Of(size_t row) const {
  const size_t action = record_.rows.actions[row];
  OfRow result;
  if (coefficients_[action].empty()) return result;
  const RegressionTree::Point factors = Factors(row);
  const auto combine = [&](const double& first_coefficient) {
    return std::inner_product(factors.begin(), factors.end(), &first_coefficient, 0.0);
  };
  for (size_t i = 0; i < axes_.size(); ++i) {
    const double slope = combine(coefficients_[action][1 + i * factors.size()]);
    result.luck += slope * surprises_[axes_[i]][row];
    for (size_t resampling = 0; resampling < result.doubts.size(); ++resampling) {
      result.doubts[resampling] +=
          slope * standard_errors_[i] *
          combine(draws_[resampling][(action * axes_.size() + i) * factors.size()]);
    }
  }
  return result;
}

}  // namespace kerneltd
