#ifndef PROTO_ERROR_STATUS_H_
#define PROTO_ERROR_STATUS_H_

#include <string>

#include "absl/status/status.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// A status inside a reply: for one row, one message of a stream, or a job.
inline v1::ErrorStatus ToMessage(const absl::Status& status) {
  v1::ErrorStatus error;
  error.set_code(status.raw_code());
  error.set_message(std::string(status.message()));
  return error;
}

// OK if `error` is empty.
inline absl::Status FromMessage(const v1::ErrorStatus& error) {
  return {static_cast<absl::StatusCode>(error.code()), error.message()};
}

}  // namespace kerneltd

#endif  // PROTO_ERROR_STATUS_H_
