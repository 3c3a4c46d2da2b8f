#include "server/access/tls_identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/access/secret_file.h"

namespace kerneltd {
namespace {

template <auto kFree>
struct Deleter {
  void operator()(auto* pointer) const { kFree(pointer); }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, Deleter<kFree>>;

Owned<BIO, BIO_free> Reader(const std::string& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

std::vector<Owned<X509, X509_free>> ParseCertificates(const std::string& pem) {
  const auto reader = Reader(pem);
  std::vector<Owned<X509, X509_free>> certificates;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(next);
  }
  // Reaching the end counts as an error.
  ERR_clear_error();
  return certificates;
}

absl::Status UseCertificateAndKey(const TlsIdentity& identity, SSL_CTX* context) {
  const auto chain = ParseCertificates(identity.certificate);
  if (chain.empty()) return absl::InvalidArgumentError("--tls_cert holds no PEM certificate");
  if (SSL_CTX_use_certificate(context, chain.front().get()) != 1) {
    return absl::InvalidArgumentError("--tls_cert has a key or signature that is too weak");
  }
  for (size_t link = 1; link < chain.size(); ++link) {
    SSL_CTX_add1_chain_cert(context, chain[link].get());
  }
  // With no passphrase at all, OpenSSL would ask for one on the terminal.
  char no_passphrase[] = "";
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(Reader(identity.key).get(), nullptr, nullptr, no_passphrase));
  if (!key) return absl::InvalidArgumentError("--tls_key holds no unencrypted PEM private key");
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return absl::InvalidArgumentError("--tls_key is not the key of the certificate in --tls_cert");
  }
  return absl::OkStatus();
}

absl::Status RequireClientCertificates(const std::string& client_ca, SSL_CTX* context) {
  const auto authorities = ParseCertificates(client_ca);
  if (authorities.empty()) {
    return absl::InvalidArgumentError("--tls_client_ca holds no PEM certificate");
  }
  for (const auto& authority : authorities) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
    SSL_CTX_add_client_CA(context, authority.get());
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, OpenSSL drops a verified client that resumes its session.
  constexpr unsigned char kSessionContext[] = "kerneltd";
  SSL_CTX_set_session_id_context(context, kSessionContext, sizeof(kSessionContext));
  return absl::OkStatus();
}

// Contents that are empty would read as "not given", and so turn a check off.
absl::StatusOr<std::string> ReadPem(absl::string_view flag, const std::string& path) {
  KTD_ASSIGN_OR_RETURN(std::string pem, ReadSecretFile(flag, path));
  if (pem.empty()) return absl::InvalidArgumentError(absl::StrCat(flag, " names an empty file"));
  return pem;
}

}  // namespace

absl::StatusOr<TlsIdentity> LoadTlsIdentity(const TlsFiles& files) {
  TlsIdentity identity;
  if (files.certificate.empty() && files.key.empty() && files.client_ca.empty()) return identity;
  if (files.certificate.empty() || files.key.empty()) {
    return absl::InvalidArgumentError("TLS needs both --tls_cert and --tls_key");
  }
  KTD_ASSIGN_OR_RETURN(identity.certificate, ReadPem("--tls_cert", files.certificate));
  KTD_ASSIGN_OR_RETURN(identity.key, ReadPem("--tls_key", files.key));
  if (!files.client_ca.empty()) {
    KTD_ASSIGN_OR_RETURN(identity.client_ca, ReadPem("--tls_client_ca", files.client_ca));
  }
  const Owned<SSL_CTX, SSL_CTX_free> trial(SSL_CTX_new(TLS_server_method()));
  KTD_RETURN_IF_ERROR(ConfigureTls(identity, trial.get()));
  return identity;
}

absl::Status ConfigureTls(const TlsIdentity& identity, SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  KTD_RETURN_IF_ERROR(UseCertificateAndKey(identity, context));
  if (identity.mutual()) return RequireClientCertificates(identity.client_ca, context);
  return absl::OkStatus();
}

}  // namespace kerneltd
