#include "server/api/grpc_status.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

// Clients accept 8 KiB of trailers, and percent-encoding can triple a message.
constexpr size_t kMaxMessageBytes = 2000;

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  const auto code = static_cast<grpc::StatusCode>(status.code());
  const absl::string_view message = status.message();
  if (message.size() <= kMaxMessageBytes) return {code, std::string(message)};
  // What is long is the quoted value, between the field's name and the rule.
  return {code, absl::StrCat(message.substr(0, kMaxMessageBytes / 2), " ... ",
                             message.substr(message.size() - kMaxMessageBytes / 2))};
}

}  // namespace kerneltd
