#include "core/options/engines/sampled/spot_spread.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"
#include "core/options/engines/sampled/basket_events.h"
#include "core/options/engines/sampled/call_tails.h"

namespace kerneltd {
namespace {

// The region grows by this many standard deviations of each log price.
constexpr double kRegionDeviations = 3;
// Samples go further, because a fit is worst at the edge of its data.
constexpr double kSampledDeviations = 4.25;
constexpr double kOvershoot = 1.1;
// Even in a narrow region they are this far apart, so that slopes are learned.
constexpr double kLeastHalfWidth = 0.02;
// One asset's samples are four times as dense in the middle as at the ends.
constexpr double kCentralSlope = 0.5;
// This share of a basket's samples cover the whole region, most of which paths never reach.
constexpr double kCoveringShare = 0.125;
// Unless it is geometric, about half of those are its corners, where the make-up is most
// lopsided and a fit would otherwise be up to fifty times worse.
constexpr double kCornerShare = 0.06;
// The assets start from one common position in their ranges, and each strays from it by up to
// this many half-widths: from a parallel move to one in which they are at opposite ends.
constexpr double kMostStraying = 2;
// Among more than a few assets, independent straying almost never sets one against all the rest,
// which matters in a maximum or a minimum. In this share of the samples one goes anywhere, and the
// rest hardly stray. Of all the samples, the second share do so over the whole region.
constexpr size_t kFewAssets = 3;
constexpr double kLonerShare = 0.25;
constexpr double kCoveringLonerShare = 0.1;
constexpr double kStrayingOfTheRest = 0.15;
// Users ask about later dates at spots like today's. Paths soon leave those, where the assets are
// close and a maximum or minimum bends most, so its samples of these kinds do not diffuse. A
// sample's kind is a uniform draw.
constexpr Interval kCalmKinds = {0.425, 0.575};
// A short or calm option bends over much less than its region. So the samples of these kinds start
// within this many of its life's deviations of today's spots, if that is the narrower.
constexpr Interval kCloseKinds = {0.2, 0.55};
constexpr double kCloseDeviations = 1.25;
// For a volatile call, these kinds go where its value comes from, which may be beyond the region.
constexpr Interval kTailKinds = {0.6, 0.75};

// A basket's uniforms, the most telling first. A normal draw for each asset follows, and then how
// each asset strays.
enum Uniform : size_t { kCommon, kCovering, kStraying, kFirstDraw };

double LessDividends(double log_spot, double paid) {
  if (paid <= 0) return log_spot;
  return std::log(std::max(std::exp(log_spot) - paid, std::exp(kLogOfZero)));
}

}  // namespace

SpotSpread::SpotSpread(const OptionProblem& problem, double time)
    : extreme_(IsExtreme(problem.contract.basket)),
      loners_(extreme_ && problem.market.assets.size() > kFewAssets),
      corners_(problem.contract.basket != Basket::kGeometric),
      since_today_(MarketStep::Between(problem, 0, time)),
      tail_drifts_(TailDrifts(VolatileParts(problem), since_today_)) {
  const Market& market = problem.market;
  for (size_t i = 0; i < market.assets.size(); ++i) {
    const double drift = since_today_.drifts[i];
    const double low = std::log1p(-SpotRangeOf(problem)) + std::min(drift, 0.0);
    const double high = std::log1p(SpotRangeOf(problem)) + std::max(drift, 0.0);
    Reach reach{std::log(market.assets[i].spot) + (low + high) / 2, (high - low) / 2};
    reach.to_expected = drift - (low + high) / 2;
    reach.life_deviation =
        std::sqrt(market.assets[i].variance.Accrued(0, problem.contract.expiry()));
    for (const Dividend& dividend : market.assets[i].dividends) {
      if (dividend.time > time + kTimeTolerance) break;
      reach.paid += dividend.amount * std::exp(market.rate.Accrued(dividend.time, time));
    }
    reaches_.push_back(reach);
  }
}

size_t SpotSpread::UniformCount(size_t assets) { return assets == 1 ? 1 : kFirstDraw + 2 * assets; }

std::vector<Box> SpotSpread::Regions(const OptionProblem& problem) {
  std::vector<Box> regions;
  for (const BasketEvent& event : BasketEventsOf(problem)) {
    regions.push_back(SpotSpread(problem, event.time).Region());
  }
  return regions;
}

Box SpotSpread::Region() const {
  Box region;
  for (size_t i = 0; i < reaches_.size(); ++i) {
    const Reach& own = reaches_[i];
    const double reach = own.half_width + kRegionDeviations * since_today_.deviations[i];
    region.push_back({LessDividends(own.centre - reach, own.paid), own.centre + reach});
  }
  return region;
}

void SpotSpread::Sample(const Columns& uniforms, Columns& log_spots) const {
  // Each start's place in its range, from about -1 to 1.
  Columns positions(reaches_.size(), uniforms.rows());
  if (reaches_.size() == 1) {
    log_spots.Resize(1, uniforms.rows());
    const double reach = kOvershoot * std::max(reaches_[0].half_width, kLeastHalfWidth) +
                         kSampledDeviations * since_today_.deviations[0];
    for (size_t row = 0; row < uniforms.rows(); ++row) {
      const double v = 2 * uniforms[0][row] - 1;
      positions[0][row] = v * (kCentralSlope + (1 - kCentralSlope) * v * v);
      log_spots[0][row] = reaches_[0].centre + reach * positions[0][row];
    }
  } else {
    SampleBasket(uniforms, positions, log_spots);
  }
  // The lower half pays its dividends in full and the top none, as the region's two ends do.
  for (size_t i = 0; i < reaches_.size(); ++i) {
    for (size_t row = 0; reaches_[i].paid > 0 && row < uniforms.rows(); ++row) {
      const double share = std::min(1 - positions[i][row], 1.0);
      log_spots[i][row] = LessDividends(log_spots[i][row], share * reaches_[i].paid);
    }
  }
}

double SpotSpread::Position(const Columns& uniforms, size_t asset, size_t row) const {
  const size_t count = reaches_.size();
  const double common = kOvershoot * (2 * uniforms[kCommon][row] - 1);
  const double own = 2 * uniforms[kFirstDraw + count + asset][row] - 1;
  const double straying = uniforms[kStraying][row];
  const double kind = uniforms[kCovering][row];
  if (corners_ && kind < kCornerShare) return own + common > 0 ? 1 : -1;
  if (loners_ && kind > 1 - kLonerShare) {
    const auto loner = static_cast<size_t>(straying * static_cast<double>(count));
    return asset == loner ? kOvershoot * own : common + kStrayingOfTheRest * own;
  }
  return common + kMostStraying * straying * straying * own;
}

void SpotSpread::DriftIntoTails(std::span<const double> kinds, Columns& normals) const {
  const size_t count = normals.count();
  const size_t drifts = tail_drifts_.size() / count;
  for (size_t row = 0; drifts > 0 && row < kinds.size(); ++row) {
    if (!kTailKinds.Contains(kinds[row])) continue;
    const double place = (kinds[row] - kTailKinds.low) / kTailKinds.width();
    const size_t drift =
        std::min(static_cast<size_t>(place * static_cast<double>(drifts)), drifts - 1);
    for (size_t i = 0; i < count; ++i) normals[i][row] += tail_drifts_[drift * count + i];
  }
}

void SpotSpread::SampleBasket(const Columns& uniforms, Columns& positions,
                              Columns& log_spots) const {
  const size_t count = reaches_.size();
  Columns normals(count, uniforms.rows());
  for (size_t i = 0; i < count; ++i) NormalQuantileEach(uniforms[kFirstDraw + i], normals[i]);
  DriftIntoTails(uniforms[kCovering], normals);
  CombineColumns(normals, since_today_.factor, log_spots);
  for (size_t i = 0; i < count; ++i) {
    const Reach& reach = reaches_[i];
    const double half_width = std::max(reach.half_width, kLeastHalfWidth);
    const double whole_width = half_width + kRegionDeviations * since_today_.deviations[i];
    const double narrowing = std::min(kCloseDeviations * reach.life_deviation / half_width, 1.0);
    for (size_t row = 0; row < uniforms.rows(); ++row) {
      const double position = std::clamp(Position(uniforms, i, row), -kOvershoot, kOvershoot);
      positions[i][row] = position;
      const double kind = uniforms[kCovering][row];
      const bool covering = kind < kCoveringShare || (loners_ && kind > 1 - kCoveringLonerShare);
      const bool calm = extreme_ && kCalmKinds.Contains(kind);
      double offset = position * (covering ? whole_width : half_width);
      if (kCloseKinds.Contains(kind)) offset = std::lerp(reach.to_expected, offset, narrowing);
      if (!covering && !calm) offset += log_spots[i][row];
      log_spots[i][row] = reach.centre + offset;
    }
  }
}

}  // namespace kerneltd
