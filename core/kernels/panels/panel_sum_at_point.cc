#include <algorithm>
#include <cmath>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_point.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// Derivatives weigh the tails more than values do, so single points look further.
constexpr double kPointReach = 6.9;
// Local nodes lie alike around every point at every step of a long schedule, so their error would
// add up rather than cancel. With this reach and width, in bandwidths, it is rounding error.
constexpr double kLocalReach = 7.5;
constexpr double kLocalPanelBandwidths = 5;

HWY_INLINE double Total(NodeVector v) { return hn::GetLane(hn::SumOfLanes(kNodeTag, v)); }

// The sum at one point, gathered piece by piece.
//
// J is continuous, so derivatives can go on the kernel or on J. Interpolating pieces put one on J,
// which keeps them accurate however small the bandwidth is.
class PointSum {
 public:
  PointSum(const PanelSum& sum, double x)
      : sum_(sum),
        bandwidth_(sum.centres().bandwidth),
        sharpness_(sum.sharpness()),
        reach_(bandwidth_ * (sum.centres().interpolating ? kLocalReach : kPointReach)),
        mean_(x + sum.centres().drift),
        log_forward_(x + sum.log_growth()) {}

  HWY_INLINE Jet Evaluate() {
    const PanelCentres& centres = sum_.centres();

    for (size_t index = sum_.PieceAt(mean_ - reach_); sum_.Low(index) <= mean_ + reach_; ++index) {
      const Piece& piece = centres.pieces[index];
      if (piece.panels == 0) {
        if (piece.line.is_zero()) continue;
        AddLineBelow(piece.line, index + 1);
        AddLineBelow(PriceLine{} - piece.line, index);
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
  HWY_INLINE void AddLineBelow(PriceLine line, size_t piece) {
    const double edge = sum_.Low(piece);
    const double edge_price = sum_.LowPrice(piece);
    if (edge <= mean_ - reach_) return;
    if (edge > mean_ + reach_ + bandwidth_ * bandwidth_) {
      const double linear = line.slope * std::exp(log_forward_);
      jet_.value += line.constant + linear;
      jet_.slope += linear;
      return;
    }
    const hn::CappedTag<double, 1> d;
    const double z = (edge - mean_) * sharpness_;
    const auto terms =
        LineBelow(d, line, edge_price, bandwidth_, hn::Set(d, z), hn::Set(d, log_forward_));
    const double density = kNormalPeak * sharpness_ * hn::GetLane(terms.gaussian);
    const double edge_slope = line.slope * edge_price;
    const double jump = sum_.centres().interpolating ? 0 : line.constant + edge_slope;
    jet_.value += hn::GetLane(terms.constant) + hn::GetLane(terms.linear);
    jet_.slope += hn::GetLane(terms.linear) - jump * density;
    jet_.convexity += (jump * (1 - z * sharpness_) - edge_slope) * density;
  }

  HWY_INLINE void AddKernels(size_t piece) {
    const NodeTag d;
    const PanelRun& run = sum_.Run(piece);
    const double half_width = 0.5 * run.width * sharpness_;
    NodeVector mass = hn::Zero(d);
    NodeVector first_moment = mass;
    NodeVector second_moment = mass;
    const auto [begin, end] = PanelsNear(run, mean_, reach_, {0, run.count});
    for (int panel = begin; panel < end; ++panel) {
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
    const PanelRun& run = sum_.Run(piece);
    const double half_width = 0.5 * run.width;
    const auto [begin, end] = PanelsNear(run, mean_, reach_, {0, run.count});
    for (int panel = begin; panel < std::max(end, begin + 1) && panel < run.count; ++panel) {
      const PanelValues series = rule_.Coefficients(sum_.Values(piece) + panel * kPanelNodes);
      const double position = (mean_ - run.Middle(panel)) / half_width;
      if (bandwidth_ == 0) return AddUnsmoothed(series, position, half_width);
      const double edge = run.low + panel * run.width;
      const double next_edge = panel + 1 == run.count ? sum_.Low(piece + 1) : edge + run.width;
      const double low = std::max((edge - mean_) * sharpness_, -kLocalReach);
      const double high = std::min((next_edge - mean_) * sharpness_, kLocalReach);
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
  const PanelRule& rule_ = sum_.rule();
  const double bandwidth_;
  const double sharpness_;
  const double reach_;
  const double mean_;
  const double log_forward_;
  Jet jet_;
};

}  // namespace

Jet SumPanelsAtPoint(const PanelSum& sum, double x) { return PointSum(sum, x).Evaluate(); }

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtPoint);

Jet PanelSum::At(double x) const { return HWY_DYNAMIC_DISPATCH(SumPanelsAtPoint)(*this, x); }

}  // namespace kerneltd
#endif
