#include "core/options/engines/bermudan/panel_layout.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/kernels/panels/panel_fit.h"
#include "core/linalg/column_math.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Beyond this bandwidth it is exp(x), not the Gaussian, that limits a panel's width.
constexpr double kWidestBandwidth = 1;
// A spot that a dividend leaves with less than this log share of itself is as good as zero.
constexpr double kLogShareLikeZero = -24;
// log(exp(y) - dividend) is singular at the dividend. The quadrature keeps its accuracy on a panel
// up to this many times as wide as its distance from there.
constexpr double kWidthPerDistance = 3;
// Near a dividend, a run of equal panels ends when they could be this much wider.
constexpr double kRunGrowth = 1.5;

class Layout {
 public:
  Layout(EventValue& value, PanelCentres& centres, std::vector<double>& weights)
      : value_(value),
        centres_(centres),
        weights_(weights),
        shift_(WithoutRounding(value.after.trend() - value.trend)),
        smoothness_(std::min(value.after.centres().bandwidth, kWidestBandwidth)),
        log_dividend_(value.dividend > 0 ? std::log(value.dividend) : -kInfinity) {}

  absl::Status Write(PanelCoupling& coupling) {
    centres_.trend = value_.trend;
    if (has_dividend()) UndoDividend();
    double curved_length = 0;
    double curves = 0;
    for (const Zone& zone : value_.outline) {
      if (!zone.curved) continue;
      curved_length += zone.high - zone.low;
      ++curves;
    }
    const double width = kPanelBandwidths * std::min(smoothness_, centres_.bandwidth);
    centres_.interpolating = curved_length > MostEqualPanels(curves) * width;

    for (Zone& zone : value_.outline) {
      if (!zone.curved) {
        centres_.pieces.emplace_back(zone.low, 0, zone.line);
      } else if (centres_.interpolating) {
        KTD_RETURN_IF_ERROR(WriteFittedPanels(zone));
      } else if (has_dividend()) {
        WriteGradedPanels(zone);
      } else {
        const auto [run, values] = AddRun(EqualPanels(zone, width));
        if (run.count > 0) value_.after.AtNodes(run, shift_, coupling, values);
      }
    }
    return absl::OkStatus();
  }

 private:
  bool has_dividend() const { return value_.dividend > 0; }

  // Moves the outline and the trend from the spot after the dividend to the spot before it.
  void UndoDividend() {
    const double dividend = value_.dividend;
    const auto undo = [&](PriceLine line) {
      return PriceLine{line.constant - line.slope * dividend, line.slope};
    };
    centres_.trend = undo(value_.trend);
    // Below the dividend the value is level. The lowest line runs on if it is level itself.
    const PriceLine lowest = value_.outline.front().line + value_.trend;
    const bool has_kink = value_.may_ruin && std::abs(lowest.slope) > kLineRounding;
    const PriceLine ruined = has_kink ? PriceLine{lowest.constant, 0} : undo(lowest);
    double covered = log_dividend_ + std::exp(kLogShareLikeZero);
    Outline outline = {{-kInfinity, covered, false, ruined - centres_.trend}};
    for (const Zone& zone : value_.outline) {
      const double high = std::log(std::exp(zone.high) + dividend);
      if (high <= covered) continue;
      if (zone.low == -kInfinity && !has_kink) {
        outline.back().high = high;
      } else {
        outline.emplace_back(covered, high, zone.curved, undo(zone.line));
      }
      covered = high;
    }
    value_.outline = std::move(outline);
  }

  // A zone beside a tail is stretched into it until whole panels of the `widest` width tile it.
  // Equal steps then have equal panels, which PanelSum sums fastest.
  PanelRun EqualPanels(const Zone& zone, double widest) {
    Outline& outline = value_.outline;
    const int count = PanelCount({zone.low, zone.high}, widest);
    if (&zone == &outline[outline.size() - 2] && !value_.exercised_above) {
      outline.back().low = zone.low + widest * count;
      return {zone.low, widest, count};
    }
    if (&zone == &outline[1] && !value_.exercised_below) {
      return {zone.high - widest * count, widest, count};
    }
    return PanelRun::Over({zone.low, zone.high}, count);
  }

  static int PanelCount(Interval span, double width) {
    constexpr double kRounding = 1e-9;
    return 1 + static_cast<int>(span.width() * ((1 - kRounding) / width));
  }

  struct WantedPanels {
    PanelRun run;
    std::span<double> values;
  };

  // Makes room in the weights for the run's values, and gives the part that must be filled in.
  [[gnu::always_inline]] WantedPanels AddRun(PanelRun run) {
    centres_.pieces.emplace_back(run.low, static_cast<uint32_t>(run.count));
    size_t first = weights_.size();
    weights_.resize(first + run.node_count());
    const double reach = kFarthestReach * centres_.bandwidth;
    const double low = value_.wanted.low + centres_.drift - reach;
    const double high = value_.wanted.high + centres_.drift + reach;
    if (low > run.low || high < run.low + run.width * run.count) {
      const PanelRange near = run.Meeting({low, high}, {0, run.count});
      first += static_cast<size_t>(near.begin) * kPanelNodes;
      run.low += near.begin * run.width;
      run.count = near.end - near.begin;
    }
    return {run, std::span(weights_).subspan(first, run.node_count())};
  }

  // The share of the spot exp(y) that the dividend leaves. It squeezes features by as much.
  double ShareLeft(double y) const { return -std::expm1(log_dividend_ - y); }

  double CurveAt(double y) const {
    const double x = has_dividend() ? std::log(std::exp(y) - value_.dividend) : y;
    return value_.after.At(x).value + shift_.At(x);
  }

  void WriteGradedPanels(const Zone& zone) {
    const double squeezable = std::min(kPanelBandwidths * smoothness_, kWidthPerDistance);
    const double widest = std::min(squeezable, kPanelBandwidths * centres_.bandwidth);
    for (double low = zone.low; low < zone.high;) {
      const double share = ShareLeft(low);
      const double width = std::min(squeezable * share, widest);
      double high = zone.high;
      if (width * kRunGrowth < widest) {
        const double wider_from = log_dividend_ - std::log1p(-share * kRunGrowth);
        high = std::min(high, low + width * std::ceil((wider_from - low) / width));
      }
      const auto [run, values] =
          AddRun(PanelRun::Over({low, high}, PanelCount({low, high}, width)));
      for (int node = 0; node < run.node_count(); ++node) values[node] = run.Node(node);
      ExpEach(values, values);
      for (double& price : values) price -= value_.dividend;
      LogEach(values, values);
      value_.after.AtPoints(values, shift_, values);
      low = high;
    }
  }

  absl::Status WriteFittedPanels(const Zone& zone) {
    PanelSamples samples;
    KTD_RETURN_IF_ERROR(FitPanels([&](double y) { return CurveAt(y); }, {zone.low, zone.high},
                                  smoothness_ * ShareLeft(zone.low), value_.after.scale(),
                                  samples));
    for (const PanelRun& panel : samples.runs) centres_.pieces.emplace_back(panel.low, 1);
    weights_.insert(weights_.end(), samples.values.begin(), samples.values.end());
    return absl::OkStatus();
  }

  EventValue& value_;
  PanelCentres& centres_;
  std::vector<double>& weights_;
  // What to add to the remainder of `value_.after` to measure it from the new trend.
  const PriceLine shift_;
  // The value has no feature narrower than this between its kinks.
  const double smoothness_;
  const double log_dividend_;
};

}  // namespace

double MostEqualPanels(double curves) {
  // Fitting a curve, however short, takes longer than laying this many equal panels.
  constexpr double kPerFurtherCurve = 4;
  // Only a fit merges weak kinks, which saves more memory the more of them there are.
  constexpr double kWithAnyCurves = 400;
  return std::clamp<double>(kMaxEqualPanels + kPerFurtherCurve * (curves - 1), kMaxEqualPanels,
                            kWithAnyCurves);
}

absl::Status LayPanels(EventValue& value, PanelCoupling& coupling, PanelCentres& centres,
                       std::vector<double>& weights) {
  return Layout(value, centres, weights).Write(coupling);
}

}  // namespace kerneltd
