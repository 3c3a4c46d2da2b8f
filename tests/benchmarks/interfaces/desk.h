#ifndef TESTS_BENCHMARKS_INTERFACES_DESK_H_
#define TESTS_BENCHMARKS_INTERFACES_DESK_H_

#include <string>
#include <utility>
#include <vector>

#include "client/client.h"
#include "server/threads/thread_pool.h"
#include "tests/benchmarks/interfaces/table.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"

namespace kerneltd {

// A server, a client of each kind, and the parts that floors are made of. Every Run throws if its
// call fails.
class Desk {
 public:
  explicit Desk(std::vector<std::string> server_flags = {});

  // Trains a model under this name and returns its file.
  std::string Publish(const std::string& name, v1::TrainRequest request);

  // Runs ktd as a process of its own, with its output going to a file.
  Run Ktd(std::vector<std::string> words) const;
  // A GET, or a POST if there is a body, on a connection that stays open.
  Run Http(const std::string& target, const std::string& json = "") const;
  // Runs python_calls.py. Returns the seconds that the package takes, and those of a bare stub.
  std::pair<double, double> TimePython(std::vector<std::string> words) const;

  // A call or a stream message that carries this many bytes each way, to a server that does
  // nothing.
  Run Echo(size_t sent, size_t received);
  Run StreamEcho(size_t sent, size_t received);
  // Writes this many bytes to a file and waits for the disk.
  Run DurableWrite(size_t bytes) const;
  // Reads the doubles in `read` from text and prints those in `printed`, by the fastest library
  // calls and on one core.
  static Run Decimals(const google::protobuf::Message& read,
                      const google::protobuf::Message& printed);

  ScratchDirectory files;
  TestServer server;
  TestClient raw{server.address()};
  Client library;
  // For the same work in process.
  ThreadPool cores;

 private:
  ChildProcess echo_process_;
  TestClient echo_;
};

// Sends `request` again and again on one stream.
Run StreamCall(TestClient& client, v1::PriceRequest request);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_DESK_H_
