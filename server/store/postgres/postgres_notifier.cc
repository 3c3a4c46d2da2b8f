#include "server/store/postgres/postgres_notifier.h"

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Spares a server that is starting up a flood of connections.
constexpr std::chrono::milliseconds kPauseAfterFailure(200);

}  // namespace

bool PostgresNotifier::Exchange() {
  if (Clock::now() < next_attempt_) return false;
  const absl::StatusOr<bool> notified = TryExchange();
  if (notified.ok()) return *notified;
  connection_ = nullptr;
  next_attempt_ = Clock::now() + kPauseAfterFailure;
  return false;
}

absl::StatusOr<bool> PostgresNotifier::TryExchange() {
  if (connection_ == nullptr) {
    KTD_ASSIGN_OR_RETURN(connection_, PostgresConnection::Open(endpoint_));
    KTD_RETURN_IF_ERROR(connection_->Execute("LISTEN kerneltd"));
    // Word may have been lost in either direction.
    committed_ = true;
    return true;
  }
  if (committed_.exchange(false)) KTD_RETURN_IF_ERROR(connection_->Execute("NOTIFY kerneltd"));
  return connection_->TakeNotifications();
}

}  // namespace kerneltd
