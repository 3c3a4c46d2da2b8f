#include "tests/support/server/test_server.h"

#include <csignal>
#include <stdexcept>
#include <utility>

namespace kerneltd {
namespace {

// The rest of the line after `marker`; empty if there is no such whole line.
std::string TextAfter(const std::string& log, const std::string& marker) {
  const size_t found = log.find(marker);
  const size_t end = log.find('\n', found);
  if (end == std::string::npos) return "";
  return log.substr(found + marker.size(), end - found - marker.size());
}

}  // namespace

std::string ServerProgram() { return KTD_SERVER_PROGRAM; }

TestServer::TestServer(TestServerOptions options) : options_(std::move(options)) {
  if (options_.store.empty()) options_.store = scratch_.path() / "store";
  Restart();
}

void TestServer::Launch() {
  process_.reset();
  std::vector<std::string> command = options_.prefix;
  command.insert(command.end(), {ServerProgram(), "--listen=" + address_, "--store=" + store()});
  // On a busy machine a niced worker would crawl. A later flag overrides this one.
  command.emplace_back("--training_niceness=0");
  command.insert(command.end(), options_.flags.begin(), options_.flags.end());
  if (!http_address_.empty()) command.push_back("--http_listen=" + http_address_);
  process_ = std::make_unique<ChildProcess>(command, options_.environment);
}

void TestServer::Restart() {
  Launch();
  std::string address;
  Eventually([&] {
    address = TextAfter(log(), "listening on ");
    return !address.empty() || !process_->running();
  });
  if (address.empty()) throw std::runtime_error("ktd-server did not start:\n" + log());
  address_ = address;
  http_address_ = TextAfter(log(), "HTTP on ");
}

void TestServer::Kill() {
  process_->Signal(SIGKILL);
  process_->Wait();
}

int TestServer::Terminate() {
  process_->Signal(SIGTERM);
  return process_->Wait();
}

}  // namespace kerneltd
