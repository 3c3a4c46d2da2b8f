#include "server/http/http_server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/http/http_connection.h"

namespace kerneltd {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// They copy and encrypt bytes, and answer only the queries that take microseconds.
constexpr int kThreads = 4;
constexpr auto kPause = std::chrono::milliseconds(10);

class RunningServer final : public HttpServer {
 public:
  RunningServer(Capacity& capacity, HttpHandler& handler) : site_{handler, capacity} {}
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
    while (site_.handling + site_.sending > 0 && std::chrono::system_clock::now() < deadline) {
      std::this_thread::sleep_for(kPause);
    }
    site_.closing = true;
    while (site_.handling > 0) std::this_thread::sleep_for(kPause);
    JoinThreads();
  }

 private:
  void Accept() {
    acceptor_.async_accept(asio::make_strand(io_), [this](auto error, HttpSocket socket) {
      if (!acceptor_.is_open()) return;
      if (error) {
        // Out of file descriptors, most likely, and trying again at once would spin.
        site_.idle.CloseLongestIdle();
        std::this_thread::sleep_for(kPause);
      } else {
        ServeConnection(std::move(socket), site_);
      }
      Accept();
    });
  }

  void JoinThreads() {
    io_.stop();
    threads_.clear();
  }

  // Before `io_`, which destroys the connections that point to it.
  HttpSite site_;
  asio::io_context io_{kThreads};
  // A connection whose request is with the handler has no pending operation to keep `io_` running.
  asio::executor_work_guard<asio::io_context::executor_type> running_{io_.get_executor()};
  tcp::acceptor acceptor_{asio::make_strand(io_)};
  ListenAddress address_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ListenAddress& address,
                                                              const TlsIdentity& tls,
                                                              Capacity& capacity,
                                                              HttpHandler& handler) {
  auto server = std::make_unique<RunningServer>(capacity, handler);
  KTD_RETURN_IF_ERROR(server->Listen(address, tls));
  return server;
}

}  // namespace kerneltd
