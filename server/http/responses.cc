#include "server/http/responses.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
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

absl::Status ParseJsonBody(const HttpRequest& request, google::protobuf::Message& message) {
  // A page from another site cannot send this type without leave, which is never given.
  if (!absl::StartsWithIgnoreCase(request.content_type, kJson)) {
    return absl::InvalidArgumentError("a POST needs the header \"Content-Type: application/json\"");
  }
  const absl::string_view json = absl::StripPrefix(request.body, "\xEF\xBB\xBF");
  // More than a full body of dated rows has. Empty objects would take thirty times their bytes.
  constexpr ptrdiff_t kMaxObjects = 5'000'000;
  if (json.size() > kMaxObjects && std::ranges::count(json, '{') > kMaxObjects) {
    return absl::InvalidArgumentError(
        absl::StrCat("the body has more than ", kMaxObjects, " JSON objects: send it in parts"));
  }
  return FromJson({json.data(), json.size()}, message);
}

}  // namespace kerneltd
