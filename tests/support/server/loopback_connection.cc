#include "tests/support/server/loopback_connection.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

namespace kerneltd {

LoopbackConnection::LoopbackConnection(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in peer{.sin_family = AF_INET,
                         .sin_port = htons(std::stoi(address.substr(address.find(':') + 1))),
                         .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&peer), sizeof(peer)) != 0) {
    close(socket_);
    throw std::runtime_error("cannot connect to " + address);
  }
}

LoopbackConnection::~LoopbackConnection() { close(socket_); }

void LoopbackConnection::Send(const std::string& bytes) const {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string LoopbackConnection::Receive() const {
  std::array<char, 64 << 10> block;
  const ssize_t size = recv(socket_, block.data(), block.size(), 0);
  return size > 0 ? std::string(block.data(), size) : "";
}

}  // namespace kerneltd
