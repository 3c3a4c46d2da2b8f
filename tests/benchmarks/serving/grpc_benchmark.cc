#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>

#include "server/jobs/backend_options.h"
#include "tests/benchmarks/serving/latency.h"

namespace kerneltd {
namespace {

struct Echo {
  static std::string Address(const ChildProcess& process) {
    Eventually([&] { return process.out().ends_with('\n'); });
    return "127.0.0.1:" + std::to_string(std::stoi(process.out()));
  }

  ChildProcess process{{KTD_ECHO_PROGRAM}};
  TestClient client{Address(process), "token"};
};

void OneSpotAgainstEcho(benchmark::State& state, const TestServerOptions& options) {
  ServedPut ours(options);
  Echo echo;
  CompareWithFloor(state, 50, PriceCall(ours.client, SpotsRequest(1)),
                   PriceCall(echo.client, SpotsRequest(1)));
}
BENCHMARK_CAPTURE(OneSpotAgainstEcho, defaults, {})->Iterations(300);
BENCHMARK_CAPTURE(OneSpotAgainstEcho, tokens_and_metrics,
                  {.flags = {"--http_listen=127.0.0.1:0"},
                   .environment = {"KTD_FULL_TOKENS=token"}})
    ->Iterations(300);

TimedCall StreamCall(TestClient& client) {
  const std::shared_ptr context = client.Context();
  const std::shared_ptr stream = client.queries().PriceStream(context.get());
  return [context, stream, request = SpotsRequest(1), reply = v1::PriceResponse()]() mutable {
    if (!stream->Write(request) || !stream->Read(&reply) || reply.has_error()) {
      throw std::runtime_error("the stream failed");
    }
  };
}

void StreamMessageAgainstEcho(benchmark::State& state) {
  ServedPut ours;
  Echo echo;
  CompareWithFloor(state, 50, StreamCall(ours.client), StreamCall(echo.client));
}
BENCHMARK(StreamMessageAgainstEcho)->Iterations(300);

void BatchAgainstEcho(benchmark::State& state) {
  const int spots = static_cast<int>(state.range(0));
  ServedPut ours;
  Echo echo;
  CompareWithFloor(state, std::max(1, 10'000 / spots), PriceCall(ours.client, SpotsRequest(spots)),
                   PriceCall(echo.client, SpotsRequest(spots)));
  state.counters["ns_per_spot"] = 1000 * state.counters["median_us"] / spots;
}
BENCHMARK(BatchAgainstEcho)->RangeMultiplier(10)->Range(100, 1'000'000)->Iterations(21);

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
      {.flags = {"--training_niceness=" + std::to_string(BackendOptions().training_niceness)}});
  const TimedCall price = PriceCall(ours.client, SpotsRequest(1));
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

// The pause is the one after which gRPC's callback threads would be asleep.
void OneSpotAfterAPause(benchmark::State& state) {
  ServedPut ours;
  const TimedCall price = PriceCall(ours.client, SpotsRequest(1));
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
