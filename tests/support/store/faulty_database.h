#ifndef TESTS_SUPPORT_STORE_FAULTY_DATABASE_H_
#define TESTS_SUPPORT_STORE_FAULTY_DATABASE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "server/store/database.h"

namespace kerneltd {

// A real database whose operations a test can fail or hold up.
class FaultyDatabase final : public Database {
 public:
  // Called before each operation, on its thread; an error fails it. The operation is a statement's
  // SQL, or "before commit: " or "after commit: " and the transaction's first statement. To fail
  // the latter is to lose the reply to a commit that was made.
  using Hook = std::function<absl::Status(const std::string& operation)>;

  explicit FaultyDatabase(std::unique_ptr<Database> real) : real_(std::move(real)) {}

  // Null heals it.
  void SetHook(Hook hook);
  Database& real() { return *real_; }

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override;
  absl::Status Transact(TransactionBody body) override;
  bool shared() const override { return real_->shared(); }
  bool ExchangeNotifications() override { return real_->ExchangeNotifications(); }
  void StopWaitingAfter(absl::Duration grace) override { real_->StopWaitingAfter(grace); }

 private:
  class Transaction;

  absl::Status Attempt(const std::string& operation);

  const std::unique_ptr<Database> real_;
  std::mutex mutex_;
  Hook hook_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_FAULTY_DATABASE_H_
