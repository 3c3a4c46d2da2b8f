#include "core/kernels/panel_sum.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kernels/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panel_sum.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/simd_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

using NodeTag = hn::CappedTag<double, kPanelNodes>;
using NodeVector = hn::Vec<NodeTag>;
constexpr NodeTag kNodeTag;
constexpr int kLanes = hn::MaxLanes(kNodeTag);

constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
// Derivatives weigh the tails more than values do, so single points look further.
constexpr double kPointReach = 7.5;
// Local nodes are used at every step of a long schedule in the same places, so their error would
// add up rather than cancel. On this many bandwidths it is rounding error.
constexpr double kLocalPanelBandwidths = 5;

template <class D, class V>
HWY_INLINE V Gaussian(D d, V z) {
  return FastExp(d, hn::Mul(hn::Mul(z, z), hn::Set(d, -0.5)));
}

HWY_INLINE double Total(NodeVector v) { return hn::GetLane(hn::SumOfLanes(kNodeTag, v)); }

struct PanelRange {
  size_t begin;
  size_t end;
};

// The panels of `run` that meet the interval within `reach` of `middle`.
HWY_INLINE PanelRange PanelsNear(const PanelRun& run, double middle, double reach) {
  const double density = 1 / run.width;
  const auto clamp = [&](double y, double extra) {
    const double panel = (y - run.low) * density + extra;
    return static_cast<size_t>(
        static_cast<int>(std::clamp(panel, 0.0, static_cast<double>(run.count))));
  };
  return {clamp(middle - reach, 0), clamp(middle + reach, 1)};
}

// E[line(Y); Y < edge], where Y is the step from x, in its two terms:
//   constant * Phi(z) + slope * growth * exp(x) * Phi(z - bandwidth),
// with z = (edge - x - drift) / bandwidth.
template <class V>
struct LineTerms {
  V constant;
  V linear;
};

template <class D, class V>
HWY_INLINE LineTerms<V> LineBelow(D d, PriceLine line, V z, V forward, double bandwidth) {
  const V share = NormalCdf(d, hn::Sub(z, hn::Set(d, bandwidth)));
  return {hn::Mul(NormalCdf(d, z), hn::Set(d, line.constant)),
          hn::Mul(hn::Mul(forward, share), hn::Set(d, line.slope))};
}

// The sum at one point, gathered piece by piece.
//
// J is continuous, so derivatives can go on the kernel or on J. Interpolating pieces put one on J,
// which keeps them accurate however small the bandwidth is.
class PointSum {
 public:
  PointSum(const PanelSum& sum, double x)
      : sum_(sum),
        bandwidth_(sum.centres().bandwidth),
        sharpness_(1 / bandwidth_),
        mean_(x + sum.centres().drift),
        forward_(sum.growth() * std::exp(x)) {}

  HWY_INLINE Jet Evaluate() {
    const PanelCentres& centres = sum_.centres();
    const double reach = kPointReach * bandwidth_;
    for (size_t index = sum_.PieceAt(mean_ - reach);
         index < centres.pieces.size() && centres.pieces[index].low <= mean_ + reach; ++index) {
      const Piece& piece = centres.pieces[index];
      if (piece.panels == 0) {
        if (piece.line.is_zero()) continue;
        AddLineBelow(piece.line, sum_.High(index));
        AddLineBelow(PriceLine{} - piece.line, piece.low);
      } else if (centres.interpolating) {
        AddInterpolatedPanels(index);
      } else {
        AddKernels(index);
      }
    }
    return {centres.discount * jet_.value, centres.discount * jet_.slope,
            centres.discount * jet_.convexity};
  }

 private:
  HWY_INLINE void AddLineBelow(PriceLine line, double edge) {
    if (edge <= mean_ - kPointReach * bandwidth_) return;
    if (edge > mean_ + (kPointReach + bandwidth_) * bandwidth_) {
      jet_.value += line.constant + line.slope * forward_;
      jet_.slope += line.slope * forward_;
      return;
    }
    const hn::CappedTag<double, 1> d;
    const double z = (edge - mean_) * sharpness_;
    const auto terms = LineBelow(d, line, hn::Set(d, z), hn::Set(d, forward_), bandwidth_);
    const double density = kNormalPeak * sharpness_ * hn::GetLane(Gaussian(d, hn::Set(d, z)));
    const double edge_slope = line.slope * std::exp(edge);
    const double jump = sum_.centres().interpolating ? 0 : line.constant + edge_slope;
    jet_.value += hn::GetLane(terms.constant) + hn::GetLane(terms.linear);
    jet_.slope += hn::GetLane(terms.linear) - jump * density;
    jet_.convexity += (jump * (1 - z * sharpness_) - edge_slope) * density;
  }

  HWY_INLINE void AddKernels(size_t piece) {
    const NodeTag d;
    const PanelRun run = sum_.Run(piece);
    const double half_width = 0.5 * run.width * sharpness_;
    NodeVector mass = hn::Zero(d);
    NodeVector first_moment = mass;
    NodeVector second_moment = mass;
    const auto [begin, end] = PanelsNear(run, mean_, kPointReach * bandwidth_);
    for (size_t panel = begin; panel < end; ++panel) {
      const NodeVector middle = hn::Set(d, (run.Middle(panel) - mean_) * sharpness_);
      const double* values = sum_.Values(piece) + panel * kPanelNodes;
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto z = hn::MulAdd(hn::Load(d, &rule_.nodes[i]), hn::Set(d, half_width), middle);
        const auto weight = hn::Mul(hn::Load(d, &rule_.weights[i]), hn::LoadU(d, values + i));
        const auto term = hn::Mul(Gaussian(d, z), weight);
        mass = hn::Add(mass, term);
        first_moment = hn::MulAdd(term, z, first_moment);
        second_moment = hn::MulAdd(term, hn::MulSub(z, z, hn::Set(d, 1)), second_moment);
      }
    }
    const double scale = kNormalPeak * half_width;
    const double slope = scale * sharpness_ * Total(first_moment);
    jet_.value += scale * Total(mass);
    jet_.slope += slope;
    jet_.convexity += scale * sharpness_ * sharpness_ * Total(second_moment) - slope;
  }

  HWY_NOINLINE void AddInterpolatedPanels(size_t piece) {
    const PanelRun run = sum_.Run(piece);
    const double half_width = 0.5 * run.width;
    const auto [begin, end] = PanelsNear(run, mean_, kPointReach * bandwidth_);
    for (size_t panel = begin; panel < std::max(end, begin + 1) && panel < run.count; ++panel) {
      const PanelValues series = rule_.Coefficients(sum_.Values(piece) + panel * kPanelNodes);
      const double position = (mean_ - run.Middle(panel)) / half_width;
      if (bandwidth_ == 0) return AddUnsmoothed(series, position, half_width);
      const double edge = run.low + static_cast<double>(panel) * run.width;
      const double next_edge = panel + 1 == run.count ? sum_.High(piece) : edge + run.width;
      const double low = std::max((edge - mean_) * sharpness_, -kPointReach);
      const double high = std::min((next_edge - mean_) * sharpness_, kPointReach);
      const int parts = static_cast<int>(std::ceil((high - low) / kLocalPanelBandwidths));
      for (int part = 0; part < parts; ++part) {
        const double length = (high - low) / parts;
        AddLocalNodes(series, position, half_width,
                      {low + part * length, low + (part + 1) * length});
      }
    }
  }

  // A Legendre series with its first two derivatives.
  struct SeriesValue {
    NodeVector value;
    NodeVector first;
    NodeVector second;
  };

  static HWY_INLINE SeriesValue SumSeries(const PanelValues& series, NodeVector t) {
    const NodeTag d;
    const NodeVector zero = hn::Zero(d);
    SeriesValue before = {zero, zero, zero};
    SeriesValue term = {hn::Set(d, 1), zero, zero};
    SeriesValue total = {hn::Set(d, series[0]), zero, zero};
#pragma GCC unroll 16
    for (int k = 1; k < kPanelNodes; ++k) {
      const NodeVector odd = hn::Set(d, 2 * k - 1);
      const SeriesValue next = {hn::MulSub(hn::Mul(t, hn::Set(d, (2.0 * k - 1) / k)), term.value,
                                           hn::Mul(before.value, hn::Set(d, (k - 1.0) / k))),
                                hn::MulAdd(odd, term.value, before.first),
                                hn::MulAdd(odd, term.first, before.second)};
      const NodeVector coefficient = hn::Set(d, series[k]);
      total = {hn::MulAdd(coefficient, next.value, total.value),
               hn::MulAdd(coefficient, next.first, total.first),
               hn::MulAdd(coefficient, next.second, total.second)};
      before = term;
      term = next;
    }
    return total;
  }

  // `position` is the mean's place in the panel, from -1 to 1. `span` is in bandwidths from it.
  HWY_INLINE void AddLocalNodes(const PanelValues& series, double position, double half_width,
                                Interval span) {
    const NodeTag d;
    const double radius = 0.5 * span.width();
    NodeVector mass = hn::Zero(d);
    NodeVector slopes = mass;
    NodeVector slope_moment = mass;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto z = hn::MulAdd(hn::Load(d, &rule_.nodes[i]), hn::Set(d, radius),
                                hn::Set(d, span.low + radius));
      const SeriesValue local = SumSeries(
          series, hn::MulAdd(z, hn::Set(d, bandwidth_ / half_width), hn::Set(d, position)));
      const auto weight = hn::Mul(Gaussian(d, z), hn::Load(d, &rule_.weights[i]));
      mass = hn::MulAdd(weight, local.value, mass);
      slopes = hn::MulAdd(weight, local.first, slopes);
      slope_moment = hn::MulAdd(hn::Mul(weight, z), local.first, slope_moment);
    }
    const double scale = kNormalPeak * radius;
    const double slope = scale / half_width * Total(slopes);
    jet_.value += scale * Total(mass);
    jet_.slope += slope;
    jet_.convexity += scale / half_width * sharpness_ * Total(slope_moment) - slope;
  }

  HWY_INLINE void AddUnsmoothed(const PanelValues& series, double position, double half_width) {
    const SeriesValue local = SumSeries(series, hn::Set(kNodeTag, position));
    const double slope = hn::GetLane(local.first) / half_width;
    jet_ = {hn::GetLane(local.value), slope,
            hn::GetLane(local.second) / (half_width * half_width) - slope};
  }

  const PanelSum& sum_;
  const PanelRule& rule_ = PanelRule::Get();
  const double bandwidth_;
  const double sharpness_;
  const double mean_;
  const double forward_;
  Jet jet_;
};

// Adds the discounted E[line(Y); Y < edge] at each node of `targets`.
HWY_INLINE void AddLineBelow(const PanelSum& sum, PriceLine line, double edge,
                             const PanelRun& targets, double* values) {
  const NodeTag d;
  const PanelRule& rule = PanelRule::Get();
  const PanelCentres& centres = sum.centres();
  const double half_width = 0.5 * targets.width;
  line = sum.Smooth(line);
  for (size_t panel = 0; panel < targets.count; ++panel, values += kPanelNodes) {
    const double middle = targets.Middle(panel);
    const double gap = edge - centres.drift - middle;
    if (gap + half_width < -kGaussianReach * centres.bandwidth) return;
    const bool is_whole =
        gap - half_width > (kGaussianReach + centres.bandwidth) * centres.bandwidth;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto offset = hn::Mul(hn::Load(d, &rule.nodes[i]), hn::Set(d, half_width));
      const auto price = FastExp(d, hn::Add(offset, hn::Set(d, middle)));
      LineTerms<NodeVector> terms = {hn::Set(d, line.constant),
                                     hn::Mul(price, hn::Set(d, line.slope))};
      if (!is_whole) {
        const auto z = hn::Mul(hn::Sub(hn::Set(d, gap), offset), hn::Set(d, 1 / centres.bandwidth));
        terms = LineBelow(d, line, z, price, centres.bandwidth);
      }
      const auto total = hn::Add(hn::LoadU(d, values + i), hn::Add(terms.constant, terms.linear));
      hn::StoreU(total, d, values + i);
    }
  }
}

// Half-widths this close are equal but for rounding.
HWY_INLINE bool AreAlike(double a, double b) { return std::abs(a - b) <= 1e-12 * b; }

HWY_INLINE void Couple(double product, PanelCoupling& coupling) {
  if (AreAlike(coupling.product, product)) return;
  const NodeTag d;
  const PanelValues& nodes = PanelRule::Get().nodes;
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
//   exp(-z^2 / 2) = exp(-(gap + a c_j)^2 / 2) * exp(a b c_i c_j) * exp(b c_i (gap - b c_i / 2)).
class PanelPair {
 public:
  HWY_INLINE PanelPair(const PanelRule& rule, double gap, double source_half, double target_half,
                       double scale) {
    const NodeTag d;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto node = hn::Load(d, &rule.nodes[i]);
      const auto weight = hn::Mul(hn::Load(d, &rule.weights[i]), hn::Set(d, scale));
      const auto z = hn::MulAdd(node, hn::Set(d, source_half), hn::Set(d, gap));
      hn::Store(hn::Mul(Gaussian(d, z), weight), d, &source_scaling_[i]);
      const auto offset = hn::Mul(node, hn::Set(d, target_half));
      const auto exponent = hn::Mul(offset, hn::MulAdd(offset, hn::Set(d, -0.5), hn::Set(d, gap)));
      hn::Store(FastExp(d, exponent), d, &target_scaling_[i]);
    }
  }

  HWY_INLINE void Add(const PanelCoupling& coupling, const double* HWY_RESTRICT source,
                      double* HWY_RESTRICT target) const {
    const NodeTag d;
    alignas(64) PanelValues scaled;
    NodeVector sums[kPanelNodes / kLanes];
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      hn::Store(hn::Mul(hn::LoadU(d, source + i), hn::Load(d, &source_scaling_[i])), d, &scaled[i]);
      sums[i / kLanes] = hn::Zero(d);
    }
    // Without this the compiler picks `scaled` out of registers, which is slower than loading it.
    HWY_FENCE;
    for (int j = 0; j < kPanelNodes; ++j) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        sums[i / kLanes] = hn::MulAdd(hn::Set(d, scaled[j]), hn::Load(d, &coupling.matrix[j][i]),
                                      sums[i / kLanes]);
      }
    }
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto scaling = hn::Load(d, &target_scaling_[i]);
      hn::StoreU(hn::MulAdd(sums[i / kLanes], scaling, hn::LoadU(d, target + i)), d, target + i);
    }
  }

 private:
  alignas(64) PanelValues source_scaling_;
  alignas(64) PanelValues target_scaling_;
};

HWY_INLINE void AddKernels(const PanelSum& sum, size_t piece, const PanelRun& targets,
                           PanelCoupling& coupling, double* values) {
  const PanelRule& rule = PanelRule::Get();
  const PanelCentres& centres = sum.centres();
  const PanelRun sources = sum.Run(piece);
  const double sharpness = 1 / centres.bandwidth;
  const double source_half = 0.5 * sources.width * sharpness;
  const double target_half = 0.5 * targets.width * sharpness;
  const double reach = 0.5 * targets.width + kGaussianReach * centres.bandwidth;
  Couple(source_half * target_half, coupling);
  // With equal widths, the pairs along a diagonal are equally far apart and share their scalings.
  const bool by_diagonals = AreAlike(source_half, target_half);
  for (size_t target = 0; target < targets.count; ++target) {
    const double mean = targets.Middle(target) + centres.drift;
    auto [begin, end] = PanelsNear(sources, mean, reach);
    if (by_diagonals && target > 0) {
      if (begin > 0) return;
      end = std::min<size_t>(end, 1);
    }
    for (size_t source = begin; source < end; ++source) {
      const PanelPair pair(rule, (sources.Middle(source) - mean) * sharpness, source_half,
                           target_half, kNormalPeak * source_half * centres.discount);
      const size_t repeats =
          by_diagonals ? std::min(sources.count - source, targets.count - target) : 1;
      for (size_t k = 0; k < repeats; ++k) {
        pair.Add(coupling, sum.Values(piece) + (source + k) * kPanelNodes,
                 values + (target + k) * kPanelNodes);
      }
    }
  }
}

}  // namespace

Jet SumPanelsAtPoint(const PanelSum& sum, double x) { return PointSum(sum, x).Evaluate(); }

void SumPanelsAtNodes(const PanelSum& sum, const PanelRun& targets, PanelCoupling& coupling,
                      double* values) {
  const PanelCentres& centres = sum.centres();
  const double reach = kGaussianReach * centres.bandwidth;
  const double low = targets.low + centres.drift;
  const double high = low + targets.width * static_cast<double>(targets.count);
  for (int i = 0; i < static_cast<int>(targets.node_count()); i += kLanes) {
    hn::StoreU(hn::Zero(kNodeTag), kNodeTag, values + i);
  }
  for (size_t index = sum.PieceAt(low - reach);
       index < centres.pieces.size() && centres.pieces[index].low < high + reach; ++index) {
    const Piece& piece = centres.pieces[index];
    if (piece.panels > 0) {
      AddKernels(sum, index, targets, coupling, values);
    } else if (!piece.line.is_zero()) {
      AddLineBelow(sum, piece.line, sum.High(index), targets, values);
      if (index > 0) AddLineBelow(sum, PriceLine{} - piece.line, piece.low, targets, values);
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtPoint);
HWY_EXPORT(SumPanelsAtNodes);

PanelSum::PanelSum(const PanelCentres& centres, std::span<const double> weights)
    : centres_(centres),
      growth_(std::exp(centres.drift + 0.5 * centres.bandwidth * centres.bandwidth)) {
  const double* next = weights.data();
  for (const Piece& piece : centres.pieces) {
    values_.push_back(next);
    next += size_t{piece.panels} * kPanelNodes;
  }
}

Jet PanelSum::At(double x) const { return HWY_DYNAMIC_DISPATCH(SumPanelsAtPoint)(*this, x); }

void PanelSum::AtNodes(const PanelRun& targets, PanelCoupling& coupling,
                       std::span<double> values) const {
  if (centres_.interpolating) {
    for (size_t node = 0; node < values.size(); ++node) values[node] = At(targets.Node(node)).value;
    return;
  }
  HWY_DYNAMIC_DISPATCH(SumPanelsAtNodes)(*this, targets, coupling, values.data());
}

}  // namespace kerneltd
#endif
