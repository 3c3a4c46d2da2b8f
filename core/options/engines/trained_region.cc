#include "core/options/engines/trained_region.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/options/engines/sampled/basket_events.h"
#include "core/support/error_details.h"

namespace kerneltd {

absl::Status TrainedRegion::Validate(const OptionProblem& problem, const std::vector<Box>& boxes) {
  const auto fits = [&](const Box& box) {
    return box.size() == problem.market.assets.size() &&
           std::ranges::all_of(
               box, [](Interval side) { return std::isfinite(side.width()) && side.width() >= 0; });
  };
  if (boxes.size() == BasketEventsOf(problem).size() && std::ranges::all_of(boxes, fits)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "the model does not fit its option: it needs a region for each date, with one finite "
      "interval for each asset");
}

TrainedRegion::TrainedRegion(const OptionProblem& problem, const std::vector<Box>& boxes)
    : boxes_(boxes) {
  for (const BasketEvent& event : BasketEventsOf(problem)) times_.push_back(event.time);
}

int TrainedRegion::StepAt(double time) const {
  return static_cast<int>(std::ranges::upper_bound(times_, time + kTimeTolerance) -
                          times_.begin()) -
         1;
}

absl::Status TrainedRegion::Check(double time, std::span<const double> spots,
                                  size_t first_row) const {
  const size_t step = StepAt(time);
  if (step + 1 == times_.size()) return absl::OkStatus();
  const bool between = time > times_[step] + kTimeTolerance;
  const Box& before = boxes_[step];
  const Box& after = boxes_[step + 1];
  const double share =
      between ? std::sqrt((time - times_[step]) / (times_[step + 1] - times_[step])) : 0;
  Box region;
  for (size_t i = 0; i < before.size(); ++i) {
    region.push_back(
        {std::lerp(std::exp(before[i].low), std::exp(after[i].low), share) * (1 - kEdgeTolerance),
         std::exp(std::lerp(before[i].high, after[i].high, share) + kEdgeTolerance)});
  }
  for (size_t row = 0; row * region.size() < spots.size(); ++row) {
    for (size_t asset = 0; asset < region.size(); ++asset) {
      const double spot = spots[row * region.size() + asset];
      if (region[asset].Contains(spot)) continue;
      return WithRow(
          absl::OutOfRangeError(absl::StrFormat(
              "spots: in row %d, asset %d is at %g, outside the trained region, which at %g years "
              "is [%g, %g] for that asset. Train with a larger spot_range, or at today's spots",
              first_row + row, asset, spot, time, region[asset].low, region[asset].high)),
          first_row + row);
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
