#include "server/access/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace kerneltd {

Tokens::Digest Tokens::DigestOf(absl::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

absl::Status Tokens::Add(Role role, absl::string_view list, absl::string_view source) {
  int count = 0;
  for (const absl::string_view line : absl::StrSplit(list, absl::ByAnyChar("\r\n"))) {
    if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "#")) continue;
    for (absl::string_view token : absl::StrSplit(line, ',', absl::SkipWhitespace())) {
      token = absl::StripAsciiWhitespace(token);
      const auto refusal = [&, number = ++count](absl::string_view cause) {
        return absl::InvalidArgumentError(absl::StrCat("token ", number, " of ", source, cause));
      };
      if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
        return refusal(" holds a space or a character that is not printable ASCII");
      }
      if (const Role earlier = RoleOf(token); earlier != Role::kNone && earlier != role) {
        return refusal(" is listed as both read-only and full");
      }
      entries_.push_back({DigestOf(token), role});
    }
  }
  if (count == 0) return absl::InvalidArgumentError(absl::StrCat(source, " holds no token"));
  return absl::OkStatus();
}

Role Tokens::RoleOf(absl::string_view token) const {
  const Digest digest = DigestOf(token);
  Role role = Role::kNone;
  for (const Entry& entry : entries_) {
    if (CRYPTO_memcmp(entry.digest.data(), digest.data(), digest.size()) == 0) role = entry.role;
  }
  return role;
}

absl::Status Tokens::Authorize(absl::string_view authorization, Role needed) const {
  if (empty()) return absl::OkStatus();
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token, sent as the header \"authorization: Bearer TOKEN\"");
  }
  const Role role = RoleOf(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
  if (role == Role::kNone) return absl::UnauthenticatedError("the token is not known here");
  if (role < needed) {
    return absl::PermissionDeniedError("the token is read-only, but this call needs a full one");
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
