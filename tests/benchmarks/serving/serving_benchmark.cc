// A short call's latency under what else a server does. interfaces_benchmark has the quiet
// server's.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/jobs/host_options.h"
#include "tests/support/server/background_calls.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using TimedCall = std::function<void()>;

// Wall-clock times of calls made one at a time.
class Latencies {
 public:
  void Sample(int calls, const TimedCall& call) {
    for (int count = 0; count < calls; ++count) {
      const auto start = std::chrono::steady_clock::now();
      call();
      const auto elapsed = std::chrono::steady_clock::now() - start;
      microseconds_.push_back(std::chrono::duration<double, std::micro>(elapsed).count());
    }
  }

  double Microseconds(double quantile) {
    std::ranges::sort(microseconds_);
    return microseconds_[static_cast<size_t>(quantile * (microseconds_.size() - 1))];
  }

 private:
  std::vector<double> microseconds_;
};

// The real server with a model named "put", and a client whose token is "token".
struct ServedPut {
  explicit ServedPut(TestServerOptions options = {}) : server(std::move(options)) {
    // So that the client's own time does not hide the server's.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    Must(client.TrainAndWait(PutRequest("put")));
  }

  TestServer server;
  TestClient client{server.address(), "token"};
};

TimedCall PriceCall(TestClient& client) {
  return [&client, request = ParseText<v1::PriceRequest>("model: 'put' spots: 110")] {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer token");
    v1::PriceResponse response;
    Must(FromGrpc(client.queries().Price(&context, request, &response)));
  };
}

void OneSpotWithTokensAndMetrics(benchmark::State& state) {
  ServedPut plain;
  ServedPut guarded(
      {.flags = {"--http_listen=127.0.0.1:0"}, .environment = {"KTD_FULL_TOKENS=token"}});
  Latencies plain_times;
  Latencies guarded_times;
  for (auto _ : state) {
    plain_times.Sample(50, PriceCall(plain.client));
    guarded_times.Sample(50, PriceCall(guarded.client));
  }
  state.counters["median_us"] = guarded_times.Microseconds(0.5);
  state.counters["over_plain"] = guarded_times.Microseconds(0.5) / plain_times.Microseconds(0.5);
}
BENCHMARK(OneSpotWithTokensAndMetrics)->Iterations(300);

// Keeps every worker on a long job, and publishes versions of the model that is being priced.
class TrainingLoad {
 public:
  explicit TrainingLoad(const TestServer& server) : client_(server.address()) {
    for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core) {
      Must(client_.Call(&v1::TrainingService::Stub::Train, EndlessRequest("long")));
    }
    publisher_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++published_) {
        Must(client_.TrainAndWait(PutRequest("put")));
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    });
    Eventually([this] { return published_ > 2; });
  }

  ~TrainingLoad() {
    Must(client_.Call(&v1::ModelService::Stub::DeleteModel,
                      ParseText<v1::DeleteModelRequest>("model: 'long' all_versions: true")));
  }

  int published() const { return published_; }

 private:
  TestClient client_;
  std::atomic<int> published_ = 0;
  std::jthread publisher_;
};

void OneSpotWhileTraining(benchmark::State& state) {
  constexpr int kCallsATurn = 8000;
  ServedPut ours(
      {.flags = {"--training_niceness=" + std::to_string(HostOptions().training_niceness)}});
  const TimedCall price = PriceCall(ours.client);
  Latencies idle;
  Latencies busy;
  for (auto _ : state) {
    idle.Sample(kCallsATurn, price);
    {
      const TrainingLoad load(ours.server);
      busy.Sample(kCallsATurn, price);
      state.counters["published"] += load.published();
    }
    // A cancelled job stops within 100 ms.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  state.counters["idle_median_us"] = idle.Microseconds(0.5);
  state.counters["idle_p99_us"] = idle.Microseconds(0.99);
  state.counters["median_over_idle"] = busy.Microseconds(0.5) / idle.Microseconds(0.5);
  state.counters["p99_over_idle"] = busy.Microseconds(0.99) / idle.Microseconds(0.99);
}
BENCHMARK(OneSpotWhileTraining)->Iterations(4);

// A chain of one row and a batch of 10,000 spots are too long for a network thread, so unlike one
// spot they compete with the long chains for the query cores.
void ShortCallsBesideTwelveLongOnes(benchmark::State& state) {
  using Queries = v1::QueryService::Stub;
  constexpr int kCallsATurn = 200;
  ServedPut ours;
  const v1::PriceChainRequest row = PutChain(1, 12);
  auto batch = ParseText<v1::PriceRequest>("model: 'put'");
  batch.mutable_spots()->Resize(10'000, 110);
  const std::map<std::string, TimedCall> calls = {
      {"spot", PriceCall(ours.client)},
      {"row", [&] { Must(ours.client.Call(&Queries::PriceChain, row)); }},
      {"batch", [&] { Must(ours.client.Call(&Queries::Price, batch)); }}};
  std::map<std::string, Latencies> times;
  for (auto _ : state) {
    for (const auto& [name, call] : calls) times[name + "_idle"].Sample(kCallsATurn, call);
    {
      const BackgroundCalls chains(ours.server.address(), 12, &Queries::PriceChain,
                                   PutChain(20'000, 1000));
      std::this_thread::sleep_for(std::chrono::seconds(1));
      for (const auto& [name, call] : calls) times[name].Sample(kCallsATurn, call);
      if (!chains.outcomes().empty()) state.SkipWithError("a long chain ended early");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  for (auto& [name, latencies] : times) {
    state.counters[name + "_median_us"] = latencies.Microseconds(0.5);
    state.counters[name + "_p99_us"] = latencies.Microseconds(0.99);
  }
}
BENCHMARK(ShortCallsBesideTwelveLongOnes)->Iterations(5);

// The pause is the one after which gRPC's callback threads would be asleep.
void OneSpotAfterAPause(benchmark::State& state) {
  ServedPut ours;
  const TimedCall price = PriceCall(ours.client);
  Latencies times;
  for (auto _ : state) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1030));
    times.Sample(1, price);
  }
  state.counters["slowest_us"] = times.Microseconds(1);
}
BENCHMARK(OneSpotAfterAPause)->Iterations(8);

}  // namespace
}  // namespace kerneltd
