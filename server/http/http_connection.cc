#include "server/http/http_connection.h"

#include <poll.h>

#include <array>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/http/responses.h"

namespace kerneltd {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// For the client to read a reply while it is still sending what will not be read.
constexpr auto kLingerLimit = std::chrono::seconds(2);
constexpr size_t kReadBytes = 16 << 10;

HttpResponse Unreadable(const error_code& error) {
  const auto refusal = [](int status, const auto&... text) {
    return HttpResponse{status, "text/plain; charset=utf-8", absl::StrCat(text..., "\n")};
  };
  if (error == http::error::header_limit) {
    return refusal(431, "RESOURCE_EXHAUSTED: the URL and headers may take up to ",
                   HttpServer::kMaxHeaderBytes, " bytes; send more as JSON with POST");
  }
  if (error == http::error::body_limit) {
    return refusal(413, "RESOURCE_EXHAUSTED: a body may take up to ", HttpServer::kMaxBodyBytes,
                   " bytes; send more over gRPC");
  }
  return refusal(400, "INVALID_ARGUMENT: this is not an HTTP/1.1 request: ", error.message());
}

// Reads one request at a time and writes its reply. Pending operations keep it alive. At any time
// it holds memory of the budget, or is among the idle connections, or is with the handler.
class Connection final : public HttpClient, public std::enable_shared_from_this<Connection> {
 public:
  Connection(HttpSocket socket, HttpSite& site)
      : site_(site),
        memory_(site.capacity.memory),
        descriptor_(socket.native_handle()),
        plain_(std::move(socket)) {
    error_code ignored;
    plain_.socket().set_option(tcp::no_delay(true), ignored);
  }
  ~Connection() override { SetIdle(false); }

  void Start() {
    asio::dispatch(plain_.get_executor(), [self = shared_from_this()] { self->Greet(); });
  }

  Reservation& memory() override { return memory_; }

  // Unlike a read, this sees the end of the input behind a pipelined request or a TLS alert.
  absl::Status Interruption() const override {
    if (site_.closing) return absl::UnavailableError("the server is stopping");
    pollfd socket = {.fd = descriptor_, .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0 ? absl::CancelledError("the client has closed the connection")
                                   : absl::OkStatus();
  }

  void Reply(HttpResponse response) override {
    asio::dispatch(plain_.get_executor(),
                   [self = shared_from_this(), response = std::move(response)]() mutable {
                     self->Send(std::move(response), self->keep_alive_);
                     --self->site_.handling;
                   });
  }

 private:
  // One type for every completion, so that each of Asio's operations is compiled once.
  using Completion = std::function<void(error_code, size_t)>;

  // Goes on with `step` unless the operation failed, which ends the connection.
  auto Then(void (Connection::*step)()) {
    return [self = shared_from_this(), step](error_code error, auto...) {
      if (!error) (*self.*step)();
    };
  }

  void SetIdle(bool idle) {
    if (idle_ticket_ != 0) site_.idle.Remove(std::exchange(idle_ticket_, 0));
    if (!idle) return;
    idle_ticket_ = site_.idle.Add([weak = weak_from_this()] {
      const std::shared_ptr self = weak.lock();
      if (!self) return;
      asio::post(self->plain_.get_executor(), [self] {
        if (self->idle_ticket_ != 0) self->plain_.close();
      });
    });
  }

  void Greet() {
    SetIdle(true);
    if (!site_.tls) return AwaitRequest();
    plain_.expires_after(site_.capacity.stall_timeout);
    secure_.emplace(plain_, *site_.tls);
    secure_->async_handshake(asio::ssl::stream_base::server, Then(&Connection::AwaitRequest));
  }

  void AwaitRequest() {
    parser_.emplace();
    parser_->header_limit(HttpServer::kMaxHeaderBytes);
    parser_->body_limit(HttpServer::kMaxBodyBytes);
    request_.reset();
    plain_.expires_after(site_.capacity.stall_timeout);
    Parse();
  }

  void Read() {
    const Completion received = [self = shared_from_this()](error_code error, size_t bytes) {
      self->input_.commit(bytes);
      if (!error) self->Parse();
    };
    const asio::mutable_buffer room = input_.prepare(kReadBytes);
    secure_ ? secure_->async_read_some(room, received) : plain_.async_read_some(room, received);
  }

  void Parse() {
    while (!parser_->is_done()) {
      if (input_.size() == 0) return Read();
      error_code error;
      input_.consume(parser_->put(input_.data(), error));
      if (error == http::error::need_more) {
        // The parser's own limit leaves out the lines between chunks.
        if (input_.size() <= HttpServer::kMaxHeaderBytes) return Read();
        error = http::error::header_limit;
      }
      if (error) return Send(Unreadable(error), false);
      if (!parser_->is_header_done()) continue;
      const bool is_new = !request_;
      if (is_new) {
        request_ = Head();
        if (parser_->is_done() || !site_.handler.WantsBody(*request_)) break;
        plain_.expires_after(site_.capacity.stall_timeout);
      }
      if (const absl::Status held = HoldBody(); !held.ok()) return Send(TextError(held), false);
      if (is_new && beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
        head_ = "HTTP/1.1 100 Continue\r\n\r\n";
        return Write(Then(&Connection::Parse));
      }
    }
    Dispatch();
  }

  // A body in chunks has no stated length, and is reserved as it comes.
  absl::Status HoldBody() {
    SetIdle(false);
    const size_t body = parser_->content_length().value_or(parser_->get().body().capacity());
    return memory_.GrowTo(kConnectionBytes + body);
  }

  HttpRequest Head() const {
    const auto& message = parser_->get();
    return {.method = std::string(message.method_string()),
            .target = std::string(message.target()),
            .host = std::string(message[http::field::host]),
            .authorization = std::string(message[http::field::authorization]),
            .content_type = std::string(message[http::field::content_type]),
            .announces_body = !parser_->is_done()};
  }

  void Dispatch() {
    HttpRequest request = *request_;
    request.body = std::move(parser_->get().body());
    keep_alive_ = parser_->is_done() && parser_->keep_alive();
    SetIdle(false);
    ++site_.handling;
    site_.handler.Handle(std::move(request), shared_from_this());
  }

  void Send(HttpResponse response, bool keep_alive) {
    const std::string reason(http::obsolete_reason(http::int_to_status(response.status)));
    // Excel would otherwise show a cached price, and a browser could take an error for a page.
    head_ = absl::StrCat("HTTP/1.1 ", response.status, " ", reason,
                         "\r\nContent-Type: ", response.content_type,
                         "\r\nContent-Length: ", response.body.size(),
                         "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff",
                         response.status == 401 ? "\r\nWWW-Authenticate: Bearer" : "",
                         "\r\nConnection: ", keep_alive ? "keep-alive" : "close", "\r\n\r\n");
    if (!request_ || request_->method != "HEAD") body_ = std::move(response.body);
    // Frees a body that was refused halfway.
    parser_.reset();
    memory_.ShrinkTo(kConnectionBytes + body_.size());
    SetIdle(memory_.bytes() == 0);
    ++site_.sending;
    plain_.expires_after(site_.capacity.stall_timeout);
    Write([self = shared_from_this(), keep_alive](error_code error, size_t) {
      --self->site_.sending;
      std::string().swap(self->body_);
      self->memory_.ShrinkTo(0);
      if (error) return;
      self->SetIdle(true);
      keep_alive ? self->AwaitRequest() : self->Close();
    });
  }

  void Write(const Completion& written) {
    const std::array<asio::const_buffer, 2> output = {asio::buffer(head_), asio::buffer(body_)};
    secure_ ? asio::async_write(*secure_, output, written)
            : asio::async_write(plain_, output, written);
  }

  // Closing with input unread would reset the connection, and the client could lose the reply.
  void Close() {
    plain_.expires_after(kLingerLimit);
    if (secure_) {
      return secure_->async_shutdown([self = shared_from_this()](error_code) { self->Discard(); });
    }
    error_code ignored;
    plain_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    Discard();
  }

  void Discard() {
    plain_.async_read_some(input_.prepare(kReadBytes), Completion(Then(&Connection::Discard)));
  }

  HttpSite& site_;
  Reservation memory_;
  // Zero unless it is idle.
  IdleConnections::Ticket idle_ticket_ = 0;
  // Stays open while the handler has the request, since no operation is pending that could time
  // out.
  const int descriptor_;
  beast::basic_stream<tcp, HttpStrand> plain_;
  std::optional<asio::ssl::stream<decltype(plain_)&>> secure_;
  beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  // Set once the request's header has been read.
  std::optional<HttpRequest> request_;
  bool keep_alive_ = false;
  std::string head_;
  std::string body_;
};

}  // namespace

void ServeConnection(HttpSocket socket, HttpSite& site) {
  std::make_shared<Connection>(std::move(socket), site)->Start();
}

}  // namespace kerneltd
