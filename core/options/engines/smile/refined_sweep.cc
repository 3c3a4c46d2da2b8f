#include "core/options/engines/smile/refined_sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "core/options/engines/smile/sweep/holding_curve.h"
#include "core/support/interruption.h"
#include "core/support/normal.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Each refines everything, so that the difference between two shows every source of error. The
// variance nodes must keep up with the rest, or a sharper boundary only ripples more between them.
constexpr SmileResolution kHestonResolutions[] = {
    {48, 8, 12, 5},   {64, 12, 20, 6},   {96, 16, 32, 7},   {128, 24, 56, 7.5},
    {160, 32, 88, 8}, {224, 40, 128, 9}, {304, 48, 192, 10}};
constexpr SmileResolution kJumpResolutions[] = {
    {48, 1, 16, 5},   {64, 1, 28, 6},    {96, 1, 48, 7},    {144, 1, 96, 8},
    {208, 1, 192, 9}, {304, 1, 384, 10}, {448, 1, 768, 10}, {640, 1, 1536, 10}};

// In a hard market a refinement may take off under a third of the error.
constexpr double kErrorPerGap = 2.5;
// Two sweeps may agree by chance, so the pair before must be within this many tolerances.
constexpr double kEarlierSlack = 6;
// A gap may grow because coarser sweeps agreed by chance. By this much, the finer sweep is
// unstable.
constexpr double kUnstableGrowth = 100;

// The gap in gamma, as a share of its size, may be this many times the root of the tolerance. That
// is 1.6% by default. In a price, a ripple shows less by the square of its length.
constexpr double kGammaGapPerRoot = 5;
// Delta is held to a gap this many times smaller.
constexpr double kDeltaWeight = 4;
// Greeks that do not settle raise the estimate to at most this many tolerances, so that it is still
// of use for the price.
constexpr double kMostGreekMiss = 8;
// An American option's gamma jumps at the boundary, so it is not compared where holding on beats
// exercise by less than this share of a typical move.
constexpr double kBesideBoundary = 0.05;

// The error is sought in this range of spots, in strikes, and at the nearest end of the focus.
constexpr Interval kProbedSpots = {0.02, 20};

// The price nodes in the focus, and beyond it by a typical move or so: at any one spot two errors
// may cross. They look further the more nodes a market needs, since its errors then fall slowly.
std::vector<double> ProbesOf(const OptionProblem& problem, const SmileFocus& focus,
                             const HoldingCurve& curve, size_t nodes) {
  const double moves = std::min(static_cast<double>(nodes) / 128, 1.25);
  const double margin = std::exp(moves * TypicalMove(problem, focus));
  const double low = std::min(std::max(focus.spots.low, kProbedSpots.low), focus.spots.high);
  const double high = std::max(std::min(focus.spots.high, kProbedSpots.high), focus.spots.low);
  std::vector<double> probes = {low};
  if (high > low) probes.push_back(high);
  for (size_t node = 0; node < nodes; ++node) {
    const double spot = curve.NodeSpot(node);
    if (spot > low / margin && spot < high * margin) probes.push_back(spot);
  }
  return probes;
}

// How far two sweeps' delta and gamma are apart at a spot. Gamma's size is taken as at
// least that of Black and Scholes at the money. The other Greeks settle sooner.
double GreekGap(const Jet& fine, const Jet& coarse, double spot, double move, bool has_gamma) {
  const double scale = std::max(spot, 1.0);
  const double delta_gap = std::abs(fine.slope - coarse.slope) / scale;
  const double gamma_gap = std::abs(fine.convexity - coarse.convexity) /
                           std::max(std::abs(fine.convexity), scale * NormalDensity(0) / move);
  return std::max(kDeltaWeight * delta_gap, has_gamma ? gamma_gap : 0);
}

}  // namespace

double ErrorUnit(const OptionProblem& problem, double spot) {
  const double todays = problem.market.assets[0].spot / problem.contract.strike;
  return problem.contract.right == Right::kCall && spot > 2 * std::max(todays, 1.0) ? spot : 1;
}

std::span<const SmileResolution> SmileResolutions(const Asset& asset) {
  if (asset.heston) return kHestonResolutions;
  return kJumpResolutions;
}

absl::StatusOr<RefinedSweep> RefinedSweep::Solve(const OptionProblem& problem,
                                                 const SmileFocus& focus, const SmileGoal& goal,
                                                 bool keeps_dates) {
  KTD_RETURN_IF_ERROR(CheckTotalVariance(problem, focus));
  double previous_error = 0;
  std::optional<RefinedSweep> best;
  std::shared_ptr<const SmileSweep> coarse;
  std::shared_ptr<const SmileSweep> coarser;
  for (const SmileResolution& resolution : SmileResolutions(problem.market.assets[0])) {
    auto fine =
        std::make_shared<SmileSweep>(problem, LayGrid(problem, focus, resolution), keeps_dates);
    if (Interrupted()) return absl::CancelledError("the sweep was cancelled");
    if (coarse != nullptr) {
      const RefinedSweep latest(problem, focus, goal, coarse, fine);
      if (std::max(latest.error_, previous_error / kEarlierSlack) <= goal.tolerance) return latest;
      previous_error = latest.error_;
      if (!best || latest.error_ < kUnstableGrowth * best->error_) {
        // Convergence is slow, so the last gap alone says too little.
        best = coarser == nullptr
                   ? latest
                   : std::ranges::max(latest, RefinedSweep(problem, focus, goal, coarser, fine), {},
                                      &RefinedSweep::error_);
      }
    }
    coarser = std::exchange(coarse, std::move(fine));
  }
  if (best && best->error_ < 1) return *best;
  return absl::OutOfRangeError(
      "the smile's parameters are too extreme for this expiry: no two sweeps agree on a price");
}

RefinedSweep::RefinedSweep(const OptionProblem& problem, const SmileFocus& focus,
                           const SmileGoal& goal, std::shared_ptr<const SmileSweep> coarse,
                           std::shared_ptr<const SmileSweep> fine)
    : problem_(&problem),
      goal_(goal),
      coarse_(std::move(coarse)),
      fine_(std::move(fine)),
      error_(ErrorAt(focus, fine_->holding())) {}

double RefinedSweep::ErrorAt(const SmileFocus& focus, const SmileHolding& holding) const {
  const Interval covered = coarse_->grid().variances.range;
  if (Hull(covered, focus.variances) != covered) return kInfinity;
  // Over fewer ticks than this Heston's matrices do not damp a kink, and the two sweeps may err
  // alike, since they may have one tick.
  constexpr double kLeastTicks = 4;
  const SmileGrid& grid = fine_->grid();
  if (grid.variances.nodes > 1 && focus.time > grid.start &&
      holding.next_event - focus.time < kLeastTicks * grid.tick) {
    return kInfinity;
  }
  const SmileHolding rival = coarse_->HoldingAt(focus.time);
  std::vector<double> variances = {focus.variances.low};
  if (focus.variances.width() > 0) {
    variances.insert(variances.end(), {std::midpoint(focus.variances.low, focus.variances.high),
                                       focus.variances.high});
  }
  const double move = TypicalMove(*problem_, focus);
  double price_gap = 0;
  double greek_gap = 0;
  for (const double variance : variances) {
    const HoldingCurve fine(*problem_, holding, variance);
    const HoldingCurve coarse(*problem_, rival, variance);
    for (const double spot : ProbesOf(*problem_, focus, fine, grid.prices.nodes)) {
      const Jet own = fine.At(spot).holding;
      const Jet other = coarse.At(spot).holding;
      const double gap = std::abs(own.value - other.value) / ErrorUnit(*problem_, spot);
      if (!std::isfinite(gap)) return kInfinity;
      const double payoff = problem_->contract.sign() * (spot - 1);
      const bool is_beside_boundary =
          holding.first_step > 0 && payoff > 0 && own.value - payoff < kBesideBoundary * move;
      price_gap = std::max(price_gap, gap);
      greek_gap = std::max(greek_gap, GreekGap(own, other, spot, move, !is_beside_boundary));
    }
  }
  const double greek_miss =
      goal_.coverage.greeks ? greek_gap / (kGammaGapPerRoot * std::sqrt(goal_.tolerance)) : 0;
  return std::max(kErrorPerGap * price_gap, goal_.tolerance * std::min(greek_miss, kMostGreekMiss));
}

}  // namespace kerneltd
