#include <algorithm>
#include <cmath>

#include "core/kernels/panel_sum.h"
#include "core/kernels/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panel_sum_at_nodes.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// Adds the discounted E[line(Y); Y < the low edge of `piece`] at each node of `targets`.
HWY_INLINE void AddLineBelow(const PanelSum& sum, PriceLine line, size_t piece,
                             const PanelRun& targets, double* values) {
  const NodeTag d;
  const PanelRule& rule = sum.rule();
  const PanelCentres& centres = sum.centres();
  const double half_width = 0.5 * targets.width;
  const double edge = sum.Low(piece);
  line = {centres.discount * line.constant, centres.discount * line.slope};
  for (int panel = 0; panel < targets.count; ++panel, values += kPanelNodes) {
    const double middle = targets.Middle(panel);
    const double gap = edge - centres.drift - middle;
    if (gap + half_width < -kGaussianReach * centres.bandwidth) return;
    const bool is_whole =
        gap - half_width > (kGaussianReach + centres.bandwidth) * centres.bandwidth;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto offset = hn::Mul(hn::Load(d, &rule.nodes[i]), hn::Set(d, half_width));
      const auto log_forward = hn::Add(offset, hn::Set(d, middle + sum.log_growth()));
      NodeVector share;
      if (is_whole) {
        share =
            hn::MulAdd(FastExp(d, log_forward), hn::Set(d, line.slope), hn::Set(d, line.constant));
      } else {
        const auto z = hn::Mul(hn::Sub(hn::Set(d, gap), offset), hn::Set(d, sum.sharpness()));
        const auto terms =
            LineBelow(d, line, sum.LowPrice(piece), centres.bandwidth, z, log_forward);
        share = hn::Add(terms.constant, terms.linear);
      }
      hn::StoreU(hn::Add(hn::LoadU(d, values + i), share), d, values + i);
    }
  }
}

// Half-widths this close are equal but for rounding.
HWY_INLINE bool AreAlike(double a, double b) { return std::abs(a - b) <= 1e-12 * b; }

HWY_INLINE void Couple(const PanelRule& rule, double product, PanelCoupling& coupling) {
  if (AreAlike(coupling.product, product)) return;
  const NodeTag d;
  const PanelValues& nodes = rule.nodes;
  coupling.product = product;
  // The nodes are symmetric about zero, so the matrix reads the same backward.
  for (int j = 0; j < kPanelNodes / 2; ++j) {
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto row = FastExp(d, hn::Mul(hn::Load(d, &nodes[i]), hn::Set(d, product * nodes[j])));
      hn::Store(row, d, &coupling.matrix[j][i]);
      hn::Store(hn::Reverse(d, row), d,
                &coupling.matrix[kPanelNodes - 1 - j][kPanelNodes - kLanes - i]);
    }
  }
}

// In bandwidths, a source node lies z = gap + a c_j - b c_i from a target node, where a and b are
// the panels' half-widths and c the rule's nodes. So the Gaussian factors into two diagonal
// scalings around the coupling, which is the same for every pair of panels:
//
//   exp(-z^2 / 2) = f(a c_j) * exp(a b c_i c_j) * f(-b c_i),  f(u) = exp(-gap^2/4 - gap u - u^2/2).
struct PairScalings {
  alignas(64) PanelValues source;
  alignas(64) PanelValues target;
};

// What every pair of a source panel and a target panel from two runs has in common.
struct RunPair {
  const PanelRule& rule;
  const PanelCoupling& coupling;
  double source_half;
  double target_half;
  double scale;

  HWY_INLINE void Scale(double gap, PairScalings& scalings) const {
    const NodeTag d;
    const auto factor = [&](NodeVector u) HWY_ATTR {
      const auto slope = hn::MulSub(u, hn::Set(d, -0.5), hn::Set(d, gap));
      return FastExp(d, hn::MulAdd(u, slope, hn::Set(d, -0.25 * gap * gap)));
    };
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto node = hn::Load(d, &rule.nodes[i]);
      const auto weight = hn::Mul(hn::Load(d, &rule.weights[i]), hn::Set(d, scale));
      NodeVector scaling = factor(hn::Mul(node, hn::Set(d, source_half)));
      hn::Store(hn::Mul(scaling, weight), d, &scalings.source[i]);
      if (target_half != source_half) scaling = factor(hn::Mul(node, hn::Set(d, target_half)));
      hn::Store(hn::Reverse(d, scaling), d, &scalings.target[kPanelNodes - kLanes - i]);
    }
  }

  // Adds kCount neighbouring source panels to a target panel. They share each load of the coupling.
  template <int kCount>
  HWY_INLINE void Add(const PairScalings* scalings, const double* sources, double* target) const {
    const NodeTag d;
    alignas(64) PanelValues scaled[kCount];
    NodeVector sums[kCount][kPanelNodes / kLanes];
    for (int k = 0; k < kCount; ++k) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto source = hn::LoadU(d, sources + k * kPanelNodes + i);
        hn::Store(hn::Mul(source, hn::Load(d, &scalings[k].source[i])), d, &scaled[k][i]);
        sums[k][i / kLanes] = hn::Zero(d);
      }
    }
    // Fully unrolled, it would pick `scaled` out of registers, which is slower than loading it.
#pragma GCC unroll 4
    for (int j = 0; j < kPanelNodes; ++j) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto row = hn::Load(d, &coupling.matrix[j][i]);
        for (int k = 0; k < kCount; ++k) {
          sums[k][i / kLanes] = hn::MulAdd(hn::Set(d, scaled[k][j]), row, sums[k][i / kLanes]);
        }
      }
    }
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      auto total = hn::LoadU(d, target + i);
      for (int k = 0; k < kCount; ++k) {
        total = hn::MulAdd(sums[k][i / kLanes], hn::Load(d, &scalings[k].target[i]), total);
      }
      hn::StoreU(total, d, target + i);
    }
  }
};

HWY_INLINE void AddKernels(const PanelSum& sum, size_t piece, const PanelRun& targets,
                           PanelCoupling& coupling, double* values) {
  const PanelCentres& centres = sum.centres();
  const PanelRun& sources = sum.Run(piece);
  const bool is_aligned = AreAlike(sources.width, targets.width);
  const double source_half = 0.5 * sources.width * sum.sharpness();
  const double target_half = is_aligned ? source_half : 0.5 * targets.width * sum.sharpness();
  Couple(sum.rule(), source_half * target_half, coupling);
  const RunPair runs = {sum.rule(), coupling, source_half, target_half,
                        kNormalPeak * source_half * centres.discount};
  const double reach = 0.5 * targets.width + kGaussianReach * centres.bandwidth;

  // A full-width target meets three full-width sources. If the widths are equal, the next target
  // meets the next three at the same gaps, and keeps these scalings.
  constexpr int kGroup = 3;
  PairScalings scalings[kGroup];
  PanelRange diagonals = {0, 0};
  for (int target = 0; target < targets.count; ++target, values += kPanelNodes) {
    const double mean = targets.Middle(target) + centres.drift;
    const auto [begin, end] = PanelsNear(sources, mean, reach);
    for (int first = begin; first < end; first += kGroup) {
      const int count = std::min(kGroup, end - first);
      const int diagonal = first - target;
      if (!is_aligned || diagonal < diagonals.begin || diagonal + count > diagonals.end) {
        // The first target lacks only the lowest of the later ones' sources.
        const int start = is_aligned && first == 0 && targets.count > 1 ? count - kGroup : 0;
        for (int k = start; k < count; ++k) {
          runs.Scale((sources.Middle(first + k) - mean) * sum.sharpness(), scalings[k - start]);
        }
        diagonals = {diagonal + start, diagonal + count};
      }
      const PairScalings* group = &scalings[diagonal - diagonals.begin];
      const double* source = sum.Values(piece) + first * kPanelNodes;
      if (count == 3) runs.Add<3>(group, source, values);
      if (count == 2) runs.Add<2>(group, source, values);
      if (count == 1) runs.Add<1>(group, source, values);
    }
  }
}

}  // namespace

void SumPanelsAtNodes(const PanelSum& sum, const PanelRun& targets, PanelCoupling& coupling,
                      double* values) {
  const PanelCentres& centres = sum.centres();
  const double reach = kGaussianReach * centres.bandwidth;
  const double low = targets.low + centres.drift;
  const double high = low + targets.width * targets.count;

  for (size_t index = sum.PieceAt(low - reach); sum.Low(index) < high + reach; ++index) {
    const Piece& piece = centres.pieces[index];
    if (piece.panels > 0) {
      AddKernels(sum, index, targets, coupling, values);
    } else if (!piece.line.is_zero()) {
      AddLineBelow(sum, piece.line, index + 1, targets, values);
      if (index > 0) AddLineBelow(sum, PriceLine{} - piece.line, index, targets, values);
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtNodes);

void PanelSum::AddAtNodes(const PanelRun& targets, PanelCoupling& coupling,
                          std::span<double> values) const {
  if (centres_.interpolating) {
    for (int node = 0; node < targets.node_count(); ++node)
      values[node] += At(targets.Node(node)).value;
    return;
  }
  HWY_DYNAMIC_DISPATCH(SumPanelsAtNodes)(*this, targets, coupling, values.data());
}

}  // namespace kerneltd
#endif
