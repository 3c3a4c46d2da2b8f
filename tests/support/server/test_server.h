#ifndef TESTS_SUPPORT_SERVER_TEST_SERVER_H_
#define TESTS_SUPPORT_SERVER_TEST_SERVER_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/support/server/process.h"

namespace kerneltd {

// The path of the built ktd-server.
std::string ServerProgram();

struct TestServerOptions {
  // A directory or a PostgreSQL URL. Empty: a scratch directory of the server's own.
  std::string store;
  // For HTTP, add "--http_listen=127.0.0.1:0".
  std::vector<std::string> flags;
  // NAME=VALUE entries.
  std::vector<std::string> environment;
  // A command that runs the server, such as {"taskset", "-c", "0"}.
  std::vector<std::string> prefix;
};

// The real ktd-server, as a process of its own on a free loopback port.
class TestServer {
 public:
  // Returns once the server answers. Throws with its log if it exits instead.
  explicit TestServer(TestServerOptions options = {});

  // Starts it again on the same store and ports, killing it first if it is running.
  void Restart();
  // The same without waiting for it to answer, so that it can be killed while it recovers.
  void Launch();
  void Kill();
  // Sends SIGTERM and returns the exit code.
  int Terminate();

  // HOST:PORT.
  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }
  const std::string& store() const { return options_.store; }
  // Of the latest start.
  std::string log() const { return process_->err(); }
  ChildProcess& process() { return *process_; }

 private:
  TestServerOptions options_;
  ScratchDirectory scratch_;
  std::string address_ = "127.0.0.1:0";
  std::string http_address_;
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_TEST_SERVER_H_
