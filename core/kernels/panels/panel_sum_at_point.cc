#include <algorithm>
#include <cmath>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_point.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_jets-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// Local nodes lie alike around every point at every step of a long schedule, so their error would
// add up rather than cancel. With this width, in bandwidths, it is rounding error.
constexpr double kLocalPanelBandwidths = 5;

// What the panels add at `x`, before the discount, if they are only good for quadrature.
HWY_INLINE Jet SumKernels(const PanelSum& sum, double x) {
  const NodeTag d;
  const PanelRule& rule = sum.rule();
  const double sharpness = sum.sharpness();
  const double mean = x + sum.centres().drift;
  const double reach = kPointReach * sum.centres().bandwidth;
  Moments moments;
  bool has_panels = false;
  for (const Part* part = sum.PartAt(mean - reach); part->low <= mean + reach; ++part) {
    if (part->count == 0) continue;
    has_panels = true;
    const PanelRun run = part->run();
    const NodeVector half_width = hn::Set(d, 0.5 * run.width * sharpness);
    const auto [begin, end] = run.Meeting({mean - reach, mean + reach}, {0, run.count});
    for (int panel = begin; panel < end; ++panel) {
      const NodeVector middle = hn::Set(d, (run.Middle(panel) - mean) * sharpness);
      const double* values = part->values + panel * kPanelNodes;
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto z = hn::MulAdd(hn::Load(d, &rule.nodes[i]), half_width, middle);
        const auto weight = hn::Mul(hn::Load(d, &rule.weights[i]), half_width);
        moments.Add(hn::Mul(Gaussian(d, z), hn::Mul(weight, hn::LoadU(d, values + i))), z);
      }
    }
  }
  // Without panels the bandwidth may be zero.
  return has_panels ? moments.Sum(sharpness) : Jet();
}

// The same if the panels interpolate. Each gets nodes of its own around the point.
class InterpolatedSum {
 public:
  InterpolatedSum(const PanelSum& sum, double x) : sum_(sum), mean_(x + sum.centres().drift) {}

  HWY_NOINLINE Jet Evaluate() {
    for (const Part* part = sum_.PartAt(mean_ - reach_); part->low <= mean_ + reach_; ++part) {
      if (part->count > 0) AddPanels(*part);
    }
    return jet_;
  }

 private:
  HWY_INLINE void AddPanels(const Part& piece) {
    const PanelRun run = piece.run();
    const double half_width = 0.5 * run.width;
    const auto [begin, end] = run.Meeting({mean_ - reach_, mean_ + reach_}, {0, run.count});
    for (int panel = begin; panel < std::max(end, begin + 1) && panel < run.count; ++panel) {
      const PanelValues series = rule_.Coefficients(piece.values + panel * kPanelNodes);
      const double position = (mean_ - run.Middle(panel)) / half_width;
      if (bandwidth_ == 0) return AddUnsmoothed(series, position, half_width);
      const double edge = run.low + panel * run.width;
      const double next_edge = panel + 1 == run.count ? piece.next().low : edge + run.width;
      const double low = std::max((edge - mean_) * sharpness_, -kFarthestReach);
      const double high = std::min((next_edge - mean_) * sharpness_, kFarthestReach);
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
  const double bandwidth_ = sum_.centres().bandwidth;
  const double sharpness_ = sum_.sharpness();
  const double reach_ = kFarthestReach * bandwidth_;
  const double mean_;
  Jet jet_;
};

}  // namespace

Jet SumPanelsAtPoint(const PanelSum& sum, double x) {
  const hn::CappedTag<double, 1> d;
  const PanelCentres& centres = sum.centres();
  const auto lines = SumLines(d, sum, hn::Set(d, x), {x, x});
  const Jet panels =
      centres.interpolating ? InterpolatedSum(sum, x).Evaluate() : SumKernels(sum, x);
  return {centres.discount * (hn::GetLane(lines.value) + panels.value),
          centres.discount * (hn::GetLane(lines.slope) + panels.slope),
          centres.discount * (hn::GetLane(lines.convexity) + panels.convexity)};
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtPoint);

Jet PanelSum::At(double x) const { return HWY_DYNAMIC_DISPATCH(SumPanelsAtPoint)(*this, x); }

}  // namespace kerneltd
#endif
