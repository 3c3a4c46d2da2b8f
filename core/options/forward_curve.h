#ifndef CORE_OPTIONS_FORWARD_CURVE_H_
#define CORE_OPTIONS_FORWARD_CURVE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace kerneltd {

struct CurvePoint {
  double time = 0;
  double value = 0;
};

// A quantity that accrues at a piecewise constant rate: interest, or variance. The rate is flat
// before, between and after the points.
class ForwardCurve {
 public:
  // What the points' values are.
  enum class Quote {
    kZeroRate,    // value * time has accrued by each point
    kVolatility,  // value^2 * time has
  };

  // `points` is not empty, and its times are positive and ascending.
  ForwardCurve(Quote quote, const std::vector<CurvePoint>& points);
  static ForwardCurve FlatRate(double rate) { return {rate, Quote::kZeroRate}; }
  static ForwardCurve FlatVolatility(double volatility) { return {volatility, Quote::kVolatility}; }

  // What accrues between two times: the log growth of cash, or the variance of the log price.
  double Accrued(double from, double to) const;
  // The rate of accrual just after `time`.
  double Forward(double time) const;
  // The curve with `shift` added to every quoted value.
  ForwardCurve Shifted(double shift) const;

  std::span<const CurvePoint> points() const { return points_; }

 private:
  ForwardCurve(double flat, Quote quote);
  void FindForwards();
  size_t SegmentAfter(double time) const;

  Quote quote_;
  // Most curves are flat, and a chain copies them for each row.
  absl::InlinedVector<CurvePoint, 1> points_;
  // The rate of accrual up to each point from the one before.
  absl::InlinedVector<double, 1> forwards_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_FORWARD_CURVE_H_
