#ifndef SERVER_MAIN_FLAGS_H_
#define SERVER_MAIN_FLAGS_H_

#include <cstdint>
#include <string>
#include <variant>

#include "absl/time/time.h"
#include "server/access/tls_identity.h"
#include "server/jobs/host_options.h"
#include "server/main/resources.h"

namespace kerneltd {

// The command line and the KTD_* variables, with the defaults filled in.
struct Flags {
  std::string listen = "127.0.0.1:50051";
  // Empty for no HTTP.
  std::string http_listen;
  HostOptions host;
  // If set, the store is copied there and not served.
  std::string salvage_to;
  int query_threads = 1;
  // A million recorded rows of 15 variables fit.
  uint64_t max_request_bytes = 256 << 20;
  uint64_t in_flight_bytes = 1 << 30;
  absl::Duration stall_timeout = absl::Seconds(30);

  TlsFiles tls;
  std::string full_tokens_file;
  std::string read_tokens_file;
  bool allow_anonymous = false;

  std::string log_level = "info";
};

// Returns an exit code instead if it has printed the help, the version or what is wrong.
std::variant<Flags, int> ParseFlags(int argc, char** argv, const Resources& resources);

}  // namespace kerneltd

#endif  // SERVER_MAIN_FLAGS_H_
