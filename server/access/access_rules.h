#ifndef SERVER_ACCESS_ACCESS_RULES_H_
#define SERVER_ACCESS_ACCESS_RULES_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/access/listen_address.h"
#include "server/access/tls_identity.h"
#include "server/access/tokens.h"

namespace kerneltd {

// Who may call. Tokens and client certificates are each required whenever they are configured.
struct AccessRules {
  Tokens tokens;
  TlsIdentity tls;
  // Lets a server with neither be reached from other machines.
  bool allow_anonymous = false;
};

// FAILED_PRECONDITION if serving gRPC on `address` would let anyone on the network in unasked.
absl::Status CheckListenAddress(const AccessRules& rules, const ListenAddress& address);

// What an HTTP request shows of its sender. Absent headers are empty.
struct HttpCredentials {
  absl::string_view host;
  absl::string_view authorization;
  std::optional<absl::string_view> url_token;
};

// Whether a request that arrived on `bound` may use the query routes.
absl::Status AuthorizeHttpQuery(const AccessRules& rules, const ListenAddress& bound,
                                const HttpCredentials& credentials);

}  // namespace kerneltd

#endif  // SERVER_ACCESS_ACCESS_RULES_H_
