#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "core/kernels/gap/edge_panel.h"
#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/gap/edge_equations.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/kernels/gap/gap_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr int kMostUnknowns = kMostEdges * kMostEdgeNodes;
// Two to four are usual. A panel that needs more is better split.
constexpr int kMostRounds = 8;
// A round that leaves more than this share of the one before is not converging.
constexpr double kLeastGain = 0.7;

// An edge's polynomial, for kNodes Radau nodes.
template <int kNodes>
class EdgePolynomial {
 public:
  HWY_INLINE explicit EdgePolynomial(const EdgeCurve& curve) : is_in_price_(curve.is_in_price) {
    for (int node = 0; node < kNodes; node += kGapLanes) {
      const Vector log_price = Read(&curve.log_prices[node]);
      Write(is_in_price_ ? Exp(log_price) : log_price, &values_[node]);
    }
    // Between the nodes, a polynomial that nearly reaches zero may pass it.
    if (is_in_price_) least_ = 1e-3 * std::min(values_[0], values_[kNodes - 1]);
  }

  HWY_INLINE Vector LogPrice(const EdgeQuadratureNode& at, int lane) const {
    Vector even = hn::Zero(kGapTag), odd = even;
    for (int node = 0; node < kNodes; node += 2) {
      even += Read(&at.basis[node][lane]) * Each(values_[node]);
      odd += Read(&at.basis[node + 1][lane]) * Each(values_[node + 1]);
    }
    return is_in_price_ ? Log(hn::Max(even + odd, Each(least_))) : even + odd;
  }

  bool is_in_price() const { return is_in_price_; }
  // The derivative of a node's value in its log price.
  double Scale(int node) const { return is_in_price_ ? values_[node] : 1; }

 private:
  bool is_in_price_;
  double least_ = 0;
  std::array<double, kNodes> values_;
};

// W and its slope at a vector of times in a panel, and its derivatives in the edges' nodes.
template <int kNodes>
class TimeValueAt {
 public:
  // The times are those of `quadrature` from `lane` on.
  HWY_INLINE void Prepare(const EdgePanel& panel, const EdgeQuadrature& quadrature, int lane) {
    panel_ = &panel;
    nodes_ = quadrature.nodes;
    lane_ = lane;
    const Vector years = Each(panel.years);
    const Vector z = Read(&quadrature.times[lane]);
    back_ = Lookback(panel.diffusion, years * z * z);
    const auto discount = [&](double rate, std::array<Vector, kNodes>& weights) {
      for (size_t k = 0; k < nodes_.size(); ++k) {
        weights[k] = years * Read(&nodes_[k].weights[lane]) *
                     Exp(Read(&nodes_[k].gaps[lane]) * Each(-rate * panel.years));
      }
    };
    discount(panel.diffusion.rate, cash_weights_);
    if (panel.diffusion.yield != 0) discount(panel.diffusion.yield, asset_weights_);
  }

  // If `jacobian` is not null, it gets a column for each node of each edge, `stride` apart.
  HWY_INLINE ValueAndSlope Evaluate(const GapSum& sum, Vector log_price, double* jacobian,
                                    int stride) const {
    const Vector price = Exp(log_price);
    ValueAndSlope total = KernelsAt(sum, back_, log_price, price);
    const Vector held = Each(panel_->is_held_at_zero() ? 1 : 0);
    const Vector asset = ((Each(sum.line.slope) - held) * back_.retention + held) * price;
    total.value += (Each(sum.line.constant) + held) * back_.discount - held + asset;
    total.slope += asset;
    for (int edge = 0; edge < panel_->edge_count; ++edge) {
      double* columns = jacobian == nullptr ? nullptr : jacobian + edge * kNodes * stride;
      const auto [value, slope] =
          CarryAbove(panel_->edges[edge], log_price, price, columns, stride);
      total.value -= Each(panel_->edges[edge].side) * value;
      total.slope -= Each(panel_->edges[edge].side) * slope;
    }
    return total;
  }

 private:
  HWY_INLINE ValueAndSlope CarryAbove(const EdgeCurve& curve, Vector log_price, Vector price,
                                      double* columns, int stride) const {
    const auto [rate, yield, variance] = panel_->diffusion;
    const double deviation = std::sqrt(variance * panel_->years);
    const Vector drift = Each(panel_->diffusion.drift() * panel_->years);
    const EdgePolynomial<kNodes> polynomial(curve);
    const size_t count = nodes_.size();
    std::array<Vector, kNodes> edges, scores, gaussians, jumps;
    for (size_t k = 0; k < count; ++k) {
      edges[k] = polynomial.LogPrice(nodes_[k], lane_);
      scores[k] = (log_price - edges[k] + Read(&nodes_[k].gaps[lane_]) * drift) *
                  (Read(&nodes_[k].sharpness[lane_]) * Each(1 / deviation));
    }
    for (size_t k = 0; k < count; ++k) gaussians[k] = Gaussian(scores[k]) * cash_weights_[k];
    Vector cash = hn::Zero(kGapTag), asset = cash, jump = cash;
    for (size_t k = 0; k < count; ++k) {
      cash += CdfTimes(scores[k], cash_weights_[k], gaussians[k]);
      jumps[k] = Each(rate) * gaussians[k];
    }
    if (yield != 0 || polynomial.is_in_price()) {
      for (size_t k = 0; k < count; ++k) edges[k] = Exp(edges[k]);
    }
    for (size_t k = 0; yield != 0 && k < count; ++k) {
      const Vector spread =
          Read(&nodes_[k].gaps[lane_]) * Read(&nodes_[k].sharpness[lane_]) * Each(deviation);
      asset += CdfTimes(scores[k] + spread, asset_weights_[k] * price, gaussians[k] * edges[k]);
      jumps[k] -= Each(yield) * gaussians[k] * edges[k];
    }
    asset *= Each(yield);
    if (columns != nullptr) {
      for (size_t k = 0; k < count; ++k) {
        jumps[k] *= Read(&nodes_[k].sharpness[lane_]) * Each(kNormalPeak / deviation);
        jump += jumps[k];
        if (polynomial.is_in_price()) jumps[k] /= edges[k];
      }
      WriteColumns(polynomial, curve.side, jumps, columns, stride);
    }
    return {Each(rate) * cash - asset, jump - asset};
  }

  HWY_INLINE void WriteColumns(const EdgePolynomial<kNodes>& polynomial, double side,
                               const std::array<Vector, kNodes>& jumps, double* columns,
                               int stride) const {
    // As many sums as stay in registers.
    for (int first = 0; first < kNodes; first += kGapBlock) {
      std::array<Vector, kGapBlock> sums;
      sums.fill(hn::Zero(kGapTag));
      for (size_t k = 0; k < nodes_.size(); ++k) {
        for (int own = 0; own < kGapBlock; ++own)
          sums[own] += jumps[k] * Read(&nodes_[k].basis[first + own][lane_]);
      }
      for (int own = 0; own < kGapBlock; ++own) {
        Write(sums[own] * Each(side * polynomial.Scale(first + own)),
              columns + (first + own) * stride);
      }
    }
  }

  const EdgePanel* panel_;
  // At most kNodes.
  std::span<const EdgeQuadratureNode> nodes_;
  int lane_;
  Lookback back_;
  // Discounted at the rate, and at the yield.
  std::array<Vector, kNodes> cash_weights_, asset_weights_;
};

// Gauss-Jordan elimination on `size` columns of as many rows, with the right-hand side in the next
// column, where the solution goes. An edge depends mostly on its past, so it needs no pivoting.
HWY_INLINE void Eliminate(double* matrix, int size) {
  for (int pivot = 0; pivot < size; ++pivot) {
    double* factors = matrix + pivot * size;
    const Vector scale = Each(1 / factors[pivot]);
    for (int row = 0; row < size; row += kGapLanes) {
      const auto is_pivot = hn::Iota(kGapTag, row) == Each(pivot);
      Write((Read(factors + row) - hn::IfThenElseZero(is_pivot, Each(1))) * scale, factors + row);
    }
    for (double* column = factors + size; column <= matrix + size * size; column += size) {
      const Vector entry = Each(column[pivot]);
      for (int row = 0; row < size; row += kGapLanes) {
        Write(Read(column + row) - entry * Read(factors + row), column + row);
      }
    }
  }
}

// How far the nodes from `node` on may move in a round. The equations are nearly linear over a
// deviation, over a part of the edge's own travel, and in the price where that nears zero.
template <int kNodes>
HWY_INLINE Vector TrustRadius(const EdgePanel& panel, const EdgeCurve& curve, int node) {
  const double deviation = std::sqrt(panel.diffusion.variance * panel.years);
  const Vector log_price = Read(&curve.log_prices[node]);
  const double last = curve.log_prices[kNodes - 1];
  const double near_zero = curve.is_in_price ? std::max(curve.log_prices[0], last) - 2 : -kInfinity;
  return Each(0.7 * deviation) * Read(&panel.rules->nodes[node]) +
         Each(0.2) * hn::Abs(log_price - Each(last)) +
         Each(0.25 * std::abs(curve.log_prices[kNodes / 2] - last)) +
         hn::IfThenElseZero(log_price < Each(near_zero), Each(2));
}

// One round of Newton's method. Returns about how much of W its step leaves.
template <int kNodes>
double NewtonRound(const GapSum& sum, std::span<const TimeValueAt<kNodes>> at_nodes,
                   double tolerance, EdgePanel& panel) {
  const int size = panel.edge_count * kNodes;
  alignas(64) std::array<double, (kMostUnknowns + 1) * kMostUnknowns> matrix;
  alignas(64) std::array<double, kMostUnknowns> residuals, diagonal, radii;
  double* const steps = &matrix[size * size];
  for (int row = 0; row < size; row += kGapLanes) {
    const EdgeCurve& curve = panel.edges[row / kNodes];
    const int node = row % kNodes;
    const auto [value, slope] =
        at_nodes[node / kGapLanes].Evaluate(sum, Read(&curve.log_prices[node]), &matrix[row], size);
    const Vector radius = TrustRadius<kNodes>(panel, curve, node);
    Write(value, &residuals[row]);
    Write(value, steps + row);
    Write(radius, &radii[row]);
    // W is level on the true edge. A slope of the wrong sign would lead into the region, where W is
    // zero too. The damping holds a node whose W is below the noise.
    const Vector side = Each(curve.side);
    const Vector damping = Each(0.5 * tolerance) / radius;
    Write(side * (hn::Max(side * slope, hn::Zero(kGapTag)) + damping), &diagonal[row]);
  }
  for (int row = 0; row < size; ++row) matrix[row * size + row] += diagonal[row];
  // With a constant size the loops unroll.
  if (size == kNodes) {
    Eliminate(matrix.data(), kNodes);
  } else {
    Eliminate(matrix.data(), size);
  }

  Vector left = hn::Zero(kGapTag);
  for (int row = 0; row < size; row += kGapLanes) {
    EdgeCurve& curve = panel.edges[row / kNodes];
    const int node = row % kNodes;
    const Vector radius = Read(&radii[row]);
    Vector step = Read(steps + row);
    if (curve.is_in_price) step = hn::Neg(Log(hn::Max(Each(1) - step, Each(0.01))));
    step = Clamp(step, hn::Neg(radius), radius);
    Write(Read(&curve.log_prices[node]) - step, &curve.log_prices[node]);
    left += hn::Abs(Read(&residuals[row]) * step) / radius * Read(&panel.rules->nodes[node]);
  }
  return Total(left);
}

template <int kNodes>
int Newton(const GapSum& sum, double tolerance, EdgePanel& panel) {
  std::array<TimeValueAt<kNodes>, kNodes / kGapLanes> at_nodes;
  for (int node = 0; node < kNodes; node += kGapLanes) {
    at_nodes[node / kGapLanes].Prepare(panel, panel.rules->collocation[node / kGapBlock],
                                       node % kGapBlock);
  }
  int rounds = 0;
  double left = kInfinity;
  double before;
  do {
    before = std::exchange(left, NewtonRound<kNodes>(sum, at_nodes, tolerance, panel));
  } while (++rounds < kMostRounds && left > tolerance && left < kLeastGain * before);
  return rounds;
}

template <int kNodes>
EdgeResiduals Measure(const GapSum& sum, const EdgePanel& panel, int edge) {
  const EdgePolynomial<kNodes> polynomial(panel.edges[edge]);
  EdgeResiduals residuals;
  for (int lane = 0; lane < kGapBlock; lane += kGapLanes) {
    const Vector log_price = polynomial.LogPrice(panel.rules->at_checks, lane);
    Write(log_price, &residuals.log_prices[lane]);
    TimeValueAt<kNodes> at_checks;
    at_checks.Prepare(panel, panel.rules->check, lane);
    Write(at_checks.Evaluate(sum, log_price, nullptr, 0).value, &residuals.time_values[lane]);
  }
  return residuals;
}

template <int kNodes>
void AddKernels(const EdgePanel& panel, const EdgeCurve& curve, GapSum& sum) {
  const EdgePolynomial<kNodes> polynomial(curve);
  for (const EdgeQuadratureNode& node : panel.kernel_rule().blocks) {
    GapBlock& block = sum.blocks.emplace_back();
    block.count = kGapBlock;
    for (int k = 0; k < kGapBlock; k += kGapLanes) {
      const Lookback back(panel.diffusion, Read(&node.gaps[k]) * Each(panel.years));
      const Vector weight = Read(&node.weights[k]) * Each(curve.side * panel.years);
      const Vector income = weight * Each(panel.diffusion.yield);
      const Vector edge = polynomial.LogPrice(node, k);
      Write(weight * Each(-panel.diffusion.rate) * back.discount, &block.cash[k]);
      Write(income * back.retention, &block.asset[k]);
      Write(income * back.discount * Exp(edge), &block.asset_at_centre[k]);
      Write(edge - back.drift, &block.centres[k]);
      Write(back.variance, &block.variances[k]);
    }
  }
}

}  // namespace

int SolveByNewton(const GapSum& sum, double tolerance, EdgePanel& panel) {
  return panel.rules->node_count == kGapBlock ? Newton<kGapBlock>(sum, tolerance, panel)
                                              : Newton<kMostEdgeNodes>(sum, tolerance, panel);
}

EdgeResiduals MeasureBetweenNodes(const GapSum& sum, const EdgePanel& panel, int edge) {
  return panel.rules->node_count == kGapBlock ? Measure<kGapBlock>(sum, panel, edge)
                                              : Measure<kMostEdgeNodes>(sum, panel, edge);
}

void InterpolateEdges(EdgePanel& fine) {
  for (EdgeCurve& curve : std::span(fine.edges).first(fine.edge_count)) {
    const EdgePolynomial<kGapBlock> polynomial(curve);
    for (int node = 0; node < kMostEdgeNodes; node += kGapLanes) {
      Write(polynomial.LogPrice(fine.rules->from_coarse[node / kGapBlock], node % kGapBlock),
            &curve.log_prices[node]);
    }
  }
}

void AddEdgeKernels(const EdgePanel& panel, GapSum& sum) {
  const auto add =
      panel.rules->node_count == kGapBlock ? AddKernels<kGapBlock> : AddKernels<kMostEdgeNodes>;
  for (int edge = 0; edge < panel.edge_count; ++edge) add(panel, panel.edges[edge], sum);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SolveByNewton);
HWY_EXPORT(MeasureBetweenNodes);
HWY_EXPORT(InterpolateEdges);
HWY_EXPORT(AddEdgeKernels);

int SolveEdges(const GapSum& sum, double tolerance, EdgePanel& panel) {
  return HWY_DYNAMIC_DISPATCH(SolveByNewton)(sum, tolerance, panel);
}

EdgeResiduals MeasureEdge(const GapSum& sum, const EdgePanel& panel, int edge) {
  return HWY_DYNAMIC_DISPATCH(MeasureBetweenNodes)(sum, panel, edge);
}

EdgePanel Refined(const EdgePanel& coarse) {
  EdgePanel fine = coarse;
  fine.rules = &EdgeRules::For(kMostEdgeNodes);
  HWY_DYNAMIC_DISPATCH(InterpolateEdges)(fine);
  return fine;
}

void CrossPanel(const EdgePanel& panel, GapSum& sum) {
  const PriceLine line = sum.line;
  sum.Age(panel.diffusion, panel.years);
  if (panel.is_held_at_zero()) sum.line = HeldLine(line, panel.diffusion, panel.years);
  HWY_DYNAMIC_DISPATCH(AddEdgeKernels)(panel, sum);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
