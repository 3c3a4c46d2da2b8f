#include "core/options/engines/smile/sweep/smile_nodes.h"

#include <cmath>

#include "absl/container/inlined_vector.h"

namespace kerneltd {

SmileNodes::SmileNodes(const SmileGrid& grid)
    : grid_(grid), prices_(grid.prices), growth_(std::exp(prices_.period())) {
  const size_t count = prices_.count();
  const size_t rows = grid.variances.nodes;
  spots_.resize(rows * count);
  for (size_t node = 0; node < count; ++node) spots_[node] = std::exp(prices_.log_spots()[node]);
  if (rows == 1) return;
  variances_.emplace(grid.variances);
  for (size_t row = rows; row-- > 0;) {
    const double scale = variances_->SpotScale(variances_->variances()[row]);
    for (size_t node = 0; node < count; ++node) spots_[row * count + node] = scale * spots_[node];
  }
}

PriceLine SmileNodes::TrendOf(const SmileValue& value) const {
  return {0.5 * (value.left.constant + value.right.constant),
          value.right.slope + (value.left.slope - value.right.slope) / (1 + growth_)};
}

void SmileNodes::AddLine(PriceLine line, std::span<double> values) const {
  for (size_t node = 0; node < values.size(); ++node) values[node] += AtSpot(line, spots_[node]);
}

void SmileNodes::ToValues(SmileValue& value, std::span<double> scratch) const {
  prices_.ToValues(value.rows, scratch);
  AddLine(TrendOf(value), value.rows);
}

void SmileNodes::ToModes(SmileValue& value, std::span<double> scratch) const {
  AddLine(PriceLine{} - TrendOf(value), value.rows);
  prices_.ToModes(value.rows, scratch);
}

SmileSection::SmileSection(const SmileNodes& nodes, const SmileValue& value, double variance,
                           std::span<const double> shares)
    : prices_(&nodes.prices()),
      left_(value.left),
      right_(value.right),
      trend_(nodes.TrendOf(value)),
      rows_(6 * prices_->count()) {
  const size_t count = prices_->count();
  absl::InlinedVector<double, 32> weights(value.rows.size() / count, 1.0);
  if (nodes.variances()) {
    nodes.variances()->Weigh(variance, weights);
    spot_scale_ = nodes.variances()->SpotScale(variance);
  }
  for (size_t row = 0; row < weights.size(); ++row) {
    for (size_t k = 0; k < count; ++k) rows_[k] += weights[row] * value.rows[row * count + k];
  }
  const std::span<const double> frequencies = prices_->frequencies();
  const size_t half = frequencies.size();
  for (size_t row = 0; row < 2 * count; row += count) {
    for (size_t mode = 0; mode < half; ++mode) {
      const double factor = frequencies[mode] * (row == 0 && !shares.empty() ? shares[mode] : 1);
      rows_[row + count + mode] = -factor * rows_[row + half + mode];
      rows_[row + count + half + mode] = factor * rows_[row + mode];
    }
  }
  prices_->ToValues(std::span(rows_).first(3 * count), std::span(rows_).last(3 * count));
}

Jet SmileSection::At(double spot) const {
  const auto on = [&](PriceLine line) { return Jet{AtSpot(line, spot), line.slope * spot, 0}; };
  const double log_spot = std::log(spot / spot_scale_);
  if (log_spot < prices_->log_spots().front()) return on(left_);
  if (log_spot > prices_->log_spots().back()) return on(right_);
  const auto [value, slope, curvature] = prices_->Interpolate(rows_.data(), log_spot);
  const Jet trend = on(trend_);
  return {trend.value + value, trend.slope + slope, curvature - slope};
}

double SmileSection::NodeSpot(size_t node) const {
  return spot_scale_ * std::exp(prices_->log_spots()[node]);
}

}  // namespace kerneltd
