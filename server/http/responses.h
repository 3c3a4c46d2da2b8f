#ifndef SERVER_HTTP_RESPONSES_H_
#define SERVER_HTTP_RESPONSES_H_

#include <google/protobuf/message.h>

#include "absl/status/statusor.h"
#include "core/support/executor.h"
#include "server/http/http_message.h"

namespace kerneltd {

inline constexpr char kPlainText[] = "text/plain; charset=utf-8";

// The HTTP status that gRPC's gateways give the code, and "CODE: message" as text. Starting with
// the code keeps a spreadsheet from taking the user's own words for a formula.
HttpResponse TextError(const absl::Status& status);
// The same status, and an ErrorStatus in JSON.
HttpResponse JsonError(const absl::Status& status);

// Protobuf's JSON, with the proto files' field names and with zeros written out.
HttpResponse JsonResponse(const google::protobuf::Message& message,
                          const Executor& executor = kSerialExecutor);
// First adds to `memory` what the message will take.
absl::Status ParseJsonBody(const HttpRequest& request, Reservation& memory,
                           google::protobuf::Message& message);

}  // namespace kerneltd

#endif  // SERVER_HTTP_RESPONSES_H_
