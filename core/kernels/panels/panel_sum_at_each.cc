#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_each.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_jets-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// One point's sum is a long chain of operations that wait for each other. Taking this many points
// through each stage together keeps the processor busy.
constexpr size_t kBatch = 64;
using Column = std::array<double, kBatch>;

// Sums a run of panels at a batch of points. In bandwidths, a node lies z = gap + offset from a
// point, and the same node of the next panel a step further. Its Gaussian is then a product,
//
//   exp(-(z + step)^2 / 2) = exp(-z^2 / 2) * exp(-step * gap - step^2 / 2) * exp(-step * offset),
//
// so only the first panel that a point reaches needs an exponential for each node.
class RunSum {
 public:
  HWY_INLINE RunSum(const PanelSum& sum, const Part& part)
      : sum_(sum), run_(part.run()), values_(part.values), step_(run_.width * sum.sharpness()) {
    const NodeTag d;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto offset = hn::Mul(hn::Load(d, &sum.rule().nodes[i]), hn::Set(d, 0.5 * step_));
      hn::Store(offset, d, &offsets_[i]);
      hn::Store(FastExp(d, hn::Mul(offset, hn::Set(d, -step_))), d, &node_ratios_[i]);
      const auto weight = hn::Mul(hn::Load(d, &sum.rule().weights[i]), hn::Set(d, 0.5 * step_));
      hn::Store(hn::Mul(weight, Gaussian(d, offset)), d, &node_weights_[i]);
    }
  }

  // `points` is filled out to whole vectors.
  HWY_INLINE void AddTo(const Column& points, std::span<Jet> jets) {
    for (size_t first = 0; first < jets.size(); first += kLanes) Locate(points, first);
    // A list, because whether a point is reached is hard to predict.
    std::array<uint8_t, kBatch> reached;
    size_t count = 0;
    for (size_t point = 0; point < jets.size(); ++point) {
      reached[count] = static_cast<uint8_t>(point);
      count += begins_[point] < ends_[point] ? 1 : 0;
    }
    for (const size_t point : std::span(reached).first(count)) WeighFirstPanel(point);
    const NodeVector decay = Gaussian(kNodeTag, hn::Set(kNodeTag, std::numbers::sqrt2 * step_));
    for (const size_t point : std::span(reached).first(count)) {
      const Jet jet = SumAt(point, decay);
      jets[point].value += jet.value;
      jets[point].slope += jet.slope;
      jets[point].convexity += jet.convexity;
    }
  }

 private:
  HWY_INLINE void Locate(const Column& points, size_t first) {
    const NodeTag d;
    const hn::Rebind<int32_t, NodeTag> whole;
    const double reach = ReachOf(sum_.centres()) * run_.density;
    const auto depth =
        hn::Add(hn::Load(d, &points[first]), hn::Set(d, sum_.centres().drift - run_.low));
    const auto panel = [&](double shift) HWY_ATTR {
      const auto position = hn::MulAdd(depth, hn::Set(d, run_.density), hn::Set(d, shift));
      return hn::DemoteTo(whole, hn::Min(hn::Max(position, hn::Zero(d)), hn::Set(d, run_.count)));
    };
    const auto begin = panel(-reach);
    hn::StoreU(begin, whole, &begins_[first]);
    hn::StoreU(panel(reach + 1), whole, &ends_[first]);
    const auto middle = hn::Add(hn::PromoteTo(d, begin), hn::Set(d, 0.5));
    const auto gap =
        hn::Mul(hn::MulSub(middle, hn::Set(d, run_.width), depth), hn::Set(d, sum_.sharpness()));
    hn::Store(gap, d, &gaps_[first]);
    hn::Store(Gaussian(d, gap), d, &point_gaussians_[first]);
    // Only a point that the run does not reach has a lower gap.
    const auto bounded = hn::Max(gap, hn::Set(d, -kPointReach - step_));
    const auto exponent = hn::Mul(hn::Add(bounded, hn::Set(d, 0.5 * step_)), hn::Set(d, -step_));
    hn::Store(FastExp(d, exponent), d, &point_ratios_[first]);
  }

  // The Gaussian is exp(-gap^2 / 2) * exp(-gap * offset) * exp(-offset^2 / 2), and the middle
  // factors of two mirrored nodes are reciprocals.
  HWY_INLINE void WeighFirstPanel(size_t point) {
    const NodeTag d;
    const NodeVector gaussian = hn::Set(d, point_gaussians_[point]);
    for (int i = 0; i < kPanelNodes / 2; i += kLanes) {
      const int mirror = kPanelNodes - kLanes - i;
      const auto tilt =
          FastExp(d, hn::Mul(hn::Set(d, gaps_[point]), hn::Load(d, &offsets_[mirror])));
      const auto weight = hn::Mul(hn::Load(d, &node_weights_[mirror]), gaussian);
      hn::Store(hn::Div(weight, tilt), d, &first_weights_[point][mirror]);
      hn::Store(hn::Reverse(d, hn::Mul(weight, tilt)), d, &first_weights_[point][i]);
    }
  }

  // `decay` is exp(-step^2), by which the ratio falls from panel to panel.
  HWY_INLINE Jet SumAt(size_t point, NodeVector decay) const {
    const NodeTag d;
    constexpr int kVectors = kPanelNodes / kLanes;
    NodeVector z[kVectors];
    NodeVector weight[kVectors];
    NodeVector ratio[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      z[v] = hn::Add(hn::Set(d, gaps_[point]), hn::Load(d, &offsets_[v * kLanes]));
      weight[v] = hn::Load(d, &first_weights_[point][v * kLanes]);
      ratio[v] = hn::Mul(hn::Set(d, point_ratios_[point]), hn::Load(d, &node_ratios_[v * kLanes]));
    }
    Moments moments;
    for (int panel = begins_[point]; panel < ends_[point]; ++panel) {
      for (int v = 0; v < kVectors; ++v) {
        const auto value = hn::LoadU(d, values_ + panel * kPanelNodes + v * kLanes);
        moments.Add(hn::Mul(weight[v], value), z[v]);
        z[v] = hn::Add(z[v], hn::Set(d, step_));
        weight[v] = hn::Mul(weight[v], ratio[v]);
        ratio[v] = hn::Mul(ratio[v], decay);
      }
    }
    return moments.Sum(sum_.sharpness());
  }

  alignas(64) PanelValues offsets_;
  alignas(64) PanelValues node_ratios_;
  alignas(64) PanelValues node_weights_;
  // For each point, of the first panel that it reaches.
  alignas(64) Column gaps_;
  alignas(64) Column point_gaussians_;
  alignas(64) Column point_ratios_;
  alignas(64) std::array<PanelValues, kBatch> first_weights_;
  // The panels that each point reaches.
  std::array<int32_t, kBatch> begins_;
  std::array<int32_t, kBatch> ends_;
  const PanelSum& sum_;
  const PanelRun run_;
  const double* const values_;
  const double step_;
};

HWY_INLINE void SumBatch(const PanelSum& sum, std::span<const double> points, std::span<Jet> jets) {
  const NodeTag d;
  const PanelCentres& centres = sum.centres();
  alignas(64) Column padded;
  for (size_t point = 0; point < kBatch; ++point)
    padded[point] = points[point < points.size() ? point : 0];
  NodeVector lowest = hn::Load(d, padded.data());
  NodeVector highest = lowest;
  for (size_t first = kLanes; first < points.size(); first += kLanes) {
    lowest = hn::Min(lowest, hn::Load(d, &padded[first]));
    highest = hn::Max(highest, hn::Load(d, &padded[first]));
  }
  const Interval span = {hn::GetLane(hn::MinOfLanes(d, lowest)),
                         hn::GetLane(hn::MaxOfLanes(d, highest))};
  const Part* begin = sum.PartAt(span.low + centres.drift - ReachOf(centres));
  const Part* end = sum.PartAt(span.high + centres.drift + ReachOf(centres)) + 1;
  // Points that are scattered over many pieces have no work to share.
  if (end - begin > std::ssize(points)) {
    std::ranges::transform(points, jets.begin(), [&](double x) { return sum.At(x); });
    return;
  }

  alignas(64) Jets<Column> lines;
  for (size_t first = 0; first < points.size(); first += kLanes) {
    const auto [value, slope, convexity] = SumLines(d, sum, hn::Load(d, &padded[first]), span);
    hn::Store(value, d, &lines.value[first]);
    hn::Store(slope, d, &lines.slope[first]);
    hn::Store(convexity, d, &lines.convexity[first]);
  }
  std::ranges::fill(jets, Jet());
  for (const Part& part : std::span(begin, end)) {
    if (part.count > 0) RunSum(sum, part).AddTo(padded, jets);
  }
  for (size_t point = 0; point < points.size(); ++point) {
    jets[point] = {centres.discount * (lines.value[point] + jets[point].value),
                   centres.discount * (lines.slope[point] + jets[point].slope),
                   centres.discount * (lines.convexity[point] + jets[point].convexity)};
  }
}

}  // namespace

void SumPanelsAtEach(const PanelSum& sum, std::span<const double> points, std::span<Jet> jets) {
  for (size_t first = 0; first < points.size(); first += kBatch) {
    const size_t count = std::min(kBatch, points.size() - first);
    SumBatch(sum, points.subspan(first, count), jets.subspan(first, count));
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtEach);

void PanelSum::AtEach(std::span<const double> points, std::span<Jet> jets) const {
  // Fewer would not repay the setting up.
  constexpr size_t kFewestPoints = 4;
  if (centres_.interpolating || points.size() < kFewestPoints) {
    std::ranges::transform(points, jets.begin(), [&](double x) { return At(x); });
  } else {
    HWY_DYNAMIC_DISPATCH(SumPanelsAtEach)(*this, points, jets);
  }
}

}  // namespace kerneltd
#endif
