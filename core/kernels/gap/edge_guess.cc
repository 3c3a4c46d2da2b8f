#include <algorithm>
#include <cmath>

#include "core/kernels/gap/edge_panel.h"
#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/gap/edge_guess.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/kernels/gap/gap_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// Newton's method on the whole edge needs no closer start than a last step of this many deviations.
constexpr double kLastStep = 0.3;
// Enough for bisection alone. A poor guess only fails its panel's check.
constexpr int kMostSteps = 40;
// The farthest that an edge can retreat, in deviations since the panel began.
constexpr double kFarthestRetreat = 6;

// The share of its time that a path from a straight edge spends on the exercised side, if the edge
// has moved `advance` deviations toward the held side. Within 0.02 of the integral of
// Phi(-advance * sqrt(s)) over s from 0 to 1.
HWY_INLINE Vector ShareExercised(Vector advance) {
  return Each(0.5) - Each(0.5) * advance / hn::Sqrt(advance * advance + Each(3));
}

HWY_INLINE Vector Positive(Vector x) { return hn::Max(x, hn::Zero(kGapTag)); }

// W on a straight edge, as its positive parts and its negative ones. The logarithm of their ratio
// is nearly linear in a Gaussian tail, where W itself is not.
class StraightEdge {
 public:
  HWY_INLINE StraightEdge(const GapSum& sum, const EdgeSearch& search, const EdgePanel& panel,
                          double side, Vector years)
      : sum_(sum),
        search_(search),
        side_(Each(side)),
        back_(panel.diffusion, years),
        deviation_(hn::Sqrt(back_.variance)),
        feature_(hn::Sqrt(back_.variance + Each(search.smoothness))) {}

  HWY_INLINE Vector Root() const {
    // In side * log price, so that W rises through the root.
    const double side = hn::GetLane(side_);
    Vector low = Each(side > 0 ? search_.bounds.low : -search_.bounds.high);
    Vector high = Each(side > 0 ? search_.bounds.high : -search_.bounds.low);
    const Vector start = Each(side * search_.start);
    const Vector scale = std::isfinite(search_.start) ? deviation_ : feature_;
    if (std::isfinite(search_.start)) {
      const Vector retreat = Each(kFarthestRetreat) * deviation_ + hn::Abs(back_.drift);
      low = Clamp(start - retreat, low, high);
    }
    Vector place = Clamp(Each(side * search_.hint) - scale, low, high);
    Vector stride = Each(4) * feature_;
    for (int step = 0; step < kMostSteps; ++step) {
      const auto [log_ratio, slope] = LogRatio(place, start);
      const auto is_below = log_ratio < hn::Zero(kGapTag);
      low = hn::IfThenElse(is_below, place, low);
      high = hn::IfThenElse(is_below, high, place);
      const Vector newton = place - log_ratio / slope;
      const Vector bisection = Clamp((low + high) * Each(0.5), place - stride, place + stride);
      const auto is_sound = hn::And(hn::And(newton >= low, newton <= high), slope > Each(kTiny));
      const Vector next = hn::IfThenElse(is_sound, newton, bisection);
      const bool is_done = hn::AllTrue(kGapTag, hn::Abs(next - place) < Each(kLastStep) * scale);
      place = next;
      stride += stride;
      if (is_done) break;
    }
    return side_ * place;
  }

 private:
  HWY_INLINE ValueAndSlope LogRatio(Vector place, Vector start) const {
    const Vector one = Each(1);
    const Vector price = Exp(side_ * place);
    const auto [kernels, kernels_slope] = KernelsAt(sum_, back_, side_ * place, price);
    Vector cash = Each(sum_.line.constant + 1) * back_.discount - one;
    Vector asset = (Each(sum_.line.slope - 1) * back_.retention + one) * price;

    // An edge that began far off has lately moved by about the width of the sum's features, or by
    // its own size where the line is what places it.
    const Vector line_share = hn::Abs(asset) / (hn::Abs(asset) + hn::Abs(kernels) + Each(kTiny));
    const Vector most = Each(0.6) * feature_ + Each(1.2) * line_share;
    const Vector moved = hn::Min(Each(0.6) * (place - start), most);
    const Vector advance = (moved + side_ * back_.drift) / deviation_;
    Vector narrowing = one;
    if (search_.bounds_band) {
      const double middle = hn::GetLane(side_) > 0 ? search_.bounds.low : search_.bounds.high;
      const Vector half_width = hn::Abs(side_ * place - Each(middle));
      narrowing = half_width / (half_width + Each(0.3) * deviation_);
    }
    cash += narrowing * ShareExercised(advance) * (one - back_.discount);
    asset -=
        narrowing * ShareExercised(advance + side_ * deviation_) * (one - back_.retention) * price;

    const Vector gains = Positive(kernels) + Positive(cash) + Positive(asset) + Each(kTiny);
    const Vector losses = Positive(hn::Neg(kernels)) + Positive(hn::Neg(cash)) +
                          Positive(hn::Neg(asset)) + Each(search_.slack);
    const auto share = [&](Vector part, Vector slope) {
      return slope / hn::IfThenElse(part > hn::Zero(kGapTag), gains, losses);
    };
    return {Log(gains / losses), side_ * (share(kernels, kernels_slope) + share(asset, asset))};
  }

  const GapSum& sum_;
  const EdgeSearch& search_;
  const Vector side_;
  const Lookback back_;
  const Vector deviation_;
  const Vector feature_;
};

}  // namespace

void GuessStraightEdge(const GapSum& sum, const EdgeSearch& search, int edge, EdgePanel& panel) {
  EdgeCurve& curve = panel.edges[edge];
  for (int node = 0; node < panel.rules->node_count; node += kGapLanes) {
    const Vector z = Read(&panel.rules->nodes[node]);
    Write(StraightEdge(sum, search, panel, curve.side, Each(panel.years) * z * z).Root(),
          &curve.log_prices[node]);
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(GuessStraightEdge);

void GuessEdge(const GapSum& sum, const EdgeSearch& search, int edge, EdgePanel& panel) {
  HWY_DYNAMIC_DISPATCH(GuessStraightEdge)(sum, search, edge, panel);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
