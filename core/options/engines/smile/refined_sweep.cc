#include "core/options/engines/smile/refined_sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "core/options/engines/smile/sweep/holding_curve.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Each refines everything, so that the difference between two shows every source of error. More
// than 32 variance nodes are unstable.
constexpr SmileResolution kHestonResolutions[] = {
    {48, 8, 12, 5},   {64, 12, 20, 6},   {96, 16, 32, 7},   {128, 20, 56, 7.5},
    {160, 24, 96, 8}, {224, 28, 160, 9}, {320, 32, 288, 10}};
constexpr SmileResolution kJumpResolutions[] = {
    {48, 1, 16, 5},   {64, 1, 28, 6},    {96, 1, 48, 7},    {144, 1, 96, 8},
    {208, 1, 192, 9}, {304, 1, 384, 10}, {448, 1, 768, 10}, {640, 1, 1536, 10}};

// In a hard market a refinement may take off only a third of the error, which is then twice the
// gap.
constexpr double kErrorPerGap = 2;
// A gap may grow because coarser sweeps agreed by chance. By this much, the finer sweep is
// unstable.
constexpr double kUnstableGrowth = 100;

// The error is sought in this range of spots, in strikes, and at the nearest end of the focus.
constexpr Interval kProbedSpots = {0.02, 20};

// The price nodes in the focus, and a little beyond: at any one spot two errors may cross.
std::vector<double> ProbesOf(const OptionProblem& problem, const SmileFocus& focus,
                             const HoldingCurve& curve, size_t nodes) {
  const double margin = std::exp(0.5 * TypicalMove(problem, focus));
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

}  // namespace

std::span<const SmileResolution> SmileResolutions(const Asset& asset) {
  if (asset.heston) return kHestonResolutions;
  return kJumpResolutions;
}

absl::StatusOr<RefinedSweep> RefinedSweep::Solve(const OptionProblem& problem,
                                                 const SmileFocus& focus, double tolerance,
                                                 bool keeps_dates) {
  KTD_RETURN_IF_ERROR(CheckTotalVariance(problem, focus));
  std::optional<RefinedSweep> best;
  std::shared_ptr<const SmileSweep> coarse;
  std::shared_ptr<const SmileSweep> coarser;
  for (const SmileResolution& resolution : SmileResolutions(problem.market.assets[0])) {
    auto fine =
        std::make_shared<SmileSweep>(problem, LayGrid(problem, focus, resolution), keeps_dates);
    if (Interrupted()) return absl::CancelledError("the sweep was cancelled");
    if (coarse != nullptr) {
      const RefinedSweep latest(problem, focus, coarse, fine);
      if (latest.error_ <= tolerance) return latest;
      if (!best || latest.error_ < kUnstableGrowth * best->error_) {
        // Convergence is slow, so the last gap alone says too little.
        best = coarser == nullptr
                   ? latest
                   : std::ranges::max(latest, RefinedSweep(problem, focus, coarser, fine), {},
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
                           std::shared_ptr<const SmileSweep> coarse,
                           std::shared_ptr<const SmileSweep> fine)
    : problem_(&problem),
      coarse_(std::move(coarse)),
      fine_(std::move(fine)),
      error_(ErrorAt(focus, fine_->holding())) {}

double RefinedSweep::ErrorAt(const SmileFocus& focus, const SmileHolding& holding) const {
  const Interval covered = coarse_->grid().variances.range;
  if (Hull(covered, focus.variances) != covered) return kInfinity;
  const SmileHolding rival = coarse_->HoldingAt(focus.time);
  std::vector<double> variances = {focus.variances.low};
  if (focus.variances.width() > 0) {
    variances.insert(variances.end(), {std::midpoint(focus.variances.low, focus.variances.high),
                                       focus.variances.high});
  }
  double gap = 0;
  for (const double variance : variances) {
    const HoldingCurve fine(*problem_, holding, variance);
    const HoldingCurve coarse(*problem_, rival, variance);
    for (const double spot : ProbesOf(*problem_, focus, fine, fine_->grid().prices.nodes)) {
      const double difference = fine.At(spot).holding.value - coarse.At(spot).holding.value;
      if (!std::isfinite(difference)) return kInfinity;
      gap = std::max(gap, std::abs(difference));
    }
  }
  return kErrorPerGap * gap;
}

}  // namespace kerneltd
