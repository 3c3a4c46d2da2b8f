#ifndef TESTS_SUPPORT_SERVER_LOOPBACK_CONNECTION_H_
#define TESTS_SUPPORT_SERVER_LOOPBACK_CONNECTION_H_

#include <string>

namespace kerneltd {

// A bare TCP connection, for sending what an HTTP client would not, or without its overhead.
class LoopbackConnection {
 public:
  // `address` is 127.0.0.1:PORT. Throws if nothing listens there.
  explicit LoopbackConnection(const std::string& address);
  LoopbackConnection(const LoopbackConnection&) = delete;
  LoopbackConnection& operator=(const LoopbackConnection&) = delete;
  ~LoopbackConnection();

  void Send(const std::string& bytes) const;
  // Waits for some bytes. Empty once the other side has closed.
  std::string Receive() const;

 private:
  const int socket_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_LOOPBACK_CONNECTION_H_
