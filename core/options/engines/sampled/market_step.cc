#include "core/options/engines/sampled/market_step.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_products.h"
#include "core/linalg/symmetric_matrix.h"

namespace kerneltd {
namespace {

// An asset with less than this share of its variance left unexplained depends wholly on others.
constexpr double kLeastOwnVariance = 1e-9;

// Cholesky's method for a matrix that may be singular. It does not pivot, so that the factor is
// continuous in time, and stays diagonal for independent assets.
std::vector<double> LowerFactor(const std::vector<double>& covariance, size_t count) {
  std::vector<double> factor(count * count);
  for (size_t i = 0; i < count; ++i) {
    double unexplained = covariance[i * count + i];
    for (size_t j = 0; j < i; ++j) {
      if (factor[j * count + j] == 0) continue;
      double rest = covariance[i * count + j];
      for (size_t k = 0; k < j; ++k) rest -= factor[i * count + k] * factor[j * count + k];
      // Correlations are valid only to within rounding, which a small pivot would magnify.
      const double most = std::sqrt(std::max(unexplained, 0.0));
      const double entry = std::clamp(rest / factor[j * count + j], -most, most);
      factor[i * count + j] = entry;
      unexplained -= entry * entry;
    }
    if (unexplained > kLeastOwnVariance * covariance[i * count + i]) {
      factor[i * count + i] = std::sqrt(unexplained);
    }
  }
  return factor;
}

std::vector<double> SquareRoot(const std::vector<double>& covariance, size_t count) {
  Columns matrix(count, count);
  std::ranges::copy(covariance, matrix.data());
  const Eigensystem system = Diagonalise(matrix);
  std::vector<double> root(count * count);
  for (size_t k = 0; k < count; ++k) {
    const double deviation = std::sqrt(std::max(system.values[k], 0.0));
    for (size_t i = 0; i < count; ++i) {
      AddScaled(system.vectors[k], deviation * system.vectors[k][i], 0, {&root[i * count], count});
    }
  }
  return root;
}

}  // namespace

std::vector<double> SegmentEnds(const Market& market, double from, double to) {
  std::vector<double> ends = {to};
  for (const Asset& asset : market.assets) {
    const std::span<const CurvePoint> points = asset.variance.points();
    auto point = std::ranges::upper_bound(points, from, {}, &CurvePoint::time);
    for (; point != points.end() && point->time < to; ++point) ends.push_back(point->time);
  }
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  return ends;
}

double LifeDeviation(const OptionProblem& problem) {
  double sum = 0;
  for (const Asset& asset : problem.market.assets) {
    sum += std::sqrt(asset.variance.Accrued(0, problem.contract.expiry()));
  }
  return sum / static_cast<double>(problem.market.assets.size());
}

std::vector<double> Covariance(const Market& market, double from, double to) {
  const size_t count = market.assets.size();
  std::vector<double> covariance(count * count);
  std::vector<double> deviations(count);
  for (const double end : SegmentEnds(market, from, to)) {
    for (size_t i = 0; i < count; ++i) {
      deviations[i] = std::sqrt(market.assets[i].variance.Accrued(from, end));
    }
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < count; ++j) {
        covariance[i * count + j] +=
            market.correlation[i * count + j] * deviations[i] * deviations[j];
      }
    }
    from = end;
  }
  return covariance;
}

std::vector<double> CorrelationFactor(const Market& market) {
  return LowerFactor(market.correlation, market.assets.size());
}

MarketStep MarketStep::Between(const OptionProblem& problem, double from, double to) {
  const Market& market = problem.market;
  const size_t count = market.assets.size();
  const std::vector<double> covariance = Covariance(market, from, to);
  const double interest = market.rate.Accrued(from, to);
  const auto factorise = IsExtreme(problem.contract.basket) ? SquareRoot : LowerFactor;
  MarketStep step{.factor = factorise(covariance, count), .discount = std::exp(-interest)};
  for (size_t i = 0; i < count; ++i) {
    const double variance = covariance[i * count + i];
    step.drifts.push_back(interest - market.assets[i].Payout(from, to) - variance / 2);
    step.deviations.push_back(std::sqrt(variance));
    for (size_t j = 0; j < count; ++j) step.transposed_factor.push_back(step.factor[j * count + i]);
  }
  return step;
}

void MarketStep::Move(const Columns& log_spots, const Columns& normals, Columns& moved) const {
  CombineColumns(normals, factor, moved);
  for (size_t i = 0; i < drifts.size(); ++i) AddScaled(log_spots[i], 1, drifts[i], moved[i]);
}

void MarketStep::PullBack(const Columns& gradients, Columns& directions) const {
  CombineColumns(gradients, transposed_factor, directions);
}

}  // namespace kerneltd
