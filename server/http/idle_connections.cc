#include "server/http/idle_connections.h"

#include <utility>

namespace kerneltd {

IdleConnections::Ticket IdleConnections::Add(std::function<void()> close) {
  std::unique_lock lock(mutex_);
  const Ticket ticket = ++last_ticket_;
  closers_.emplace_hint(closers_.end(), ticket, std::move(close));
  const bool too_many = closers_.size() > limit_;
  lock.unlock();
  if (too_many) CloseLongestIdle();
  return ticket;
}

void IdleConnections::Remove(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  closers_.erase(ticket);
}

void IdleConnections::CloseLongestIdle() {
  std::unique_lock lock(mutex_);
  if (closers_.empty()) return;
  const auto longest = closers_.extract(closers_.begin());
  lock.unlock();
  longest.mapped()();
}

}  // namespace kerneltd
