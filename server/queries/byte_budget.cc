#include "server/queries/byte_budget.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

absl::Status NoRoom(size_t needed, size_t ceiling) {
  const std::string need = absl::StrCat("this call needs about ", (needed >> 20) + 1, " MiB");
  if (needed > ceiling) {
    return absl::ResourceExhaustedError(
        absl::StrCat(need, " for its request and reply, but one call may have ", ceiling >> 20,
                     " MiB: send it in parts, or raise the server's --in_flight_bytes"));
  }
  return absl::ResourceExhaustedError(absl::StrCat(
      need,
      ", but other calls hold the server's memory for requests and replies: try again later"));
}

}  // namespace

absl::Status Reservation::Grow(size_t more) {
  const size_t needed = bytes_ + more;
  const size_t ceiling = budget_.limit_ / 8 * (needed <= ByteBudget::kSmallCallBytes ? 7 : 6);
  size_t reserved = budget_.reserved_;
  do {
    if (reserved + more > ceiling) return NoRoom(needed, ceiling);
  } while (!budget_.reserved_.compare_exchange_weak(reserved, reserved + more));
  bytes_ = needed;
  return absl::OkStatus();
}

void Reservation::ShrinkTo(size_t bytes) {
  if (bytes >= bytes_) return;
  budget_.reserved_ -= bytes_ - bytes;
  bytes_ = bytes;
}

}  // namespace kerneltd
