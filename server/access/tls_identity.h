#ifndef SERVER_ACCESS_TLS_IDENTITY_H_
#define SERVER_ACCESS_TLS_IDENTITY_H_

#include <string>

#include "absl/status/statusor.h"

// OpenSSL's SSL_CTX.
struct ssl_ctx_st;

namespace kerneltd {

// Paths of PEM files. All empty means no TLS.
struct TlsFiles {
  std::string certificate;
  std::string key;
  // If set, every client must show a certificate that this authority has signed.
  std::string client_ca;
};

// The files' contents, which both ports use.
struct TlsIdentity {
  std::string certificate;
  std::string key;
  std::string client_ca;

  bool enabled() const { return !certificate.empty(); }
  bool mutual() const { return !client_ca.empty(); }
};

// Reads the files and checks that they parse and belong together.
absl::StatusOr<TlsIdentity> LoadTlsIdentity(const TlsFiles& files);

// Makes `context` serve TLS 1.2 or later as `identity`.
absl::Status ConfigureTls(const TlsIdentity& identity, ssl_ctx_st* context);

}  // namespace kerneltd

#endif  // SERVER_ACCESS_TLS_IDENTITY_H_
