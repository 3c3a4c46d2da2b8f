#include "core/options/engines/bermudan/sweep_cost.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/kernels/panels/panel_fit.h"
#include "core/options/engines/bermudan/bermudan_sweep.h"
#include "core/options/engines/bermudan/panel_layout.h"
#include "core/options/engines/bermudan/timeline.h"

namespace kerneltd {
namespace {

struct Work {
  void Add(double count, const Work& each) {
    bytes += count * each.bytes;
    seconds += count * each.seconds;
  }

  double bytes = 0;
  double seconds = 0;
};

// Measured, for one of each in one step. A panel at a kink brings pieces of its own.
constexpr Work kPanelInRun = {sizeof(PanelValues), 5e-8};
constexpr Work kPanelAtKink = {sizeof(PanelValues) + 1.5 * sizeof(Piece), 6e-7};
constexpr Work kFittedPanel = {kPanelAtKink.bytes, 8e-6};
constexpr Work kLine = {sizeof(Piece), 8e-8};
// What a fit takes for a value whose kinks have all been smoothed away.
constexpr double kLeastFittedPanels = 50;

// Where the holder earns on what exercise brings, but more on what it gives up, the best time to
// exercise moves with the spot. Each exercise time then leaves a kink, which drifts with the
// forward and which only the volatility smooths away.
bool LeavesKink(Right right, const LognormalStep& step) {
  const double gained = right == Right::kPut ? step.interest : step.payout;
  const double forgone = right == Right::kPut ? step.payout : step.interest;
  return gained * (forgone - gained) > 0;
}

// For one step of a value with `kinks` over a `length` of the log price, and `run` panels besides.
Work WorkOnKinks(double kinks, double length, double bandwidth, double run) {
  Work work;
  if (kinks == 0 || bandwidth == 0) {
    work.Add(kinks, kLine);
    return work;
  }
  const double tiling = length / (kPanelBandwidths * bandwidth);
  const double panels = std::min(kinks, tiling);
  if (run + panels <= MostEqualPanels(kinks < tiling ? kinks : 1)) {
    work.Add(panels, kPanelAtKink);
    return work;
  }
  // A kink stays apart until its smoothing, which grows with the root of its age, meets the next.
  const double steps_apart = std::pow(length / kinks / bandwidth, 2);
  work.Add(std::max(std::min(steps_apart, kinks), kLeastFittedPanels), kFittedPanel);
  return work;
}

}  // namespace

TrainingCost BermudanSweepCost(const OptionProblem& problem) {
  const std::vector<Event> events = TimelineOf(problem, {});
  // The value spreads over a number of panels that grows with the root of the number of steps.
  const double run = std::min<double>(2 * std::sqrt(events.size()), kMaxEqualPanels);
  Work work;
  double kinks = 0;
  double length = 0;
  for (size_t end = events.size() - 1; end > 0 && work.bytes < kMaxSweepBytes; --end) {
    const LognormalStep step = problem.market.Step(0, events[end - 1].time, events[end].time);
    if (events[end].may_exercise && LeavesKink(problem.contract.right, step)) {
      ++kinks;
      length += std::abs(step.interest - step.payout);
    }
    work.Add(run, kPanelInRun);
    work.Add(1, WorkOnKinks(kinks, length, std::sqrt(step.variance), run));
  }
  return {static_cast<uint64_t>(work.bytes), work.seconds};
}

}  // namespace kerneltd
