#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/kernels/panels/panel_table.h"
#include "core/linalg/column_math.h"
#include "core/options/engines/american/values/value_at_time.h"

namespace kerneltd {
namespace {

class Kernels final : public ValueAtTime {
 public:
  Kernels(Right right, Diffusion diffusion, TimeValue value, double error)
      : is_call_(right == Right::kCall),
        diffusion_(diffusion),
        value_(std::move(value)),
        error_(error) {}

  Reading At(double spot) const override {
    const double log_price = (is_call_ ? -1 : 1) * std::log(spot);
    return IsExercised(log_price) ? Reading{.is_exercised = true} : Holding(spot, PutAt(log_price));
  }

  void AtEach(std::span<const double> spots, std::span<Reading> readings) const override {
    if (spots.size() == 1) return ValueAtTime::AtEach(spots, readings);
    std::vector<double> log_prices(spots.size());
    LogEach(spots, log_prices);
    Interval held = {kInfinity, -kInfinity};
    for (double& log_price : log_prices) {
      if (is_call_) log_price = -log_price;
      if (!IsExercised(log_price)) held = Hull(held, {log_price, log_price});
    }
    const auto put = [&](double log_price) { return PutAt(log_price); };
    // Beside an edge the value bends more sharply than elsewhere.
    const PanelTable table(put, std::sqrt(value_.smoothness) / 8, held,
                           held.width() > 0 ? spots.size() : 0);
    for (size_t row = 0; row < spots.size(); ++row) {
      readings[row] = IsExercised(log_prices[row])
                          ? Reading{.is_exercised = true}
                          : Holding(spots[row], table.At(put, log_prices[row]));
    }
  }

  std::vector<Interval> ExerciseRegion() const override {
    std::vector<Interval> region;
    for (const auto [low, high] : value_.ExerciseRegion()) {
      if (is_call_) {
        region.insert(region.begin(), {std::exp(-high), std::exp(-low)});
      } else {
        region.push_back({std::exp(low), std::exp(high)});
      }
    }
    return region;
  }

  Method method() const override { return Method::kKernels; }
  double error() const override { return error_; }
  size_t size() const override { return value_.sum.blocks.size() * kGapBlock; }

 private:
  bool IsExercised(double log_price) const {
    bool is_exercised = value_.is_exercised_at_zero;
    for (const Edge& edge : value_.edges) is_exercised ^= log_price > edge.log_price;
    return is_exercised;
  }

  Jet PutAt(double log_price) const {
    Jet put = PutValueAt(value_.sum, log_price, std::exp(log_price));
    for (const Edge& edge : value_.edges) {
      const double offset = log_price - edge.log_price;
      if (std::abs(offset) < value_.edge_layer) put.convexity = ConvexityBeside(edge, offset);
    }
    return put;
  }

  Reading Holding(double spot, Jet put) const {
    if (!is_call_) return {put};
    return {{spot * put.value, spot * (put.value - put.slope), spot * put.convexity}};
  }

  // On the edge the time value and its slopes are zero, so the pricing equation gives the
  // convexity.
  double ConvexityBeside(const Edge& edge, double offset) const {
    const double on_edge = 2 * diffusion_.Carry(std::exp(edge.log_price)) / diffusion_.variance;
    const double outer = edge.log_price + std::copysign(value_.edge_layer, offset);
    return std::lerp(on_edge, PutValueAt(value_.sum, outer, std::exp(outer)).convexity,
                     std::abs(offset) / value_.edge_layer);
  }

  const bool is_call_;
  const Diffusion diffusion_;
  const TimeValue value_;
  const double error_;
};

}  // namespace

std::unique_ptr<const ValueAtTime> KernelValue(const OptionProblem& problem, double time,
                                               TimeValue value, double error) {
  const Right right = problem.contract.right;
  return std::make_unique<Kernels>(right, DiffusionOf(right, problem.market.RatesAfter(0, time)),
                                   std::move(value), error);
}

}  // namespace kerneltd
