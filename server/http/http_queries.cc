#include "server/http/http_queries.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/http/responses.h"

namespace kerneltd {
namespace {

// HTTP carries no deadline of the client's.
constexpr auto kTimeLimit = std::chrono::seconds(60);
// Eight bytes of a number become some twenty characters, and a ladder repeats its spots.
constexpr size_t kTextPerReplyByte = 4;
constexpr double kSecondsPerReplyByte = 4e-9;

// Makes a printer, which knows nothing of interruptions, pause between its blocks of text and leave
// them out once it is interrupted. The text is then of no use.
class UntilInterrupted final : public Executor {
 public:
  UntilInterrupted(const Executor& executor, absl::FunctionRef<absl::Status()> interruption)
      : executor_(executor), interruption_(interruption) {}

  void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override {
    executor_.ForEach(count, [&](size_t index) {
      if (interruption_().ok()) task(index);
    });
  }

 private:
  const Executor& executor_;
  const absl::FunctionRef<absl::Status()> interruption_;
};

}  // namespace

absl::Status HttpExchange::Interruption() const {
  if (CallMeter::Clock::now() < start + kTimeLimit) return client->Interruption();
  return absl::DeadlineExceededError(
      absl::StrCat("a query over HTTP may take ", kTimeLimit.count(), " seconds"));
}

void HttpExchange::Finish(absl::StatusOr<HttpResponse> result) const {
  meter.Record(result.status().code(), start);
  if (result.ok()) return client->Reply(*std::move(result));
  client->Reply(json ? JsonError(result.status()) : TextError(result.status()));
}

QueryCost TextCaller::CostOfEncoding(size_t reply_bytes) const {
  return {kSecondsPerReplyByte * static_cast<double>(reply_bytes), kTextPerReplyByte * reply_bytes};
}

absl::Status TextCaller::Encode(const Executor& executor,
                                absl::FunctionRef<absl::Status()> interruption) {
  KTD_ASSIGN_OR_RETURN(text_, Render(UntilInterrupted(executor, interruption)));
  return memory().GrowTo(text_.body.size());
}

void TextCaller::Finish(const absl::Status& status) {
  status.ok() ? exchange_->Finish(std::move(text_)) : exchange_->Finish(status);
}

}  // namespace kerneltd
