#include "server/access/access_rules.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

absl::Status AuthorizeWithoutTokens(const ListenAddress& bound, absl::string_view host) {
  if (!IsLoopback(bound.host)) {
    return absl::PermissionDeniedError(
        "--http_listen is not a loopback address, so queries need a server started with tokens "
        "or with --allow_anonymous");
  }
  // A web page can point a name of its own at 127.0.0.1, but it cannot forge this header.
  if (!IsLoopbackHostHeader(host)) {
    return absl::PermissionDeniedError(
        "without tokens, the Host header must be localhost or a loopback address");
  }
  return absl::OkStatus();
}

absl::Status AuthorizeUrlToken(const Tokens& tokens, absl::string_view token) {
  const Role role = tokens.RoleOf(absl::StripAsciiWhitespace(token));
  if (role == Role::kFull) {
    return absl::PermissionDeniedError(
        "a full token may not be sent in a URL, where others can see it: use a read-only one");
  }
  if (role == Role::kNone) return absl::UnauthenticatedError("the URL's token is not known here");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckListenAddress(const AccessRules& rules, const ListenAddress& address) {
  if (IsLoopback(address.host) || !rules.tokens.empty() || rules.tls.mutual() ||
      rules.allow_anonymous) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "refusing to listen on ", address.ToString(),
      ", where anyone who can reach it could read and delete models. Set tokens (KTD_FULL_TOKENS "
      "or --full_tokens_file), require client certificates (--tls_client_ca), or accept the risk "
      "with --allow_anonymous"));
}

absl::Status AuthorizeHttpQuery(const AccessRules& rules, const ListenAddress& bound,
                                const HttpCredentials& credentials) {
  if (rules.tokens.empty()) {
    return rules.allow_anonymous ? absl::OkStatus()
                                 : AuthorizeWithoutTokens(bound, credentials.host);
  }
  if (credentials.url_token) return AuthorizeUrlToken(rules.tokens, *credentials.url_token);
  if (credentials.authorization.empty()) {
    return absl::UnauthenticatedError(
        "this server needs a token: add token=READ_ONLY_TOKEN to the URL, or send the header "
        "\"Authorization: Bearer TOKEN\"");
  }
  return rules.tokens.Authorize(credentials.authorization, Role::kRead);
}

}  // namespace kerneltd
