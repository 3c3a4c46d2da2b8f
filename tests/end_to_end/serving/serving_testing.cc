#include "tests/end_to_end/serving/serving_testing.h"

#include <stdexcept>

#include "grpc/health/v1/health.grpc.pb.h"

namespace kerneltd {

v1::Job MustTrain(TestClient& client, const v1::TrainRequest& request) {
  v1::Job job = Must(client.TrainAndWait(request));
  if (job.state() != v1::JOB_STATE_SUCCEEDED) throw std::runtime_error(job.DebugString());
  return job;
}

v1::TrainRequest TwoActionRequest(const std::string& model) {
  auto request = ParseText<v1::TrainRequest>(R"(
      markov {
        state { name: "x" next: "u" min: 0 max: 1 }
        noise { name: "u" uniform {} }
        actions { name: "low" value: 1 }
        actions { name: "high" value: 2 }
        reward: "action"
        discount: 0.5
      })");
  request.set_model(model);
  return request;
}

absl::StatusOr<v1::PriceResponse> Price(TestClient& client, const std::string& request) {
  return client.Call(&v1::QueryService::Stub::Price, ParseText<v1::PriceRequest>(request));
}

absl::StatusOr<bool> IsServing(TestClient& client, const std::string& service) {
  namespace health = grpc::health::v1;
  health::HealthCheckRequest request;
  request.set_service(service);
  health::HealthCheckResponse response;
  const grpc::Status status =
      health::Health::NewStub(client.channel())->Check(client.Context().get(), request, &response);
  if (!status.ok()) return FromGrpc(status);
  return response.status() == health::HealthCheckResponse::SERVING;
}

Fetched Fetch(const std::string& url, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {
      "curl",      "--disable", "--silent",    "--globoff",
      "--noproxy", "*",         "--max-time",  "60",
      "--url",     url,         "--write-out", "%{stderr}%{http_code} %{content_type}"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const CommandResult result = RunCommand(command);
  return {std::stoi(result.err), result.err.substr(result.err.find(' ') + 1), result.out};
}

double Metric(const TestServer& server, const std::string& name) {
  const std::string page = Fetch("http://" + server.http_address() + "/metrics").body;
  if (page.empty()) throw std::runtime_error("no metrics:\n" + server.log());
  const size_t line = page.find("\n" + name + " ");
  return line == std::string::npos ? 0 : std::stod(page.substr(line + 1 + name.size()));
}

std::string HttpGet(const std::string& target) {
  return "GET " + target + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
}

std::string HttpPost(const std::string& target, const std::string& json) {
  return "POST " + target + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n" +
         "Content-Length: " + std::to_string(json.size()) + "\r\n\r\n" + json;
}

TestCertificate::TestCertificate() {
  const CommandResult result = RunCommand({"sh", "-ec", R"(cd "$0"
      new='openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
      $new -subj /CN=authority -keyout ca.key -out ca.crt
      $new -subj /CN=holder -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE)",
                                           files_.path()});
  if (result.exit_code != 0) throw std::runtime_error(result.err);
}

std::shared_ptr<grpc::ChannelCredentials> TestCertificate::Credentials(
    const TestCertificate* shown) const {
  grpc::SslCredentialsOptions options{.pem_root_certs = ReadWholeFile(authority())};
  if (shown != nullptr) {
    options.pem_private_key = ReadWholeFile(shown->key());
    options.pem_cert_chain = ReadWholeFile(shown->certificate());
  }
  return grpc::SslCredentials(options);
}

}  // namespace kerneltd
