#include "server/http/responses.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "proto/text/json_parser.h"
#include "proto/text/json_printer.h"

namespace kerneltd {
namespace {

constexpr char kJson[] = "application/json";

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kCancelled:
      return 499;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

HttpResponse TextError(const absl::Status& status) {
  return {HttpStatusOf(status.code()), kPlainText,
          absl::StrCat(absl::StatusCodeToString(status.code()), ": ", status.message(), "\n")};
}

HttpResponse JsonError(const absl::Status& status) {
  HttpResponse response = JsonResponse(ToMessage(status));
  response.status = HttpStatusOf(status.code());
  return response;
}

HttpResponse JsonResponse(const google::protobuf::Message& message, const Executor& executor) {
  return {.content_type = kJson, .body = ToJson(message, {.zeros = true}, executor)};
}

absl::Status ParseJsonBody(const HttpRequest& request, Reservation& memory,
                           google::protobuf::Message& message) {
  // A page from another site cannot send this type without leave, which is never given.
  if (!absl::StartsWithIgnoreCase(request.content_type, kJson)) {
    return absl::InvalidArgumentError("a POST needs the header \"Content-Type: application/json\"");
  }
  const absl::string_view json = absl::StripPrefix(request.body, "\xEF\xBB\xBF");
  // Short numbers and empty objects take many times their text, and a list doubles as it grows.
  KTD_RETURN_IF_ERROR(memory.Grow(json.size() + 2 * sizeof(double) * std::ranges::count(json, ',') +
                                  kBytesPerParsedObject * std::ranges::count(json, '{')));
  return FromJson({json.data(), json.size()}, message);
}

}  // namespace kerneltd
