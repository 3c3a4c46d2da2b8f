#ifndef TESTS_END_TO_END_SERVING_SERVING_TESTING_H_
#define TESTS_END_TO_END_SERVING_SERVING_TESTING_H_

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

inline constexpr char kHttpFlag[] = "--http_listen=127.0.0.1:0";

// Throws unless the job succeeds.
v1::Job MustTrain(TestClient& client, const v1::TrainRequest& request);

// A Markov problem with a known answer: from any x in [0, 1], "high" is best and is worth 4.
v1::TrainRequest TwoActionRequest(const std::string& model);

// `request` is a PriceRequest in Protobuf's text format.
absl::StatusOr<v1::PriceResponse> Price(TestClient& client, const std::string& request);

// Asks the standard health service.
absl::StatusOr<bool> IsServing(TestClient& client, const std::string& service = "");

struct Fetched {
  // Zero if there was no reply.
  int status = 0;
  std::string content_type;
  std::string body;
};

// Runs curl.
Fetched Fetch(const std::string& url, const std::vector<std::string>& arguments = {});

// A sample on the server's /metrics, by its name with any labels. Zero if it is absent.
double Metric(const TestServer& server, const std::string& name);

// The head of an HTTP/1.1 GET, or a whole POST of `json`.
std::string HttpGet(const std::string& target);
std::string HttpPost(const std::string& target, const std::string& json);

// A new authority, with a certificate from it for 127.0.0.1 that serves for servers and clients.
class TestCertificate {
 public:
  TestCertificate();

  std::string authority() const { return files_.path() / "ca.crt"; }
  std::string certificate() const { return files_.path() / "tls.crt"; }
  std::string key() const { return files_.path() / "tls.key"; }

  // Trusts the authority, and shows `shown` if asked.
  std::shared_ptr<grpc::ChannelCredentials> Credentials(
      const TestCertificate* shown = nullptr) const;

 private:
  ScratchDirectory files_;
};

}  // namespace kerneltd

#endif  // TESTS_END_TO_END_SERVING_SERVING_TESTING_H_
