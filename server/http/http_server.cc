#include "server/http/http_server.h"

#include <array>
#include <atomic>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Strand = asio::strand<asio::io_context::executor_type>;
using Socket = asio::basic_stream_socket<tcp, Strand>;

// Queries run elsewhere, but parsing a large body takes a thread for seconds.
constexpr int kThreads = 4;
constexpr auto kPause = std::chrono::milliseconds(10);
// For each of: waiting for a header, receiving a body and sending a reply.
constexpr auto kTransferLimit = std::chrono::seconds(30);
// For the client to read a reply while it is still sending what will not be read.
constexpr auto kLingerLimit = std::chrono::seconds(2);
constexpr size_t kReadBytes = 16 << 10;

// What the connections of one server share.
struct Site {
  HttpHandler& handler;
  std::optional<asio::ssl::context> tls;
  std::atomic<int> connections = 0;
  std::atomic<int> replies_owed = 0;
};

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

// Reads one request at a time and writes its reply. Pending operations keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Site& site) : site_(site), plain_(std::move(socket)) {
    ++site_.connections;
    error_code ignored;
    plain_.socket().set_option(tcp::no_delay(true), ignored);
  }
  ~Connection() { --site_.connections; }

  void Start() {
    asio::dispatch(plain_.get_executor(), [self = shared_from_this()] { self->Greet(); });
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

  void Greet() {
    if (!site_.tls) return AwaitRequest();
    plain_.expires_after(kTransferLimit);
    secure_.emplace(plain_, *site_.tls);
    secure_->async_handshake(asio::ssl::stream_base::server, Then(&Connection::AwaitRequest));
  }

  void AwaitRequest() {
    parser_.emplace();
    parser_->header_limit(HttpServer::kMaxHeaderBytes);
    parser_->body_limit(HttpServer::kMaxBodyBytes);
    request_.reset();
    plain_.expires_after(kTransferLimit);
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
      if (error) {
        ++site_.replies_owed;
        return Send(Unreadable(error), false);
      }
      if (request_ || !parser_->is_header_done()) continue;
      request_ = Head();
      if (parser_->is_done() || !site_.handler.WantsBody(*request_)) break;
      plain_.expires_after(kTransferLimit);
      if (beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
        head_ = "HTTP/1.1 100 Continue\r\n\r\n";
        return Write(Then(&Connection::Parse));
      }
    }
    Dispatch();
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
    const bool keep_alive = parser_->is_done() && parser_->keep_alive();
    ++site_.replies_owed;
    site_.handler.Handle(request, [self = shared_from_this(), keep_alive](HttpResponse response) {
      asio::dispatch(self->plain_.get_executor(),
                     [self, keep_alive, response = std::move(response)]() mutable {
                       self->Send(std::move(response), keep_alive);
                     });
    });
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
    plain_.expires_after(kTransferLimit);
    Write([self = shared_from_this(), keep_alive](error_code error, size_t) {
      --self->site_.replies_owed;
      std::string().swap(self->body_);
      if (!error) keep_alive ? self->AwaitRequest() : self->Close();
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

  Site& site_;
  beast::basic_stream<tcp, Strand> plain_;
  std::optional<asio::ssl::stream<decltype(plain_)&>> secure_;
  beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  // Set once the request's header has been read.
  std::optional<HttpRequest> request_;
  std::string head_;
  std::string body_;
};

class RunningServer final : public HttpServer {
 public:
  explicit RunningServer(HttpHandler& handler) : site_{.handler = handler} {}
  ~RunningServer() override { JoinThreads(); }

  absl::Status Listen(const ListenAddress& address, const TlsIdentity& tls) {
    if (tls.enabled()) {
      site_.tls.emplace(asio::ssl::context::tls_server);
      KTD_RETURN_IF_ERROR(ConfigureTls(tls, site_.tls->native_handle()));
    }
    try {
      const auto endpoints = tcp::resolver(io_).resolve(address.host, absl::StrCat(address.port),
                                                        tcp::resolver::numeric_service);
      acceptor_ = tcp::acceptor(acceptor_.get_executor(), endpoints.begin()->endpoint());
    } catch (const boost::system::system_error& error) {
      return absl::UnavailableError(absl::StrCat("cannot listen on ", address.ToString(), ": ",
                                                 error.code().message(),
                                                 ". Choose another address with --http_listen"));
    }
    address_ = {address.host, acceptor_.local_endpoint().port()};
    Accept();
    for (int thread = 0; thread < kThreads; ++thread) threads_.emplace_back([this] { io_.run(); });
    return absl::OkStatus();
  }

  ListenAddress address() const override { return address_; }

  void Stop(std::chrono::system_clock::time_point deadline) override {
    asio::post(acceptor_.get_executor(), [this] { acceptor_.close(); });
    while (site_.replies_owed > 0 && std::chrono::system_clock::now() < deadline) {
      std::this_thread::sleep_for(kPause);
    }
    JoinThreads();
  }

 private:
  void Accept() {
    acceptor_.async_accept(asio::make_strand(io_), [this](error_code error, Socket socket) {
      if (!acceptor_.is_open()) return;
      // Out of file descriptors, most likely, and trying again at once would spin.
      if (error) std::this_thread::sleep_for(kPause);
      if (!error && site_.connections < kMaxConnections) {
        std::make_shared<Connection>(std::move(socket), site_)->Start();
      }
      Accept();
    });
  }

  void JoinThreads() {
    io_.stop();
    threads_.clear();
  }

  // Before `io_`, which destroys the connections that point to it.
  Site site_;
  asio::io_context io_{kThreads};
  tcp::acceptor acceptor_{asio::make_strand(io_)};
  ListenAddress address_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ListenAddress& address,
                                                              const TlsIdentity& tls,
                                                              HttpHandler& handler) {
  auto server = std::make_unique<RunningServer>(handler);
  KTD_RETURN_IF_ERROR(server->Listen(address, tls));
  return server;
}

}  // namespace kerneltd
