#ifndef CORE_SUPPORT_ERROR_DETAILS_H_
#define CORE_SUPPORT_ERROR_DETAILS_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace kerneltd {

// What an error tells a program, so that none has to search its message.

inline constexpr char kRowPayload[] = "kerneltd/row";
inline constexpr char kReasonPayload[] = "kerneltd/reason";

// The row of a batch that is at fault, counting from 0.
inline absl::Status WithRow(absl::Status status, size_t row) {
  status.SetPayload(kRowPayload, absl::Cord(std::to_string(row)));
  return status;
}
inline std::optional<size_t> RowOf(const absl::Status& status) {
  const auto row = status.GetPayload(kRowPayload);
  return row ? std::optional<size_t>(std::stoull(std::string(*row))) : std::nullopt;
}

// A short code for the cause, such as "price_too_low". queries.proto lists them.
inline absl::Status WithReason(absl::Status status, const std::string& reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}
inline std::optional<std::string> ReasonOf(const absl::Status& status) {
  const auto reason = status.GetPayload(kReasonPayload);
  return reason ? std::optional(std::string(*reason)) : std::nullopt;
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_ERROR_DETAILS_H_
