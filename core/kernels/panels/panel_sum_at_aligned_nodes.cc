// In bandwidths, a source node lies z = offset + y - x from a target node, where y and x are nodes
// of one row of full-width panels. So the Gaussian is a fixed band matrix between two scalings:
//
//   exp(-z^2 / 2) = f(y) * exp(-(y - x)^2 / 2) * f(-x),  f(u) = exp(-offset^2 / 4 - offset * u).
#include <algorithm>
#include <array>
#include <cmath>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_aligned_nodes.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr int kVectors = kPanelNodes / kLanes;
constexpr int kHalf = kPanelNodes / 2;
// A target panel meets the source panel that it lies on, and the two beside that.
constexpr int kBandPanels = 3;
// The scalings start afresh after this many panels, long before they could overflow.
constexpr int kStretch = 16;

// For each source node, its weight times the Gaussian at each target node.
struct Band {
  Band() {
    const PanelRule& rule = PanelRule::Get();
    const double half_width = kPanelBandwidths / 2;
    for (int k = 0; k < kBandPanels; ++k) {
      for (int j = 0; j < kPanelNodes; ++j) {
        for (int i = 0; i < kPanelNodes; ++i) {
          const double z = half_width * (2 * (k - 1) + rule.nodes[j] - rule.nodes[i]);
          rows[k][j][i] = half_width * rule.weights[j] * kNormalPeak * std::exp(-z * z / 2);
        }
      }
    }
  }

  alignas(64) PanelValues rows[kBandPanels][kPanelNodes];
};

// Sets `sums` to the band times `sources`, for kTargets neighbouring panels. They share each row.
template <int kTargets>
HWY_INLINE void Multiply(const Band& band, const PanelValues* sources,
                         NodeVector (&sums)[kTargets][kVectors]) {
  const NodeTag d;
  // It takes eight separate sums to keep the multipliers busy.
  constexpr int kWays = kTargets * kVectors < 8 ? kBandPanels : 1;
  NodeVector ways[kWays][kTargets][kVectors];
  for (auto& way : ways) {
    for (auto& target : way) std::fill_n(target, kVectors, hn::Zero(d));
  }
  const auto add = [&](int k, int j, int begin, int end) HWY_ATTR __attribute__((always_inline)) {
    for (int v = 0; v < kVectors; ++v) {
      if (v * kLanes < begin || v * kLanes >= end) continue;
      // The row is positive, but GCC would load a plain copy again for each product.
      auto row = hn::Load(d, &band.rows[k][j][v * kLanes]);
      if (kTargets > 1) row = hn::Abs(row);
      for (int t = 0; t < kTargets; ++t) {
        NodeVector& sum = ways[k % kWays][t][v];
        sum = hn::MulAdd(hn::Set(d, sources[t + k][j]), row, sum);
      }
    }
  };
  // The far halves of two neighbouring panels are out of each other's reach.
#pragma GCC unroll 1
  for (int j = 0; j < kHalf; ++j) {
    add(0, j, 0, kHalf);
    add(1, j, 0, kPanelNodes);
    add(2, j, 0, kPanelNodes);
    add(0, kHalf + j, 0, kPanelNodes);
    add(1, kHalf + j, 0, kPanelNodes);
    add(2, kHalf + j, kHalf, kPanelNodes);
  }
  for (int t = 0; t < kTargets; ++t) {
    for (int v = 0; v < kVectors; ++v) {
      sums[t][v] = ways[0][t][v];
      for (int way = 1; way < kWays; ++way) sums[t][v] = hn::Add(sums[t][v], ways[way][t][v]);
    }
  }
}

class AlignedSum {
 public:
  HWY_INLINE AlignedSum(const PanelSum& sum, double offset) : sum_(sum) {
    const NodeTag d;
    for (int v = 0; v < kVectors; ++v) {
      first_scaling_[v] = FastExp(d, hn::MulAdd(hn::Load(d, &sum.rule().nodes[v * kLanes]),
                                                hn::Set(d, -0.5 * kPanelBandwidths * offset),
                                                hn::Set(d, -0.25 * offset * offset)));
    }
    ratio_ = FastExp(d, hn::Set(d, -kPanelBandwidths * offset));
  }

  // Writes up to kStretch panels, of which the first lies on the source panel `first`.
  HWY_INLINE void Write(int first, int count, double* values) {
    const NodeTag d;
    ScaleSources(first - 1, count + kBandPanels - 1);
    const NodeVector inverse = hn::Div(hn::Set(d, 1), ratio_);
    NodeVector factor = hn::Set(d, sum_.centres().discount);
    int target = 0;
    const auto write = [&]<int kTargets>() HWY_ATTR __attribute__((always_inline)) {
      NodeVector sums[kTargets][kVectors];
      Multiply<kTargets>(band_, &scaled_[target], sums);
      for (int t = 0; t < kTargets; ++t, ++target) {
        factor = hn::Mul(factor, inverse);
        for (int v = 0; v < kVectors; ++v, values += kLanes) {
          const auto scaling = hn::Mul(hn::Reverse(d, first_scaling_[kVectors - 1 - v]), factor);
          hn::StoreU(hn::Mul(sums[t][v], scaling), d, values);
        }
      }
    };
    while (count - target > 3 || count - target == 2) write.template operator()<2>();
    if (count - target == 3) write.template operator()<3>();
    if (count - target == 1) write.template operator()<1>();
  }

 private:
  // Below the run, its panels go on over the lowest line. Above it the remainder is zero.
  HWY_INLINE void ScaleSources(int first, int count) {
    const NodeTag d;
    const Part& part = sum_.parts()[1];
    NodeVector factor = hn::Set(d, 1);
    for (int index = 0; index < count; ++index, factor = hn::Mul(factor, ratio_)) {
      const int panel = first + index;
      for (int v = 0; v < kVectors; ++v) {
        NodeVector value = hn::Zero(d);
        if (panel < 0) {
          value =
              LineAt(part.previous().line(), NodesOf(sum_.rule(), part.run(), panel, v * kLanes));
        } else if (panel < part.count) {
          value = hn::LoadU(d, part.values + panel * kPanelNodes + v * kLanes);
        }
        hn::Store(hn::Mul(value, hn::Mul(first_scaling_[v], factor)), d,
                  &scaled_[index][v * kLanes]);
      }
    }
  }

  static const Band& TheBand() {
    static const Band kBand;
    return kBand;
  }

  const Band& band_ = TheBand();
  const PanelSum& sum_;
  // f on one panel, and its ratio from each panel to the next.
  NodeVector first_scaling_[kVectors];
  NodeVector ratio_;
  alignas(64) PanelValues scaled_[kStretch + kBandPanels - 1];
};

}  // namespace

// The first target lies `offset` bandwidths below the source panel `first`.
void SumPanelsAtAlignedNodes(const PanelSum& sum, int first, double offset, const PanelRun& targets,
                             PriceLine line, double* values) {
  AlignedSum aligned(sum, offset);
  for (int target = 0; target < targets.count; target += kStretch) {
    aligned.Write(first + target, std::min(kStretch, targets.count - target),
                  values + target * kPanelNodes);
  }
  if (!line.is_zero()) AddAtNodes(sum.rule(), line, targets, values);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtAlignedNodes);

bool PanelSum::AtAlignedNodes(const PanelRun& targets, PriceLine line,
                              std::span<double> values) const {
  if (parts().size() != 3) return false;
  const Part& run = parts()[1];
  const double full_width = kPanelBandwidths * centres_.bandwidth;
  if (run.count == 0 || !AreAlike(run.width, full_width) || !AreAlike(targets.width, full_width)) {
    return false;
  }
  // With more, a target would reach a fourth source.
  constexpr double kMostOffset = kPanelBandwidths - kGaussianReach;
  double offset = (run.low - centres_.drift - targets.low) * sharpness_;
  int first = 0;
  if (std::abs(offset) > kMostOffset) {
    if (std::abs(offset) > kPanelBandwidths * (run.count + targets.count)) return false;
    first = static_cast<int>(std::lround(-offset / kPanelBandwidths));
    offset += first * kPanelBandwidths;
    if (std::abs(offset) > kMostOffset) return false;
  }
  HWY_DYNAMIC_DISPATCH(SumPanelsAtAlignedNodes)(*this, first, offset, targets, line, values.data());
  return true;
}

}  // namespace kerneltd
#endif
