#include "tests/support/store/faulty_database.h"

#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd {

class FaultyDatabase::Transaction final : public Session {
 public:
  Transaction(FaultyDatabase& database, Session& real, std::string& first_statement)
      : database_(database), real_(real), first_statement_(first_statement) {}

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override {
    if (first_statement_.empty()) first_statement_ = std::string(sql);
    KTD_RETURN_IF_ERROR(database_.Attempt(std::string(sql)));
    return real_.Query(sql, values, on_row);
  }

 private:
  FaultyDatabase& database_;
  Session& real_;
  std::string& first_statement_;
};

void FaultyDatabase::SetHook(Hook hook) {
  const std::lock_guard lock(mutex_);
  hook_ = std::move(hook);
}

absl::Status FaultyDatabase::Query(absl::string_view sql, SqlValues values, RowCallback on_row) {
  KTD_RETURN_IF_ERROR(Attempt(std::string(sql)));
  return real_->Query(sql, values, on_row);
}

absl::Status FaultyDatabase::Transact(TransactionBody body) {
  std::string first_statement;
  KTD_RETURN_IF_ERROR(real_->Transact([&](Session& real) {
    Transaction transaction(*this, real, first_statement);
    KTD_RETURN_IF_ERROR(body(transaction));
    return Attempt("before commit: " + first_statement);
  }));
  return Attempt("after commit: " + first_statement);
}

absl::Status FaultyDatabase::Attempt(const std::string& operation) {
  std::unique_lock lock(mutex_);
  const Hook hook = hook_;
  lock.unlock();
  return hook ? hook(operation) : absl::OkStatus();
}

}  // namespace kerneltd
