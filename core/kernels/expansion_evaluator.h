#ifndef CORE_KERNELS_EXPANSION_EVALUATOR_H_
#define CORE_KERNELS_EXPANSION_EVALUATOR_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "core/kernels/kernel_expansion.h"
#include "core/kernels/scattered/kernel_sum.h"
#include "core/support/columns.h"

namespace kerneltd {

class NeighbourSearch;

// Evaluates an expansion on batches of finite features. Immutable, cheap to copy and safe to
// share between threads. Outputs are resized by the callee.
class ExpansionEvaluator {
 public:
  // `expansion` must pass CheckExpansion, and must not move or change while this is in use. Takes
  // time in proportion to the number of centres.
  explicit ExpansionEvaluator(const KernelExpansion& expansion,
                              Precision precision = Precision::kDouble);

  const KernelExpansion& expansion() const { return *expansion_; }

  // A column per output.
  void Evaluate(const Columns& features, Columns& outputs) const;
  // A column for each of the `count` outputs from `first` on.
  void Evaluate(const Columns& features, int first, int count, Columns& outputs) const;
  // `count` columns. In each row they are the outputs from levels[row] * count on.
  void EvaluateLevels(const Columns& features, std::span<const int> levels, int count,
                      Columns& outputs) const;

  // A column per feature: the derivative of one output in it. `values`, unless it is empty, gets
  // that output, at little further cost.
  void Gradient(const Columns& features, int output, Columns& gradient,
                std::span<double> values = {}) const;

 private:
  // The outputs from `first` on, or from each row's level if `levels` is not empty.
  void EvaluateInChunks(const Columns& features, size_t first, std::span<const int> levels,
                        size_t count, Columns& outputs) const;

  const KernelExpansion* expansion_;
  // For plain sums over scattered centres.
  std::optional<KernelSum> sum_;
  // For averages over the nearest ones.
  std::shared_ptr<const NeighbourSearch> search_;
};

// The number of distances' coordinates that `metric` makes of `feature_count` features.
size_t CoordinateCount(const Metric& metric, size_t feature_count);

// A column per coordinate.
void ApplyMetric(const Metric& metric, const Columns& features, Columns& coordinates);

// The number of coefficients per output in a Trend of degree 0, 1 or 2.
size_t TrendTermCount(int degree, size_t feature_count);

// Adds one output's trend at `features` to `sums`. The trend has coefficients.
void AddTrend(const Trend& trend, size_t output, const Columns& features, std::span<double> sums);

// A column per term, in a Trend's order.
void TrendTerms(int degree, const Columns& features, Columns& terms);

}  // namespace kerneltd

#endif  // CORE_KERNELS_EXPANSION_EVALUATOR_H_
