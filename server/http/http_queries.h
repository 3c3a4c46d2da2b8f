#ifndef SERVER_HTTP_HTTP_QUERIES_H_
#define SERVER_HTTP_HTTP_QUERIES_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "core/support/executor.h"
#include "server/http/http_message.h"
#include "server/metrics/metrics.h"
#include "server/queries/query_handler.h"

namespace kerneltd {

// An authorized request to a query route, on its way to a reply.
struct HttpExchange {
  // An error once the client has left, or the time for a query is up.
  absl::Status Interruption() const;
  // Call exactly once.
  void Finish(absl::StatusOr<HttpResponse> result) const;

  HttpRequest http;
  std::shared_ptr<HttpClient> client;
  // Whether an error is written in JSON.
  bool json;
  CallMeter& meter;
  CallMeter::Clock::time_point start = CallMeter::Clock::now();
};

// The side of a query that writes its response as text.
class TextCaller : public Caller {
 public:
  explicit TextCaller(std::shared_ptr<HttpExchange> exchange) : exchange_(std::move(exchange)) {}

  Reservation& memory() final { return exchange_->client->memory(); }
  QueryCost CostOfEncoding(size_t reply_bytes) const final;
  absl::Status Interruption() const final { return exchange_->Interruption(); }
  absl::Status Encode(const Executor& executor,
                      absl::FunctionRef<absl::Status()> interruption) final;
  void Finish(const absl::Status& status) final;

 private:
  virtual absl::StatusOr<HttpResponse> Render(const Executor& executor) const = 0;

  const std::shared_ptr<HttpExchange> exchange_;
  HttpResponse text_;
};

// A query whose reply is `render(request, response, executor)`.
template <typename Request, typename Response, typename Renderer>
struct HttpQuery final : TextCaller {
  HttpQuery(std::shared_ptr<HttpExchange> exchange, Request asked, Renderer renderer)
      : TextCaller(std::move(exchange)), request(std::move(asked)), render(std::move(renderer)) {}

  absl::StatusOr<HttpResponse> Render(const Executor& executor) const override {
    return render(request, response, executor);
  }

  const Request request;
  Response response;
  const Renderer render;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_HTTP_QUERIES_H_
