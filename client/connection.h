#ifndef CLIENT_CONNECTION_H_
#define CLIENT_CONNECTION_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/connection_options.h"

namespace kerneltd {

// A channel with the credentials, deadlines and retries that every call shares. Thread-safe.
// Internal to the client library.
class Connection {
 public:
  using Attempt = absl::FunctionRef<grpc::Status(grpc::ClientContext&)>;

  // Does no I/O. INVALID_ARGUMENT if the options contradict each other or would expose the token.
  static absl::StatusOr<Connection> Create(ConnectionOptions options);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // Adds the token, and no deadline.
  void Authorize(grpc::ClientContext& context) const;
  absl::Status CallOnce(Attempt attempt) const;
  // Repeats `attempt` for a while if the server is unavailable, all within one deadline.
  absl::Status Call(Attempt attempt) const;
  absl::Status FromGrpc(const grpc::Status& status) const;

 private:
  Connection(ConnectionOptions options, std::shared_ptr<grpc::Channel> channel);

  absl::Status CallBy(absl::Time deadline, Attempt attempt) const;

  ConnectionOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace kerneltd

#endif  // CLIENT_CONNECTION_H_
