#ifndef SERVER_API_TOKEN_GUARD_H_
#define SERVER_API_TOKEN_GUARD_H_

#include <memory>

#include "server/access/tokens.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

struct Services {
  std::unique_ptr<grpc::Service> training;
  std::unique_ptr<grpc::Service> models;
  std::unique_ptr<grpc::Service> queries;
};

// Returns services that check each call's token and then pass it on. A method that is not given a
// role here is UNIMPLEMENTED rather than open. `tokens` must outlive them.
Services RequireTokens(const Tokens& tokens, Services services);

}  // namespace kerneltd

#endif  // SERVER_API_TOKEN_GUARD_H_
