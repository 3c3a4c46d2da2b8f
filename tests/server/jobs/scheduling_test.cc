#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "server/jobs/admission.h"
#include "server/jobs/training_monitor.h"

namespace kerneltd {
namespace {

constexpr JobDemand kShort{JobLength::kShort, 1};
constexpr JobDemand kMedium{JobLength::kMedium, 1};
constexpr JobDemand kLong{JobLength::kLong, 1};

Admission Running(int workers, std::initializer_list<JobDemand> jobs) {
  Admission admission(workers, /*memory_budget_bytes=*/100);
  for (const JobDemand& job : jobs) admission.Hold(job, /*training=*/true);
  return admission;
}

TEST(Admission, OnlyAJobShorterThanAllThatRunGetsASpareSlot) {
  EXPECT_TRUE(Running(2, {kLong}).Offer(kLong));
  EXPECT_FALSE(Running(2, {kLong, kLong}).Offer(kLong));
  EXPECT_TRUE(Running(2, {kLong, kLong}).Offer(kMedium));
  EXPECT_FALSE(Running(2, {kLong, kLong, kMedium}).Offer(kMedium));
  EXPECT_TRUE(Running(2, {kLong, kLong, kMedium}).Offer(kShort));
  EXPECT_FALSE(Running(2, {kLong, kShort}).Offer(kShort));
  EXPECT_FALSE(Running(1, {kLong, kLong, kLong}).Offer(kShort));
  EXPECT_FALSE(Running(0, {}).Offer(kShort));
}

TEST(Admission, InstantJobsAreClaimedInBatchesAndTakeNoSlot) {
  constexpr JobDemand kInstant{JobLength::kInstant, 1};
  Admission admission = Running(1, {});
  for (int job = 0; job < kMaxInstantJobs; ++job) admission.Hold(kInstant, /*training=*/true);
  EXPECT_FALSE(admission.Offer(kInstant));
  EXPECT_TRUE(admission.Offer(kLong));
  EXPECT_TRUE(Running(1, {kLong, kMedium, kShort}).Offer(kInstant));
  EXPECT_FALSE(Running(0, {}).Offer(kInstant));
}

TEST(Admission, AJobThatWaitsForMemoryIsNotStarved) {
  Admission admission = Running(4, {{JobLength::kMedium, 60}});
  EXPECT_FALSE(admission.Offer({JobLength::kLong, 60}));
  EXPECT_FALSE(admission.Offer(kMedium));
  EXPECT_TRUE(admission.Offer(kShort));

  admission = Running(4, {kShort});
  EXPECT_FALSE(admission.Offer({JobLength::kLong, 100}));
  EXPECT_FALSE(admission.Offer(kShort));
}

TEST(Admission, ASuspectRunsAlone) {
  constexpr JobDemand kSuspect{JobLength::kLong, 1, /*suspect=*/true};
  EXPECT_TRUE(Running(4, {}).Offer(kSuspect));
  EXPECT_FALSE(Running(4, {kShort}).Offer(kSuspect));
  EXPECT_FALSE(Running(4, {kSuspect}).Offer(kShort));
}

TEST(Admission, AJobThatAwaitsTheDiskHoldsMemoryButNoWorker) {
  Admission admission = Running(1, {});
  admission.Hold({JobLength::kShort, 60}, /*training=*/false);
  EXPECT_TRUE(admission.Offer(kLong));
  EXPECT_FALSE(admission.Offer({JobLength::kShort, 60}));
}

TEST(TrainingMonitor, ThinsTheCurveEvenlyAndEndsItAtTheSummary) {
  TrainingMonitor monitor;
  for (uint64_t samples = 1; samples <= 10'000; ++samples) {
    monitor.Report({.samples = samples, .error_estimate = 1.0 / samples}, std::nullopt);
  }
  v1::TrainingSummary summary;
  summary.set_error_estimate(7);
  monitor.Complete(summary);
  const auto& curve = summary.learning_curve();
  ASSERT_GE(curve.size(), TrainingMonitor::kMaxCurvePoints / 2);
  ASSERT_LE(curve.size(), TrainingMonitor::kMaxCurvePoints);
  for (int point = 0; point + 1 < curve.size(); ++point) {
    EXPECT_EQ(curve[point].samples(), 1 + 256 * point);
  }
  EXPECT_EQ(curve.rbegin()->samples(), 10'000);
  EXPECT_EQ(curve.rbegin()->error_estimate(), 7);
  EXPECT_EQ(curve.rbegin()->fraction_done(), 1);
}

TEST(TrainingMonitor, CancelsARunThatDoesNotFinishWhenTold) {
  TrainingMonitor monitor;
  EXPECT_EQ(monitor.Report({}, 0), Directive::kFinish);
  EXPECT_FALSE(monitor.overdue());
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_EQ(monitor.Report({}, 0), Directive::kCancel);
  EXPECT_TRUE(monitor.overdue());
  EXPECT_FALSE(monitor.cancelled());
}

TEST(TrainingMonitor, CancellingOutranksTheTimeLimit) {
  TrainingMonitor monitor;
  EXPECT_EQ(monitor.Report({}, 1e6), Directive::kContinue);
  EXPECT_EQ(monitor.Report({}, 0), Directive::kFinish);
  monitor.Cancel();
  EXPECT_EQ(monitor.Report({}, 0), Directive::kCancel);
}

TEST(TrainingMonitor, ReportsNoNaN) {
  TrainingMonitor monitor;
  monitor.Report({.fraction_done = NAN, .error_estimate = NAN, .episode_steps = INFINITY}, 1);
  EXPECT_EQ(monitor.latest().fraction_done(), 0);
  EXPECT_FALSE(monitor.latest().has_error_estimate());
  EXPECT_FALSE(monitor.latest().has_episode_steps());
}

}  // namespace
}  // namespace kerneltd
