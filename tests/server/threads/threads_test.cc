#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <set>
#include <vector>

#include "server/threads/periodic_task.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {
namespace {

TEST(ThreadPool, RunsEveryTaskBeforeItEnds) {
  std::atomic<int> runs = 0;
  {
    ThreadPool pool({.threads = 3});
    for (int task = 0; task < 500; ++task) pool.Post([&] { pool.Post([&] { ++runs; }); });
  }
  EXPECT_EQ(runs, 500);
}

TEST(ThreadPool, NestedLoopsFromManyTasksVisitEachIndexOnce) {
  std::vector<int> visits(8 * 20 * 30);
  {
    ThreadPool pool({.threads = 4});
    for (size_t task = 0; task < 8; ++task) {
      pool.Post([&, task] {
        pool.ForEach(20, [&](size_t outer) {
          pool.ForEach(30, [&](size_t inner) { ++visits[(task * 20 + outer) * 30 + inner]; });
        });
      });
    }
  }
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(ThreadPool, OneTaskGetsEveryIdleThread) {
  std::latch all_inside(3);
  std::promise<void> done;
  ThreadPool pool({.threads = 3});
  pool.Post([&] {
    pool.ForEach(3, [&](size_t) { all_inside.arrive_and_wait(); });
    done.set_value();
  });
  EXPECT_EQ(done.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
}

TEST(ThreadPool, SpareThreadsDoNotWidenALoop) {
  std::mutex mutex;
  std::set<pid_t> threads;
  std::promise<void> done;
  ThreadPool pool({.threads = 2, .spare_threads = 4});
  pool.Post([&] {
    pool.ForEach(100, [&](size_t) {
      usleep(100);
      const std::lock_guard lock(mutex);
      threads.insert(gettid());
    });
    done.set_value();
  });
  done.get_future().wait();
  EXPECT_LE(threads.size(), 2);
}

TEST(ThreadPool, APostedTaskTakesAHelperFromALoop) {
  std::latch both_inside(2);
  std::atomic<bool> posted_ran = false;
  std::atomic<size_t> before_it = 0;
  constexpr size_t kCount = 20'000;
  {
    ThreadPool pool({.threads = 2});
    pool.Post([&] {
      pool.ForEach(kCount, [&](size_t index) {
        if (index < 2) both_inside.arrive_and_wait();
        if (posted_ran) return;
        ++before_it;
        usleep(500);
      });
    });
    both_inside.wait();
    pool.Post([&] { posted_ran = true; });
  }
  EXPECT_LT(before_it, kCount);
}

TEST(ThreadPool, LowersOnlyItsOwnThreads) {
  const int ours = getpriority(PRIO_PROCESS, gettid());
  std::promise<int> theirs;
  ThreadPool pool({.threads = 1, .niceness = 5});
  pool.Post([&] { theirs.set_value(getpriority(PRIO_PROCESS, gettid())); });
  EXPECT_EQ(theirs.get_future().get(), std::min(ours + 5, 19));
  EXPECT_EQ(getpriority(PRIO_PROCESS, gettid()), ours);
}

TEST(PeriodicTask, RunsAtOnceAndWhenWoken) {
  std::counting_semaphore<> runs(0);
  PeriodicTask task(absl::Hours(1), [&] { runs.release(); });
  task.Start();
  EXPECT_TRUE(runs.try_acquire_for(std::chrono::seconds(30)));
  task.Wake();
  EXPECT_TRUE(runs.try_acquire_for(std::chrono::seconds(30)));
  task.Stop();
  task.Wake();
  EXPECT_FALSE(runs.try_acquire());
}

}  // namespace
}  // namespace kerneltd
