#include "server/jobs/training_monitor.h"

#include "server/messages/solver_messages.h"

namespace kerneltd {
namespace {

// For a solver to wrap up after its time limit. The rest of a second is for the job to end.
constexpr double kGraceSeconds = 0.8;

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
  const double seconds_late = now - time_limit_seconds.value_or(kInfinity);
  if (seconds_late < 0) return Directive::kContinue;
  overdue_ = seconds_late >= kGraceSeconds;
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
