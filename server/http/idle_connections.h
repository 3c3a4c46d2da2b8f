#ifndef SERVER_HTTP_IDLE_CONNECTIONS_H_
#define SERVER_HTTP_IDLE_CONNECTIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

namespace kerneltd {

// The connections that have no admitted request, and so are not bounded by the byte budget. Past
// the limit it is the longest idle that is closed, so that a new client always gets in.
// Thread-safe.
class IdleConnections {
 public:
  using Ticket = uint64_t;

  explicit IdleConnections(size_t limit) : limit_(limit) {}

  // `close` is called at most once, from any thread. The ticket is never zero.
  Ticket Add(std::function<void()> close);
  // Does nothing if the ticket is not, or no longer, here.
  void Remove(Ticket ticket);
  void CloseLongestIdle();

 private:
  const size_t limit_;
  std::mutex mutex_;
  Ticket last_ticket_ = 0;
  std::map<Ticket, std::function<void()>> closers_;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_IDLE_CONNECTIONS_H_
