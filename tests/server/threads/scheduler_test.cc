#include "server/threads/scheduler.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <memory>
#include <mutex>
#include <vector>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using Interruption = absl::FunctionRef<absl::Status()>;

absl::Status Nothing(const Executor&, Interruption) { return absl::OkStatus(); }

absl::Status Endless(const Executor&, Interruption interruption) {
  for (;; usleep(200)) KTD_RETURN_IF_ERROR(interruption());
}

bool Ends(const std::future<absl::Status>& task) {
  return task.wait_for(std::chrono::seconds(30)) == std::future_status::ready;
}

class SchedulerTest : public testing::Test {
 protected:
  explicit SchedulerTest(int cores = 1) : scheduler_(cores) {}
  ~SchedulerTest() override { abandoned_ = true; }

  std::future<absl::Status> Submit(double seconds, Scheduler::Work work) {
    const auto outcome = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> future = outcome->get_future();
    scheduler_.Submit(
        {.expected_seconds = seconds,
         .interruption = [this] { return abandoned_ ? absl::AbortedError("") : absl::OkStatus(); },
         .work = std::move(work),
         .finish = [outcome](const absl::Status& status) { outcome->set_value(status); }});
    return future;
  }

  std::atomic<bool> abandoned_ = false;
  Scheduler scheduler_;
};

TEST_F(SchedulerTest, AShortTaskPassesAnyNumberOfLongOnesWhichEndWhenAbandoned) {
  std::vector<std::future<absl::Status>> long_ones;
  for (int task = 0; task < 1000; ++task) long_ones.push_back(Submit(2000 - task, Endless));
  EXPECT_TRUE(Ends(Submit(0.001, Nothing)));
  abandoned_ = true;
  for (auto& task : long_ones) EXPECT_TRUE(absl::IsAborted(task.get()));
  EXPECT_EQ(scheduler_.size(), 0);
}

TEST_F(SchedulerTest, ATaskThatClaimedToBeShortGivesWay) {
  for (int task = 0; task < 12; ++task) Submit(0, Endless);
  EXPECT_TRUE(Ends(Submit(0.02, Nothing)));
}

TEST_F(SchedulerTest, ATaskThatNeverPausesHoldsUpNoOther) {
  std::latch begun(1);
  std::latch released(1);
  const auto stubborn = Submit(100, [&](const Executor&, Interruption) {
    begun.count_down();
    released.wait();
    return absl::OkStatus();
  });
  begun.wait();
  EXPECT_TRUE(Ends(Submit(0.001, Nothing)));
  released.count_down();
  stubborn.wait();
}

TEST_F(SchedulerTest, ALongTaskIsNotStarvedByShorterOnes) {
  Submit(1000, Endless);
  EXPECT_TRUE(Ends(Submit(2000, Nothing)));
}

TEST_F(SchedulerTest, ATaskPausedWithALockDoesNotStrandTheOneThatNeedsIt) {
  std::mutex mutex;
  std::latch locked(1);
  std::atomic<bool> wanted = false;
  const auto holder = Submit(2000, [&](const Executor&, Interruption interruption) {
    const std::lock_guard lock(mutex);
    locked.count_down();
    while (!wanted) usleep(200);
    return interruption();
  });
  locked.wait();
  EXPECT_TRUE(Ends(Submit(1000, [&](const Executor&, Interruption) {
    wanted = true;
    const std::lock_guard lock(mutex);
    return absl::OkStatus();
  })));
  holder.wait();
}

class WideSchedulerTest : public SchedulerTest {
 protected:
  WideSchedulerTest() : SchedulerTest(3) {}
};

TEST_F(WideSchedulerTest, ATaskAloneGetsEveryCore) {
  EXPECT_TRUE(Ends(Submit(1, [](const Executor& executor, Interruption) {
    std::latch all_inside(3);
    executor.ForEach(3, [&](size_t) { all_inside.arrive_and_wait(); });
    return absl::OkStatus();
  })));
}

class ManyCoresSchedulerTest : public SchedulerTest {
 protected:
  static constexpr int kCores = 48;
  ManyCoresSchedulerTest() : SchedulerTest(kCores) {}
};

TEST_F(ManyCoresSchedulerTest, ThreadsLentToAPausedTaskAreNotMissedByAShortOne) {
  const auto all_inside = std::make_shared<std::latch>(kCores);
  Submit(2000, [all_inside](const Executor& executor, Interruption interruption) {
    executor.ForEach(kCores, [&](size_t) {
      all_inside->count_down();
      Endless(executor, interruption).IgnoreError();
    });
    return absl::OkStatus();
  });
  all_inside->wait();
  for (int task = 0; task < 100; ++task) Submit(1000 - task, Endless);
  EXPECT_TRUE(Ends(Submit(0.001, Nothing)));
}

}  // namespace
}  // namespace kerneltd
