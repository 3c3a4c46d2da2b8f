#ifndef SERVER_HTTP_HTTP_MESSAGE_H_
#define SERVER_HTTP_HTTP_MESSAGE_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/queries/byte_budget.h"

namespace kerneltd {

// Absent headers are empty.
struct HttpRequest {
  std::string method;
  // The path and the query, as sent. It may hold a token: never log it.
  std::string target;
  std::string host;
  std::string authorization;
  std::string content_type;
  // Whether the sender has a body, read or not.
  bool announces_body = false;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
};

// The connection that a request came on. Use it only until Reply has been called.
class HttpClient {
 public:
  // What the connection itself takes, in buffers and for TLS.
  static constexpr size_t kConnectionBytes = 64 << 10;

  virtual ~HttpClient() = default;

  // Holds the request's body, if it was read. The server gives it all back as the reply is sent.
  virtual Reservation& memory() = 0;
  // An error once the client has closed its end, or the server is stopping. For any thread.
  virtual absl::Status Interruption() const = 0;
  // Call it once, from any thread.
  virtual void Reply(HttpResponse response) = 0;
};

// What an HTTP server asks of its routes. Called from several threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Whether a request's body is worth reading. If not, Handle gets the request without it, so that
  // a sender who will be refused cannot make the server hold one.
  virtual bool WantsBody(const HttpRequest& head) const = 0;
  virtual void Handle(HttpRequest request, std::shared_ptr<HttpClient> client) = 0;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_HTTP_MESSAGE_H_
