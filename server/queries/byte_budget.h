#ifndef SERVER_QUERIES_BYTE_BUDGET_H_
#define SERVER_QUERIES_BYTE_BUDGET_H_

#include <atomic>
#include <cstddef>

#include "absl/status/status.h"

namespace kerneltd {

// The memory for all the requests and replies in flight, on every transport. Large calls may fill
// three quarters of it and small ones a further eighth, so the large never crowd out the small.
// What no call has reserved is for the requests that are still arriving. Thread-safe.
class ByteBudget {
 public:
  // The most that a small call holds.
  static constexpr size_t kSmallCallBytes = 256 << 10;

  explicit ByteBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t reserved() const { return reserved_; }

 private:
  friend class Reservation;

  const size_t limit_;
  std::atomic<size_t> reserved_ = 0;
};

// One call's part of a budget, which must outlive it. Reserve first, and allocate afterwards. Not
// thread-safe.
class Reservation {
 public:
  explicit Reservation(ByteBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { ShrinkTo(0); }

  // Never waits. RESOURCE_EXHAUSTED, and nothing changes, if there is no room for `more`.
  absl::Status Grow(size_t more);
  absl::Status GrowTo(size_t bytes) {
    return bytes > bytes_ ? Grow(bytes - bytes_) : absl::OkStatus();
  }
  // Gives back whatever it holds beyond `bytes`.
  void ShrinkTo(size_t bytes);

  size_t bytes() const { return bytes_; }

 private:
  ByteBudget& budget_;
  size_t bytes_ = 0;
};

// Generous for a message or a string within a request: its object, and the allocator's overhead.
inline constexpr size_t kBytesPerParsedObject = 96;

}  // namespace kerneltd

#endif  // SERVER_QUERIES_BYTE_BUDGET_H_
