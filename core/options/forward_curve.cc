#include "core/options/forward_curve.h"

#include <algorithm>

namespace kerneltd {

ForwardCurve::ForwardCurve(Quote quote, const std::vector<CurvePoint>& points)
    : quote_(quote), points_(points.begin(), points.end()) {
  FindForwards();
}

ForwardCurve::ForwardCurve(double flat, Quote quote) : quote_(quote), points_({{1, flat}}) {
  FindForwards();
}

void ForwardCurve::FindForwards() {
  forwards_.clear();
  const bool is_variance = quote_ == Quote::kVolatility;
  double previous_time = 0;
  double previous_total = 0;
  for (const auto& [time, value] : points_) {
    const double total = (is_variance ? value * value : value) * time;
    const double forward = (total - previous_total) / (time - previous_time);
    // Rounding can take a forward variance of exactly zero below it.
    forwards_.push_back(is_variance ? std::max(forward, 0.0) : forward);
    previous_time = time;
    previous_total = total;
  }
}

double ForwardCurve::Accrued(double from, double to) const {
  if (points_.size() == 1) return forwards_[0] * (to - from);
  double total = 0;
  size_t segment = SegmentAfter(from);
  for (; segment + 1 < points_.size() && points_[segment].time < to; ++segment) {
    total += forwards_[segment] * (points_[segment].time - from);
    from = points_[segment].time;
  }
  return total + forwards_[segment] * (to - from);
}

double ForwardCurve::Forward(double time) const { return forwards_[SegmentAfter(time)]; }

ForwardCurve ForwardCurve::Shifted(double shift) const {
  ForwardCurve shifted = *this;
  for (CurvePoint& point : shifted.points_) point.value += shift;
  shifted.FindForwards();
  return shifted;
}

size_t ForwardCurve::SegmentAfter(double time) const {
  const auto last = points_.end() - 1;
  return std::ranges::upper_bound(points_.begin(), last, time, {}, &CurvePoint::time) -
         points_.begin();
}

}  // namespace kerneltd
