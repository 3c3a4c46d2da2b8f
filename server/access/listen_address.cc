#include "server/access/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kerneltd {
namespace {

constexpr int kMaxPort = 65535;

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; }

std::optional<ListenAddress> SplitHostAndPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == text.npos || !absl::SimpleAtoi(text.substr(colon + 1), &port)) return std::nullopt;
  if (port < 0 || port > kMaxPort) return std::nullopt;
  absl::string_view host = text.substr(0, colon);
  const bool valid = absl::ConsumePrefix(&host, "[")
                         ? absl::ConsumeSuffix(&host, "]") && absl::StrContains(host, ':')
                         : !host.empty() && std::ranges::all_of(host, IsNameCharacter);
  if (!valid) return std::nullopt;
  return ListenAddress{std::string(host), port};
}

}  // namespace

std::string ListenAddress::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

absl::StatusOr<ListenAddress> ParseListenAddress(absl::string_view flag, absl::string_view text) {
  std::optional<ListenAddress> address = SplitHostAndPort(text);
  if (!address) {
    return absl::InvalidArgumentError(
        absl::StrCat(flag, " is \"", text, "\", but it must be HOST:PORT with a port up to ",
                     kMaxPort, ", such as 127.0.0.1:50051, [::1]:50051 or 0.0.0.0:50051"));
  }
  if (absl::EqualsIgnoreCase(address->host, "localhost")) address->host = "127.0.0.1";
  return *address;
}

bool IsLoopback(absl::string_view host) {
  const std::string text(host);
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, text.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, text.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

bool IsLoopbackHostHeader(absl::string_view header) {
  std::optional<ListenAddress> address = SplitHostAndPort(header);
  if (!address) address = SplitHostAndPort(absl::StrCat(header, ":80"));
  return address && IsLoopback(address->host);
}

}  // namespace kerneltd
