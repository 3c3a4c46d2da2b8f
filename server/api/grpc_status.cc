#include "server/api/grpc_status.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "core/support/error_details.h"
#include "proto/error_status.h"

namespace kerneltd {
namespace {

// Clients accept 8 KiB of trailers. Percent-encoding can triple a message, and the details hold it
// once more, in base 64.
constexpr size_t kMaxMessageBytes = 1600;

std::string Shortened(absl::string_view message) {
  if (message.size() <= kMaxMessageBytes) return std::string(message);
  // What is long is the quoted value, between the field's name and the rule.
  return absl::StrCat(message.substr(0, kMaxMessageBytes / 2), " ... ",
                      message.substr(message.size() - kMaxMessageBytes / 2));
}

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  const auto code = static_cast<grpc::StatusCode>(status.code());
  if (!RowOf(status)) return {code, Shortened(status.message())};
  v1::ErrorStatus details = ToMessage(status);
  details.set_message(Shortened(status.message()));
  return {code, details.message(), details.SerializeAsString()};
}

}  // namespace kerneltd
