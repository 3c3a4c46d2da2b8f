#ifndef SERVER_METRICS_METRICS_H_
#define SERVER_METRICS_METRICS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/jobs/model_host.h"
#include "server/queries/capacity.h"

namespace prometheus {
class Histogram;
}  // namespace prometheus

namespace kerneltd {

// Counts and times the calls of one gRPC method or HTTP route. Thread-safe.
class CallMeter {
 public:
  using Clock = std::chrono::steady_clock;

  CallMeter(std::string transport, std::string method);
  ~CallMeter();

  void Record(absl::StatusCode code, Clock::time_point start);

 private:
  friend class Metrics;
  static constexpr size_t kStatusCodes =
      static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

  const std::string transport_;
  const std::string method_;
  std::array<std::atomic<uint64_t>, kStatusCodes> calls_{};
  std::unique_ptr<prometheus::Histogram> seconds_;
};

// What /metrics shows. Anyone may read it, so no label holds text that came from a request.
class Metrics {
 public:
  // The arguments must outlive this object.
  Metrics(const ModelHost& host, const Capacity& capacity) : host_(host), capacity_(capacity) {}

  // Only before serving starts. The meter lives as long as this object.
  CallMeter& AddMeter(std::string transport, std::string method);

  // In Prometheus's text format. Thread-safe, and never waits for the database.
  std::string Render() const;

 private:
  const ModelHost& host_;
  const Capacity& capacity_;
  std::deque<CallMeter> meters_;
};

}  // namespace kerneltd

#endif  // SERVER_METRICS_METRICS_H_
