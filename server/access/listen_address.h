#ifndef SERVER_ACCESS_LISTEN_ADDRESS_H_
#define SERVER_ACCESS_LISTEN_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kerneltd {

struct ListenAddress {
  // A name or a numeric address, without brackets.
  std::string host;
  // Zero lets the system choose.
  int port = 0;

  std::string ToString() const;
};

// Reads HOST:PORT or [IPV6]:PORT. `localhost` becomes 127.0.0.1, so that neither the resolver nor
// a second server on ::1 can change what it means.
absl::StatusOr<ListenAddress> ParseListenAddress(absl::string_view flag, absl::string_view text);

// Whether `host` is `localhost` or a numeric loopback address. Names are never resolved.
bool IsLoopback(absl::string_view host);

// The same for the value of a Host header, which may have brackets and a port.
bool IsLoopbackHostHeader(absl::string_view header);

}  // namespace kerneltd

#endif  // SERVER_ACCESS_LISTEN_ADDRESS_H_
