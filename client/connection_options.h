#ifndef CLIENT_CONNECTION_OPTIONS_H_
#define CLIENT_CONNECTION_OPTIONS_H_

#include <string>

#include "absl/time/time.h"

namespace kerneltd {

// How to reach a server. TLS is on if `tls` or any of the `tls_` fields is set.
struct ConnectionOptions {
  std::string address = "127.0.0.1:50051";
  // A bearer token. Without TLS it is sent only to a loopback address, unless `plaintext` is set.
  std::string token;
  bool plaintext = false;

  bool tls = false;
  // PEM text, not file names. Without `tls_ca` the system's authorities are trusted.
  std::string tls_ca;
  std::string tls_client_cert;
  std::string tls_client_key;
  // The name to expect in the server's certificate, if it is not the address's host.
  std::string tls_server_name;

  // The deadline of each call, with its repeats. Waiting for a job has none.
  absl::Duration timeout = absl::Minutes(5);
  // How long to repeat a call that finds the server unavailable, if repeating it is safe.
  absl::Duration retry_for = absl::Seconds(2);
};

}  // namespace kerneltd

#endif  // CLIENT_CONNECTION_OPTIONS_H_
