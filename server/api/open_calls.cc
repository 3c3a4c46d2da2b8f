#include "server/api/open_calls.h"

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using Clock = std::chrono::steady_clock;

// With the default timeout, a link of a megabyte a second keeps up.
constexpr size_t kBytesPerTimeout = 30'000'000;

}  // namespace

OpenCall::OpenCall(OpenCalls& calls) : calls_(calls), memory_(calls.capacity_.memory) {}

OpenCall::~OpenCall() { StopWaiting(); }

absl::Status OpenCall::Interruption() const {
  return IsCancelled() ? absl::CancelledError("the caller has left") : absl::OkStatus();
}

void OpenCall::WaitForClient(size_t bytes) {
  StopWaiting();
  const auto timeouts = static_cast<int>(1 + bytes / kBytesPerTimeout);
  stalled_at_ = Clock::now() + timeouts * calls_.capacity_.stall_timeout;
  const std::lock_guard lock(calls_.mutex_);
  calls_.waiting_.emplace(*stalled_at_, this);
}

void OpenCall::StopWaiting() {
  if (!stalled_at_) return;
  const std::lock_guard lock(calls_.mutex_);
  calls_.waiting_.erase({*std::exchange(stalled_at_, std::nullopt), this});
}

absl::Status OpenCall::HoldReply(size_t bytes) {
  if (bytes <= kLeastBytes) {
    memory_.ShrinkTo(kLeastBytes);
    return absl::OkStatus();
  }
  KTD_RETURN_IF_ERROR(memory_.GrowTo(bytes));
  memory_.ShrinkTo(bytes);
  WaitForClient(bytes);
  return absl::OkStatus();
}

void OpenCalls::CancelStalled() {
  const std::lock_guard lock(mutex_);
  while (!waiting_.empty() && waiting_.begin()->first <= Clock::now()) {
    waiting_.extract(waiting_.begin()).value().second->TryCancel();
  }
}

}  // namespace kerneltd
