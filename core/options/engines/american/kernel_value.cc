#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/american/value_at_time.h"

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
    const double price = is_call_ ? 1 / spot : spot;
    const double log_price = std::log(price);
    bool is_exercised = value_.is_exercised_at_zero;
    for (const Edge& edge : value_.edges) is_exercised ^= log_price > edge.log_price;
    if (is_exercised) return {.is_exercised = true};
    Jet put = PutValueAt(value_.sum, log_price, price);
    for (const Edge& edge : value_.edges) {
      const double offset = log_price - edge.log_price;
      if (std::abs(offset) < value_.edge_layer) put.convexity = ConvexityBeside(edge, offset);
    }
    if (!is_call_) return {put};
    return {{spot * put.value, spot * (put.value - put.slope), spot * put.convexity}};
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
