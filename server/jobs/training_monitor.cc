#include "server/jobs/training_monitor.h"

#include <algorithm>

#include "server/messages/solver_messages.h"

namespace kerneltd {
namespace {

// A run is cancelled this long after its time limit. The rest of a second is for the job to end.
constexpr double kGraceSeconds = 0.8;
// Measuring a large model's error takes longer than that, so a long run is told to finish early.
constexpr double kWrapUpShare = 0.1;
// Even a server that was paused past the limit lets the solver hand over the model that it has.
constexpr double kLeastWrapUpSeconds = 0.4;

}  // namespace

Directive TrainingMonitor::Report(const Progress& progress,
                                  std::optional<double> time_limit_seconds) {
  const double now = seconds();
  const std::lock_guard lock(mutex_);
  const Progress& last = latest_.progress;
  const bool news = progress.samples != last.samples ||
                    progress.error_estimate != last.error_estimate ||
                    progress.episode_steps != last.episode_steps;
  latest_ = {progress, now};
  if (news && news_count_++ % stride_ == 0) curve_.push_back(latest_);
  if (curve_.size() == kMaxCurvePoints) {
    for (size_t point = 0; point < kMaxCurvePoints / 2; ++point) curve_[point] = curve_[2 * point];
    curve_.resize(kMaxCurvePoints / 2);
    stride_ *= 2;
  }
  if (cancelled_) return Directive::kCancel;
  if (!time_limit_seconds) return Directive::kContinue;
  const double end = *time_limit_seconds + kGraceSeconds;
  if (now < end - std::max(kGraceSeconds, kWrapUpShare * *time_limit_seconds)) {
    return Directive::kContinue;
  }
  if (!cancel_at_) cancel_at_ = std::max(end, now + kLeastWrapUpSeconds);
  overdue_ = now >= *cancel_at_;
  return overdue_ ? Directive::kCancel : Directive::kFinish;
}

double TrainingMonitor::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_.load()).count();
}

v1::Progress TrainingMonitor::latest() const {
  const std::lock_guard lock(mutex_);
  return ToMessage(latest_.progress, latest_.seconds);
}

void TrainingMonitor::Complete(v1::TrainingSummary& summary) {
  const std::lock_guard lock(mutex_);
  latest_.seconds = seconds();
  latest_.progress.fraction_done = 1;
  latest_.progress.error_estimate = summary.error_estimate();
  summary.set_training_seconds(latest_.seconds);
  for (const Point& point : curve_) {
    *summary.add_learning_curve() = ToMessage(point.progress, point.seconds);
  }
  *summary.add_learning_curve() = ToMessage(latest_.progress, latest_.seconds);
}

}  // namespace kerneltd
