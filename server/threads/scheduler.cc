#include "server/threads/scheduler.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

namespace kerneltd {
namespace {

// How often the running tasks are ranked again and asked for their interruption. Tasks shorter than
// this do not preempt each other.
constexpr std::chrono::duration<double> kSlice(0.01);
// In one slice of this many, the task that has been paused longest gets a core.
constexpr uint64_t kSlicesPerFavour = 4;
// There may be many thousands of waiting tasks, so they are looked through less often.
constexpr uint64_t kSlicesPerReview = 10;
// Bounds the threads and working memory that paused tasks hold. As many threads again are kept for
// the tasks that are expected to be short.
constexpr size_t kMaxPaused = 32;
constexpr double kShortSeconds = 0.1;

}  // namespace

struct Scheduler::Entry {
  // Lowest first. An interrupted task only has to unwind, which it does without a core of its own.
  std::pair<double, uint64_t> Rank() const {
    if (interrupted) return {std::numeric_limits<double>::infinity(), arrival};
    if (favoured) return {0, arrival};
    return {std::max({task.expected_seconds, seconds_had, kSlice.count()}), arrival};
  }

  Task task;
  uint64_t arrival = 0;
  double seconds_had = 0;
  uint64_t last_slice = 0;
  bool favoured = false;
  // The task's threads read these two without the lock. `cause` is set before `interrupted`.
  std::atomic<bool> paused = false;
  std::atomic<bool> interrupted = false;
  absl::Status cause;
  std::condition_variable resumed;
};

Scheduler::Scheduler(int cores)
    : cores_(cores),
      // A task may be paused with the threads that it has borrowed, which are fewer than the cores.
      pool_(ThreadPool::Options{.threads = cores,
                                .spare_threads = cores + static_cast<int>(2 * kMaxPaused)}),
      timekeeper_(&Scheduler::KeepTime, this) {}

Scheduler::~Scheduler() { Stop(); }

void Scheduler::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  woken_.notify_one();
  if (timekeeper_.joinable()) timekeeper_.join();
  pool_.reset();
}

void Scheduler::Submit(Task task) {
  auto entry = std::make_unique<Entry>();
  entry->task = std::move(task);
  const double expected_seconds = entry->task.expected_seconds;
  const std::lock_guard lock(mutex_);
  entry->arrival = arrivals_++;
  waiting_.emplace(expected_seconds, std::move(entry));
  ChargeTime();
  Assign();
  if (std::exchange(idle_, false)) woken_.notify_one();
}

size_t Scheduler::size() const {
  const std::lock_guard lock(mutex_);
  return waiting_.size() + begun_.size();
}

void Scheduler::ChargeTime() {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> elapsed = now - std::exchange(charged_until_, now);
  for (const auto& entry : begun_) {
    if (entry->paused) continue;
    entry->seconds_had += elapsed.count();
    entry->last_slice = slices_;
  }
}

void Scheduler::Assign() {
  while (!waiting_.empty()) {
    const Entry& next = *waiting_.begin()->second;
    const size_t ahead = std::ranges::count_if(
        begun_, [&](const auto& entry) { return entry->Rank() < next.Rank(); });
    if (ahead >= cores_ || !HasThreadFor(next)) break;
    Begin(std::move(waiting_.extract(waiting_.begin()).mapped()));
  }
  std::ranges::sort(begun_, {}, &Entry::Rank);
  for (size_t place = 0; place < begun_.size(); ++place) {
    Entry& entry = *begun_[place];
    const bool paused = place >= cores_ && !entry.interrupted;
    if (entry.paused.exchange(paused) && !paused) entry.resumed.notify_all();
  }
}

bool Scheduler::HasThreadFor(const Entry& entry) const {
  const bool is_short = entry.task.expected_seconds <= kShortSeconds;
  return begun_.size() < cores_ + (is_short ? 2 : 1) * kMaxPaused;
}

void Scheduler::Begin(std::unique_ptr<Entry> entry) {
  pool_->Post([this, begun = entry.get()] { Run(*begun); });
  begun_.push_back(std::move(entry));
}

void Scheduler::EndSlice() {
  Entry* longest_paused = nullptr;
  for (const auto& entry : begun_) {
    entry->favoured = false;
    if (entry->interrupted) continue;
    entry->cause = entry->task.interruption();
    entry->interrupted = !entry->cause.ok();
    if (entry->paused && (!longest_paused || entry->last_slice < longest_paused->last_slice)) {
      longest_paused = entry.get();
    }
  }
  if (++slices_ % kSlicesPerFavour == 0 && longest_paused) longest_paused->favoured = true;
}

std::vector<std::unique_ptr<Scheduler::Entry>> Scheduler::ReviewWaiting() {
  std::vector<std::unique_ptr<Entry>> unwanted;
  for (auto place = waiting_.begin(); place != waiting_.end();) {
    Entry& entry = *place->second;
    entry.cause = entry.task.interruption();
    const auto reviewed = place++;
    if (!entry.cause.ok()) unwanted.push_back(std::move(waiting_.extract(reviewed).mapped()));
  }
  const auto oldest =
      std::ranges::min_element(waiting_, {}, [](const auto& item) { return item.second->arrival; });
  if (oldest != waiting_.end() && begun_.size() < cores_ + kMaxPaused) {
    Begin(std::move(waiting_.extract(oldest).mapped()));
  }
  return unwanted;
}

void Scheduler::KeepTime() {
  std::unique_lock lock(mutex_);
  while (true) {
    idle_ = begun_.empty() && waiting_.empty();
    if (idle_ && stopping_) return;
    woken_.wait(lock, [this] { return !idle_ || stopping_; });
    woken_.wait_for(lock, kSlice);
    ChargeTime();
    EndSlice();
    std::vector<std::unique_ptr<Entry>> unwanted;
    if (slices_ % kSlicesPerReview == 0) unwanted = ReviewWaiting();
    Assign();
    lock.unlock();
    for (const auto& entry : unwanted) entry->task.finish(entry->cause);
    unwanted.clear();
    lock.lock();
  }
}

void Scheduler::Run(Entry& entry) {
  const auto interruption = [&] { return AwaitTurn(entry); };
  absl::Status status = interruption();
  if (status.ok()) status = entry.task.work(*pool_, interruption);

  std::unique_lock lock(mutex_);
  ChargeTime();
  const auto place =
      std::ranges::find_if(begun_, [&](const auto& own) { return own.get() == &entry; });
  const std::unique_ptr<Entry> ended = std::move(*place);
  begun_.erase(place);
  Assign();
  lock.unlock();
  ended->task.finish(ended->interrupted ? ended->cause : status);
}

absl::Status Scheduler::AwaitTurn(Entry& entry) {
  if (entry.paused) {
    std::unique_lock lock(mutex_);
    entry.resumed.wait(lock, [&] { return !entry.paused; });
  }
  return entry.interrupted ? entry.cause : absl::OkStatus();
}

}  // namespace kerneltd
