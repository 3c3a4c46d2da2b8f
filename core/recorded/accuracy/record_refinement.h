#ifndef CORE_RECORDED_ACCURACY_RECORD_REFINEMENT_H_
#define CORE_RECORDED_ACCURACY_RECORD_REFINEMENT_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "core/recorded/learners/record_learner.h"
#include "core/recorded/record.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// One learner's fits at ever more centres, each with its discretisation and sampling errors.
class RecordRefinement {
 public:
  using MakeLearner = std::function<std::unique_ptr<RecordLearner>(const RecordedRows&)>;

  // `rows` are the record's or some of them. Both must outlive this.
  RecordRefinement(const Record& record, const RecordedRows& rows, MakeLearner make);

  size_t resolution_count() const { return learner_->resolution_count(); }
  bool extrapolates() const { return learner_->extrapolates(); }

  // False once more centres could only take away a part of the error that is already the smaller.
  bool CanImprove() const;
  // Learns at the next resolution, and counts the record's rows on the monitor. After an error, the
  // earlier fits are still whole.
  absl::Status Advance(ProgressMonitor& monitor);
  // Null if the values have never settled. It lasts until the next Advance.
  const RecordFit* Best() const;

 private:
  struct Stage {
    size_t resolution = 0;
    RecordFit fit;
    // Whether its sampling error is its own, and not carried on from a coarser stage.
    bool resampled = false;
  };

  // Completes the errors of `stage`, which comes after the others, and revises those of the last.
  absl::Status Measure(Stage& stage, ProgressMonitor& monitor);
  // `index` is the stage's place among the others.
  absl::Status Resample(Stage& stage, size_t index, ProgressMonitor& monitor) const;
  const RecordFit* FitBefore(size_t index) const;

  const Record& record_;
  const RecordedRows& rows_;
  MakeLearner make_;
  std::unique_ptr<RecordLearner> learner_;
  size_t next_resolution_ = 0;
  // Those whose values settled.
  std::vector<Stage> stages_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_ACCURACY_RECORD_REFINEMENT_H_
