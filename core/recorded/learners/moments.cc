#include "core/recorded/learners/moments.h"

#include <algorithm>

namespace kerneltd {
namespace {

// A regressor needs this share of its squares to be its own, and they must not have underflowed.
constexpr double kLeastOwnShare = 1e-9;
constexpr double kLeastSquares = 1e-280;

}  // namespace

Moments::Moments(size_t regressors, size_t targets)
    : regressors_(regressors), width_(regressors + targets), sums_((regressors + 1) * width_) {}

void Moments::Merge(const Moments& other, double sign) {
  count_ += sign * other.count_;
  for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += sign * other.sums_[i];
}

void Moments::Clear() {
  count_ = 0;
  std::ranges::fill(sums_, 0);
}

void Moments::Drop(size_t regressor) { sums_[regressor * width_ + regressor] = 0; }

// Gaussian elimination. It is not left to a library because a tree makes millions of these fits,
// each of a few numbers and often singular.
void Moments::Fit() {
  double* squares = &sums_[regressors_ * width_];
  for (size_t i = 0; i < regressors_; ++i) squares[i] = sums_[i * width_ + i];
  for (size_t i = 0; i < regressors_; ++i) {
    double* row = &sums_[i * width_];
    if (!(row[i] > kLeastOwnShare * squares[i] + kLeastSquares)) {
      row[i] = 0;
      continue;
    }
    const double inverse = 1 / row[i];
    for (size_t later = i + 1; later < regressors_; ++later) {
      const double factor = row[later] * inverse;
      for (size_t j = later; j < width_; ++j) sums_[later * width_ + j] -= factor * row[j];
    }
    for (size_t j = regressors_; j < width_; ++j) squares[j] -= row[j] * inverse * row[j];
  }
}

double Moments::ResidualSquares(size_t target) const {
  return std::max(sums_[regressors_ * width_ + regressors_ + target], 0.0);
}

std::vector<double> Moments::Coefficients(size_t target) const {
  std::vector<double> coefficients(regressors_);
  for (size_t i = regressors_; i-- > 0;) {
    const double* row = &sums_[i * width_];
    if (row[i] == 0) continue;
    double rest = row[regressors_ + target];
    for (size_t j = i + 1; j < regressors_; ++j) rest -= row[j] * coefficients[j];
    coefficients[i] = rest / row[i];
  }
  return coefficients;
}

double SplittingGain(const Moments& whole, std::span<const Moments> parts,
                     std::span<const double> floors) {
  const double freedom = whole.count() - static_cast<double>(parts.size() * whole.regressors());
  double gain = 0;
  for (size_t target = 0; target < whole.targets(); ++target) {
    double squares = 0;
    // Chance moves a small part's fit the most, so its own scatter counts if that is wider.
    double welch = 0;
    double weights = 0;
    for (const Moments& part : parts) {
      squares += part.ResidualSquares(target);
      const double spare = part.count() - static_cast<double>(part.regressors());
      if (spare < 1) continue;
      welch += (whole.count() - part.count()) * part.ResidualSquares(target) / spare;
      weights += whole.count() - part.count();
    }
    const double variance =
        std::max(squares / std::max(freedom, 1.0), welch / std::max(weights, 1.0)) + floors[target];
    // Infinite if the parts fit exactly. If the whole does too it is NaN, which max passes over.
    gain = std::max(gain, (whole.ResidualSquares(target) - squares) / variance);
  }
  return gain;
}

}  // namespace kerneltd
