#ifndef CORE_KERNELS_GAP_GAP_SUM_H_
#define CORE_KERNELS_GAP_GAP_SUM_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/panels/panel_sum.h"

namespace kerneltd {

// The doubles in the widest vector. Work on gap kernels comes in multiples of it.
inline constexpr int kGapBlock = 8;

// Yearly rates of a lognormal price u, whose logarithm is y.
struct Diffusion {
  double drift() const { return rate - yield - variance / 2; }
  // What a put earns in a year by being exercised: interest on a strike of 1, less the yield.
  double Carry(double price) const { return rate - yield * price; }

  double rate = 0;
  double yield = 0;
  double variance = 0;
};

// A Gaussian-cdf kernel. It is the value of a gap option, which pays a line in the price if that
// ends above a strike:
//
//   cash * Phi(d) + asset * u * Phi(d + sqrt(variance)),   d = (y - centre) / sqrt(variance).
struct GapKernel {
  double cash = 0;
  double asset = 0;
  // asset * exp(centre - variance / 2), by which both terms share one Gaussian.
  double asset_at_centre = 0;
  double centre = 0;
  double variance = 0;
};

struct alignas(64) GapBlock {
  using Column = std::array<double, kGapBlock>;

  Column cash = {};
  Column asset = {};
  Column asset_at_centre = {};
  Column centres = {};
  Column variances = {};
  // The kernels from here on are zero.
  int count = 0;
};

// A put's time value: its value less 1 - u, as a line plus gap kernels. Far above the strike the
// put is worthless, so the two always sum to u - 1 there.
struct GapSum {
  void Add(const GapKernel& kernel);
  // Takes the kernels back by `years`. The line is only discounted.
  void Age(const Diffusion& diffusion, double years);

  PriceLine line;
  std::vector<GapBlock> blocks;
};

// The time value of a put that is not exercised for `years`, if it was `line` at every price.
PriceLine HeldLine(PriceLine line, const Diffusion& diffusion, double years);

// The put's own value, which is the time value plus 1 - u, with no cancellation far above the
// strike.
Jet PutValueAt(const GapSum& sum, double log_price, double price);

// The time value at each of `log_prices`, `years` earlier and with no exercise meanwhile. The spans
// hold a multiple of kGapBlock.
void HeldTimeValues(const GapSum& sum, const Diffusion& diffusion, double years,
                    std::span<const double> log_prices, std::span<double> values);

// Jet::convexity at each of `log_prices`, of which there is a multiple of kGapBlock. It is quickest
// if they are in order.
void Convexities(const GapSum& sum, std::span<const double> log_prices,
                 std::span<double> convexities);

}  // namespace kerneltd

#endif  // CORE_KERNELS_GAP_GAP_SUM_H_
