#include "core/options/engines/bermudan/exercise_region.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/kernels/panels/panel_fit.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A smaller margin could be quadrature error. Passing it up does not add up over the steps, since
// it is taken as soon as it has grown past this.
constexpr double kUndecidedMargin = 2e-10;

constexpr double kFinestStep = 1e-12;
// Bisection alone reaches kFinestStep in fewer.
constexpr int kMaxIterations = 100;

// Finds where the margin, the continuation value less the payoff, is negative.
class RegionFinder {
 public:
  RegionFinder(const PanelSum& continuation, const RegionSearch& search, PanelCoupling& coupling,
               ExerciseRegion& region)
      : continuation_(continuation),
        search_(search),
        trend_margin_(WithoutRounding(continuation.trend() - PayoffLine(search.sign))),
        undecided_(kUndecidedMargin * continuation.scale()),
        coupling_(coupling),
        region_(region) {}

  absl::Status Search(const Outline& outline) {
    const PriceLine lowest = MarginOf(outline.front());
    const PriceLine highest = MarginOf(outline.back());
    if (search_.is_convex && (RulesOutExercise(lowest) || RulesOutExercise(highest))) {
      return absl::OkStatus();
    }
    const auto margin_of = [&](const Zone* zone) {
      if (zone == &outline.front()) return lowest;
      return zone == &outline.back() ? highest : MarginOf(*zone);
    };
    for (const Zone& zone : outline) {
      const Interval span = search_.sign > 0 ? Interval{std::max(zone.low, 0.0), zone.high}
                                             : Interval{zone.low, std::min(zone.high, 0.0)};
      if (span.low >= span.high) continue;
      if (!zone.curved) {
        SearchLine(span, margin_of(&zone));
        continue;
      }
      const PriceLine below = margin_of(&zone - 1);
      const PriceLine above = margin_of(&zone + 1);
      const double low_margin = span.low == 0 ? below.constant + below.slope : below.At(span.low);
      const double high_margin =
          span.high == 0 ? above.constant + above.slope : above.At(span.high);
      if (RulesOutExercise(below, low_margin, span.high) ||
          RulesOutExercise(above, high_margin, span.low)) {
        continue;
      }
      // At the strike the payoff is zero, so the margin is not negative.
      KTD_RETURN_IF_ERROR(
          SearchCurve(span, span.low == 0 ? 1 : low_margin, span.high == 0 ? 1 : high_margin));
    }
    return absl::OkStatus();
  }

 private:
  struct Sample {
    double x;
    double margin;
  };

  PriceLine MarginOf(const Zone& zone) const { return WithoutRounding(zone.line + trend_margin_); }

  // A convex function lies above its asymptotes, so one that is never below the payoff settles it.
  bool RulesOutExercise(PriceLine margin) const {
    return margin.constant + margin.slope >= 0 &&
           (search_.sign > 0 ? margin.slope : margin.constant) >= 0;
  }

  // It also lies above the line on either side of a curve. With little volatility there is a curve
  // for each later exercise time, and this spares all but a few of them a scan.
  bool RulesOutExercise(PriceLine margin, double at_near_end, double far_end) const {
    return search_.is_convex && at_near_end > undecided_ && margin.At(far_end) > undecided_;
  }

  Jet MarginAt(double x) const {
    const Jet jet = continuation_.At(x);
    const double linear = trend_margin_.slope * std::exp(x);
    return {jet.value + trend_margin_.constant + linear, jet.slope + linear, jet.convexity};
  }

  void Add(Interval span) {
    if (span.low >= span.high) return;
    if (!region_.empty() && region_.back().high >= span.low) {
      region_.back().high = span.high;
    } else {
      region_.emplace_back(span.low, span.high);
    }
  }

  void SearchLine(Interval span, PriceLine margin) {
    if (margin.constant * margin.slope < 0) {
      const double root =
          std::clamp(std::log(-margin.constant / margin.slope), -kMaxLogPrice, kMaxLogPrice);
      Add(margin.slope > 0 ? Interval{span.low, std::min(span.high, root)}
                           : Interval{std::max(span.low, root), span.high});
    } else if (margin.constant + margin.slope < 0) {
      Add(span);
    }
  }

  [[gnu::always_inline]] absl::Status SearchCurve(Interval span, double low_margin,
                                                  double high_margin) {
    // A convex margin is negative on one interval, so one that has an end of the span is simple.
    if (search_.is_convex && std::min(low_margin, high_margin) < -undecided_) {
      if (high_margin >= 0) span.high = Root(span, /*rising=*/true, search_.guess);
      if (low_margin >= 0) span.low = Root(span, /*rising=*/false, search_.guess);
      Add(span);
      return absl::OkStatus();
    }
    return SearchSamples(span, low_margin, high_margin);
  }

  [[gnu::noinline]] absl::Status SearchSamples(Interval span, double low_margin,
                                               double high_margin) {
    KTD_ASSIGN_OR_RETURN(std::vector<Sample> samples, Scan(span, low_margin, high_margin));
    SharpenExtremes(samples);
    Sample decided = samples.front();
    double start = span.low;
    for (const Sample& sample : samples) {
      if (std::abs(sample.margin) < undecided_) continue;
      const bool rising = decided.margin < 0;
      if (rising != (sample.margin < 0)) {
        const double share = decided.margin / (decided.margin - sample.margin);
        const double root =
            Root({decided.x, sample.x}, rising, std::lerp(decided.x, sample.x, share));
        if (rising) Add({start, root});
        start = root;
      }
      decided = sample;
    }
    if (decided.margin < 0) Add({start, span.high});
    return absl::OkStatus();
  }

  // The margin at points close enough to show each of its turns.
  absl::StatusOr<std::vector<Sample>> Scan(Interval span, double low_margin, double high_margin) {
    const double bandwidth = continuation_.centres().bandwidth;
    const double width = kPanelBandwidths * std::min(bandwidth, 1.0);
    PanelSamples panels;
    PriceLine left_out;
    if (span.width() <= kMaxEqualPanels * width) {
      const PanelRun run = {span.low, width, static_cast<int>(std::ceil(span.width() / width))};
      panels = {{run}, std::vector<double>(run.node_count())};
      continuation_.AtNodes(run, trend_margin_, coupling_, panels.values);
    } else {
      // The trend is unbounded, so it could not be fitted to a fixed tolerance.
      left_out = trend_margin_;
      KTD_RETURN_IF_ERROR(FitPanels([&](double x) { return continuation_.At(x).value; }, span,
                                    bandwidth, continuation_.scale(), panels));
    }
    const double* value = panels.values.data();
    std::vector<Sample> samples = {{span.low, low_margin}};
    samples.reserve(panels.values.size() + 2);
    for (const PanelRun& run : panels.runs) {
      for (int node = 0; node < run.node_count(); ++node, ++value) {
        const double x = run.Node(node);
        if (x < span.high) samples.push_back({x, *value + left_out.At(x)});
      }
    }
    samples.push_back(
        {span.high, span.high == 0 ? std::max(MarginAt(0).value, 0.0) + undecided_ : high_margin});
    return samples;
  }

  // A band of exercise can be narrower than the samples' spacing, so each sample that turns back
  // just short of zero moves to the turning point itself.
  void SharpenExtremes(std::vector<Sample>& samples) const {
    // Neighbouring gaps between nodes differ by less than this, squared.
    constexpr double kUnevenness = 4;
    constexpr int kNewtonSteps = 4;
    for (size_t index = 1; index + 1 < samples.size(); ++index) {
      const Sample& before = samples[index - 1];
      const Sample& after = samples[index + 1];
      Sample& sample = samples[index];
      const double side = sample.margin < 0 ? -1 : 1;
      const double rise_before = side * (before.margin - sample.margin);
      const double rise_after = side * (after.margin - sample.margin);
      if (rise_before < 0 || rise_after < 0) continue;
      const double hidden = kUnevenness * std::max(rise_before, rise_after);
      if (hidden < std::max(side * sample.margin, undecided_)) continue;
      double x = sample.x;
      for (int step = 0; step < kNewtonSteps && before.x < x && x < after.x; ++step) {
        const Jet margin = MarginAt(x);
        if (side * margin.value < side * sample.margin) sample = {x, margin.value};
        x -= margin.slope / (margin.convexity + margin.slope);
      }
    }
  }

  // Halley's method, which bisects whenever it would leave the bracket.
  double Root(Interval bracket, bool rising, double x) const {
    const double last_step = std::max(search_.last_step, kFinestStep);
    if (!bracket.Contains(x)) x = std::midpoint(bracket.low, bracket.high);
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      const Jet margin = MarginAt(x);
      const double square = margin.slope * margin.slope;
      const double bend = 0.5 * margin.value * (margin.convexity + margin.slope);
      // Halley's step is also short near a turning point, which is no root, so the bend is limited.
      const bool is_near = std::abs(bend) < 0.5 * square;
      const double step =
          margin.value * margin.slope / (square - std::clamp(bend, -square, 0.5 * square));
      if (is_near && std::abs(step) < last_step && bracket.Contains(x - step)) return x - step;
      ((margin.value < 0) == rising ? bracket.low : bracket.high) = x;
      x -= step;
      if (bracket.Contains(x)) continue;
      x = std::midpoint(bracket.low, bracket.high);
      if (bracket.width() < kFinestStep) break;
    }
    return x;
  }

  const PanelSum& continuation_;
  const RegionSearch& search_;
  const PriceLine trend_margin_;
  const double undecided_;
  PanelCoupling& coupling_;
  ExerciseRegion& region_;
};

}  // namespace

absl::Status FindExerciseRegion(const PanelSum& continuation, const Outline& outline,
                                const RegionSearch& search, PanelCoupling& coupling,
                                ExerciseRegion& region) {
  region.clear();
  return RegionFinder(continuation, search, coupling, region).Search(outline);
}

}  // namespace kerneltd
