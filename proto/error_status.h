#ifndef PROTO_ERROR_STATUS_H_
#define PROTO_ERROR_STATUS_H_

#include <string>

#include "absl/status/status.h"
#include "core/support/error_details.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// A status inside a reply: for one row, one message of a stream, or a job.
inline v1::ErrorStatus ToMessage(const absl::Status& status) {
  v1::ErrorStatus error;
  error.set_code(status.raw_code());
  error.set_message(std::string(status.message()));
  if (const auto row = RowOf(status)) error.set_row(static_cast<uint32_t>(*row));
  if (const auto reason = ReasonOf(status)) error.set_reason(*reason);
  return error;
}

// The same for a row of a chain, which always has a reason.
inline v1::ErrorStatus ToRowError(const absl::Status& status) {
  v1::ErrorStatus error = ToMessage(status);
  if (!error.has_reason())
    error.set_reason(absl::IsInvalidArgument(status) ? "bad_input" : "failed");
  return error;
}

// OK if `error` is empty.
inline absl::Status FromMessage(const v1::ErrorStatus& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()), error.message());
  if (error.has_row()) status = WithRow(status, error.row());
  return error.has_reason() ? WithReason(status, error.reason()) : status;
}

}  // namespace kerneltd

#endif  // PROTO_ERROR_STATUS_H_
