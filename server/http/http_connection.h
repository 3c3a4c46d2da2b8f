#ifndef SERVER_HTTP_HTTP_CONNECTION_H_
#define SERVER_HTTP_HTTP_CONNECTION_H_

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/strand.hpp>
#include <optional>

#include "server/http/http_message.h"
#include "server/http/http_server.h"
#include "server/http/idle_connections.h"
#include "server/queries/capacity.h"

namespace kerneltd {

using HttpStrand = boost::asio::strand<boost::asio::io_context::executor_type>;
using HttpSocket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, HttpStrand>;

// What the connections of one server share.
struct HttpSite {
  HttpHandler& handler;
  Capacity& capacity;
  std::optional<boost::asio::ssl::context> tls;
  IdleConnections idle{HttpServer::kMaxIdleConnections};
  // Requests that the handler has yet to answer, and replies that have yet to be written.
  std::atomic<int> handling = 0;
  std::atomic<int> sending = 0;
  // Interrupts every request.
  std::atomic<bool> closing = false;
};

// Answers the requests on `socket`, in order, on its strand. `site` must outlive that.
void ServeConnection(HttpSocket socket, HttpSite& site);

}  // namespace kerneltd

#endif  // SERVER_HTTP_HTTP_CONNECTION_H_
