#ifndef TESTS_BENCHMARKS_SERVING_LATENCY_H_
#define TESTS_BENCHMARKS_SERVING_LATENCY_H_

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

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

// Reports both medians and their ratio. The two take turns, so that they meet the same machine.
inline void CompareWithFloor(benchmark::State& state, int calls_a_turn, const TimedCall& ours,
                             const TimedCall& floor) {
  Latencies our_times;
  Latencies floor_times;
  for (auto _ : state) {
    our_times.Sample(calls_a_turn, ours);
    floor_times.Sample(calls_a_turn, floor);
  }
  state.counters["median_us"] = our_times.Microseconds(0.5);
  state.counters["floor_us"] = floor_times.Microseconds(0.5);
  state.counters["over_floor"] = our_times.Microseconds(0.5) / floor_times.Microseconds(0.5);
}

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

// Spots from 90 to 130 for the model "put".
inline v1::PriceRequest SpotsRequest(int spots) {
  v1::PriceRequest request;
  request.set_model("put");
  for (int row = 0; row < spots; ++row) request.add_spots(90 + 40 * (row + 0.5) / spots);
  return request;
}

inline TimedCall PriceCall(TestClient& client, v1::PriceRequest request) {
  return [&client, request = std::move(request)] {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer token");
    v1::PriceResponse response;
    Must(FromGrpc(client.queries().Price(&context, request, &response)));
  };
}

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_SERVING_LATENCY_H_
