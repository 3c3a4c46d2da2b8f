#include "server/metrics/metrics.h"

#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <utility>
#include <vector>

namespace kerneltd {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

ClientMetric Sample(auto value, std::vector<ClientMetric::Label> labels = {}) {
  ClientMetric sample;
  sample.label = std::move(labels);
  // The family's type decides which of them is written.
  sample.counter.value = sample.gauge.value = static_cast<double>(value);
  return sample;
}

MetricFamily Gauge(const char* name, const char* help, auto value) {
  return {name, help, MetricType::Gauge, {Sample(value)}};
}

std::vector<MetricFamily> HostFamilies(const HostStatistics& now) {
  const auto counter = [](const char* name, const char* help, auto value) {
    return MetricFamily{name, help, MetricType::Counter, {Sample(value)}};
  };
  return {
      Gauge("ktd_store_up", "1 if the database took a write when last tried.", now.store_reachable),
      Gauge("ktd_jobs_queued", "Jobs waiting in the whole store.", now.jobs_queued),
      Gauge("ktd_jobs_running", "Jobs running on this server.", now.jobs_running),
      counter("ktd_jobs_submitted_total", "Jobs accepted.", now.jobs_submitted),
      {"ktd_jobs_ended_total",
       "Jobs ended, by state.",
       MetricType::Counter,
       {Sample(now.jobs_succeeded, {{"state", "succeeded"}}),
        Sample(now.jobs_failed, {{"state", "failed"}}),
        Sample(now.jobs_cancelled, {{"state", "cancelled"}})}},
      counter("ktd_jobs_recovered_total", "Jobs taken from a dead server.", now.jobs_recovered),
      counter("ktd_training_seconds_total", "Time spent training.", now.training_seconds),
      Gauge("ktd_cache_bytes", "Memory counted for loaded models.", now.cache_bytes),
      Gauge("ktd_cache_models", "Loaded models.", now.cache_models),
      counter("ktd_cache_hits_total", "Look-ups that found a loaded model.", now.cache_hits),
      counter("ktd_cache_misses_total", "Look-ups that had to load one.", now.cache_misses),
      counter("ktd_cache_evictions_total", "Models dropped for room.", now.cache_evictions),
  };
}

}  // namespace

CallMeter::CallMeter(std::string transport, std::string method)
    : transport_(std::move(transport)),
      method_(std::move(method)),
      // From a one-spot price to a wait for a long job.
      seconds_(std::make_unique<prometheus::Histogram>(prometheus::Histogram::BucketBoundaries{
          1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60})) {}

CallMeter::~CallMeter() = default;

void CallMeter::Record(absl::StatusCode code, Clock::time_point start) {
  calls_.at(static_cast<size_t>(code)).fetch_add(1, std::memory_order_relaxed);
  seconds_->Observe(std::chrono::duration<double>(Clock::now() - start).count());
}

CallMeter& Metrics::AddMeter(std::string transport, std::string method) {
  return meters_.emplace_back(std::move(transport), std::move(method));
}

std::string Metrics::Render() const {
  MetricFamily calls{"ktd_calls_total", "Calls ended, by status code.", MetricType::Counter};
  MetricFamily seconds{"ktd_call_seconds", "Time from a call's arrival to its end.",
                       MetricType::Histogram};
  for (const CallMeter& meter : meters_) {
    ClientMetric latency = meter.seconds_->Collect();
    if (latency.histogram.sample_count == 0) continue;
    latency.label = {{"transport", meter.transport_}, {"method", meter.method_}};
    for (size_t code = 0; code < meter.calls_.size(); ++code) {
      if (meter.calls_[code] == 0) continue;
      calls.metric.push_back(Sample(meter.calls_[code].load(), latency.label));
      calls.metric.back().label.push_back(
          {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))});
    }
    seconds.metric.push_back(std::move(latency));
  }
  std::vector<MetricFamily> families = HostFamilies(host_.Statistics());
  families.push_back(Gauge("ktd_in_flight_bytes", "Memory reserved for requests and replies.",
                           capacity_.memory.reserved()));
  families.push_back(
      Gauge("ktd_in_flight_limit_bytes", "The budget for that memory.", capacity_.memory.limit()));
  families.push_back(Gauge("ktd_queries_scheduled", "Queries that are running or wait for a core.",
                           capacity_.scheduler.size()));
  families.push_back(std::move(calls));
  families.push_back(std::move(seconds));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace kerneltd
