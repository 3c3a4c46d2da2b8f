#ifndef TESTS_END_TO_END_SERVING_RAW_CALLS_H_
#define TESTS_END_TO_END_SERVING_RAW_CALLS_H_

#include <grpcpp/support/status.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/server/test_client.h"

namespace kerneltd {

struct RawOutcome {
  grpc::Status status;
  std::string last_reply;
};

// Sends `bytes` as the one message of a call to a method of any shape.
RawOutcome CallWithBytes(TestClient& client, const std::string& path, const std::string& bytes);

// The name and path of every method in the API, so that a new one cannot be left out.
std::vector<std::pair<std::string, std::string>> AllMethods();

}  // namespace kerneltd

#endif  // TESTS_END_TO_END_SERVING_RAW_CALLS_H_
