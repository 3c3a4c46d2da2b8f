#ifndef SERVER_HTTP_HTTP_SERVER_H_
#define SERVER_HTTP_HTTP_SERVER_H_

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "server/access/listen_address.h"
#include "server/access/tls_identity.h"
#include "server/http/http_message.h"
#include "server/queries/capacity.h"

namespace kerneltd {

// HTTP/1.1, with or without TLS. A connection holds no thread while it waits, and every part of a
// request is bounded in size and time.
class HttpServer {
 public:
  static constexpr size_t kMaxHeaderBytes = 64 << 10;
  static constexpr size_t kMaxBodyBytes = 64 << 20;
  static constexpr size_t kMaxIdleConnections = 1000;

  // `handler` must stay valid until Stop returns, and `capacity` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const ListenAddress& address,
                                                           const TlsIdentity& tls,
                                                           Capacity& capacity,
                                                           HttpHandler& handler);
  // Every client handed to the handler must have been destroyed by now.
  virtual ~HttpServer() = default;

  // With the port that the system chose, if it was asked to.
  virtual ListenAddress address() const = 0;

  // Refuses new connections, and sends the replies in progress until `deadline`. Then it
  // interrupts the requests that are left, and waits for the handler to end them.
  virtual void Stop(std::chrono::system_clock::time_point deadline) = 0;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_HTTP_SERVER_H_
