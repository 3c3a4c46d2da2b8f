#include "core/recorded/accuracy/record_refinement.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/recorded/accuracy/sampling_error.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// If the next resolution has a quarter of the error, the change is three quarters of it.
constexpr double kCoarserError = 4.0 / 3;
// Its centres have about a quarter of the rows each, which at most doubles their noise.
constexpr double kMostNoiseGrowth = 2;

}  // namespace

RecordRefinement::RecordRefinement(const Record& record, const RecordedRows& rows, MakeLearner make)
    : record_(record), rows_(rows), make_(std::move(make)), learner_(make_(rows)) {}

bool RecordRefinement::CanImprove() const {
  if (next_resolution_ == resolution_count()) return false;
  if (stages_.size() < 2) return true;
  const RecordFit& last = stages_.back().fit;
  return last.discretisation_error >= last.sampling_error / 2;
}

absl::Status RecordRefinement::Advance(ProgressMonitor& monitor) {
  const size_t resolution = next_resolution_++;
  KTD_ASSIGN_OR_RETURN(std::optional<RecordFit> fit,
                       learner_->Learn(resolution, FitBefore(stages_.size()), monitor));
  monitor.Count(record_.rows.size());
  if (!fit) return absl::OkStatus();
  Stage stage{resolution, *std::move(fit)};
  KTD_RETURN_IF_ERROR(Measure(stage, monitor));
  stages_.push_back(std::move(stage));
  return absl::OkStatus();
}

const RecordFit* RecordRefinement::Best() const {
  const RecordFit* best = nullptr;
  for (const Stage& stage : stages_) {
    if (stage.fit.score() < (best != nullptr ? best->score() : kInfinity)) best = &stage.fit;
  }
  return best;
}

// Resampling a stage takes several times as long as learning it. But the noise that more centres
// add is part of the change that they make, so it is enough to resample the stage before, and only
// when its sampling error may have grown to matter.
absl::Status RecordRefinement::Measure(Stage& stage, ProgressMonitor& monitor) {
  RecordFit& fit = stage.fit;
  if (stages_.empty()) return Resample(stage, 0, monitor);
  Stage& last = stages_.back();
  // A finer fit that hardly differs shows that the coarser, with less noise, was fine enough.
  last.fit.discretisation_error =
      std::min(last.fit.discretisation_error,
               kCoarserError * std::max(fit.discretisation_error, ChangeFrom(&last.fit, fit)));
  // A table of the states is exact, so its error has no change in it.
  if (fit.discretisation_error == 0) return Resample(stage, stages_.size(), monitor);
  const double carried = last.fit.sampling_error;
  fit.sampling_error = carried;
  if (last.resampled || fit.rows_needed == 0 || carried <= fit.discretisation_error / 2) {
    return absl::OkStatus();
  }
  KTD_RETURN_IF_ERROR(Resample(last, stages_.size() - 1, monitor));
  const double measured = last.fit.sampling_error;
  fit.sampling_error = measured * std::clamp(measured / carried, 1.0, kMostNoiseGrowth);
  return absl::OkStatus();
}

absl::Status RecordRefinement::Resample(Stage& stage, size_t index,
                                        ProgressMonitor& monitor) const {
  const auto refit = [&](const RecordedRows& rows) {
    return make_(rows)->Learn(stage.resolution, FitBefore(index), monitor);
  };
  KTD_ASSIGN_OR_RETURN(stage.fit.sampling_error, SamplingError(record_, rows_, stage.fit, refit));
  stage.resampled = true;
  return absl::OkStatus();
}

const RecordFit* RecordRefinement::FitBefore(size_t index) const {
  return index > 0 ? &stages_[index - 1].fit : nullptr;
}

}  // namespace kerneltd
