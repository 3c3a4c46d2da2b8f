#ifndef SERVER_HTTP_HTTP_MESSAGE_H_
#define SERVER_HTTP_HTTP_MESSAGE_H_

#include <cstddef>
#include <functional>
#include <string>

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

// Call it once, from any thread.
using HttpReply = std::function<void(HttpResponse)>;

// What an HTTP server asks of its routes. Called from several threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Whether a request's body is worth reading. If not, Handle gets the request without it, so that
  // a sender who will be refused cannot make the server hold one.
  virtual bool WantsBody(const HttpRequest& head) const = 0;
  virtual void Handle(const HttpRequest& request, HttpReply reply) = 0;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_HTTP_MESSAGE_H_
