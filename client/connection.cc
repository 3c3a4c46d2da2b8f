#include "client/connection.h"

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/support/error_details.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {
namespace {

// gRPC's own waits, from 1 s to 2 min, would outlast the retries of a call.
constexpr int kFirstReconnectMilliseconds = 100;
constexpr int kLongestReconnectMilliseconds = 1000;
// Pings end a call to a server that has vanished, in this time and gRPC's 20 s for an answer. The
// server allows one every 5 s.
constexpr int kKeepaliveMilliseconds = 10'000;

bool StaysOnThisMachine(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ipv4;
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) {
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "[::1]" || absl::StartsWith(address, "unix:");
}

bool UsesTls(const ConnectionOptions& options) {
  return options.tls || !options.tls_ca.empty() || !options.tls_client_cert.empty() ||
         !options.tls_server_name.empty();
}

absl::Status Check(const ConnectionOptions& options) {
  if (options.address.empty()) return absl::InvalidArgumentError("address: expected HOST:PORT");
  if (options.timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("timeout: must be positive");
  }
  if (options.tls_client_cert.empty() != options.tls_client_key.empty()) {
    return absl::InvalidArgumentError("give both tls_client_cert and tls_client_key, or neither");
  }
  if (options.plaintext && UsesTls(options)) {
    return absl::InvalidArgumentError("give plaintext or the TLS settings, not both");
  }
  // gRPC aborts the process on any other character in a header.
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("token: must be one word of printable ASCII");
  }
  if (!options.token.empty() && !UsesTls(options) && !options.plaintext &&
      !StaysOnThisMachine(options.address)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the token would travel to ", options.address,
                     " unencrypted; set tls, or set plaintext if the network is trusted"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Connection> Connection::Create(ConnectionOptions options) {
  if (absl::Status status = Check(options); !status.ok()) return status;
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  // By default they stop after two, while a call waits in silence.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Call does the retrying, so gRPC need not keep a copy of each request.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  if (StaysOnThisMachine(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  const auto credentials = UsesTls(options)
                               ? grpc::SslCredentials({.pem_root_certs = options.tls_ca,
                                                       .pem_private_key = options.tls_client_key,
                                                       .pem_cert_chain = options.tls_client_cert})
                               : grpc::InsecureChannelCredentials();
  auto channel = grpc::CreateCustomChannel(options.address, credentials, arguments);
  return Connection(std::move(options), std::move(channel));
}

Connection::Connection(ConnectionOptions options, std::shared_ptr<grpc::Channel> channel)
    : options_(std::move(options)), channel_(std::move(channel)) {}

void Connection::Authorize(grpc::ClientContext& context) const {
  if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
}

absl::Status Connection::CallOnce(Attempt attempt) const {
  return CallBy(absl::Now() + options_.timeout, attempt);
}

absl::Status Connection::Call(Attempt attempt) const {
  constexpr absl::Duration kPause = absl::Milliseconds(kFirstReconnectMilliseconds);
  const absl::Time deadline = absl::Now() + options_.timeout;
  absl::Status status = CallBy(deadline, attempt);
  const absl::Time give_up = std::min(deadline - kPause, absl::Now() + options_.retry_for);
  while (absl::IsUnavailable(status) && absl::Now() < give_up) {
    absl::SleepFor(kPause);
    absl::Status repeated = CallBy(deadline, attempt);
    if (absl::IsDeadlineExceeded(repeated)) {
      return absl::DeadlineExceededError(
          absl::StrCat(repeated.message(), "; before that, ", status.message()));
    }
    status = std::move(repeated);
  }
  return status;
}

absl::Status Connection::CallBy(absl::Time deadline, Attempt attempt) const {
  grpc::ClientContext context;
  Authorize(context);
  context.set_deadline(absl::ToChronoTime(deadline));
  return FromGrpc(attempt(context));
}

absl::Status Connection::FromGrpc(const grpc::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  // We cancel no call that we wait for. gRPC cancels one that reaches a server just as it stops.
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE ||
      status.error_code() == grpc::StatusCode::CANCELLED) {
    return absl::UnavailableError(absl::StrCat("the server at ", options_.address,
                                               " is unavailable: ", status.error_message()));
  }
  const absl::Status error(static_cast<absl::StatusCode>(status.error_code()),
                           status.error_message());
  v1::ErrorStatus details;
  const bool names_a_row = details.ParseFromString(status.error_details()) && details.has_row();
  return names_a_row ? WithRow(error, details.row()) : error;
}

}  // namespace kerneltd
