// The queue, through the real server.

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "tests/benchmarks/store/store_benchmarking.h"
#include "tests/support/store/store_client.h"

namespace kerneltd {
namespace {

void MustSucceed(const v1::Job& job) {
  if (job.state() != v1::JOB_STATE_SUCCEEDED) throw std::runtime_error(job.DebugString());
}

// Target: 500 a second on SQLite, with 16 clients that each wait for one job before the next.
void SmallJobs(benchmark::State& state, DurableStore::Kind kind) {
  constexpr int kClients = 16;
  constexpr int kJobsEach = 200;
  const DurableStore store(kind);
  const TestServer server({.store = store.location(), .flags = {"--training_niceness=10"}});
  const auto train = [&](int index) {
    TestClient client(server.address());
    for (int job = 0; job < kJobsEach; ++job) {
      const std::string name = "put-" + std::to_string(index * kJobsEach + job);
      v1::TrainRequest request = PutRequest(name, 80 + job % 40);
      request.set_request_id(name);
      MustSucceed(Must(client.TrainAndWait(request)));
    }
  };
  for (auto _ : state) {
    state.counters["jobs_per_s"] =
        kClients * kJobsEach / SecondsOf([&] { InParallel(kClients, train); });
    state.counters["lone_job_ms"] = 1e3 * SecondsOf([&] { train(kClients); }) / kJobsEach;
  }
}
BENCHMARK_CAPTURE(SmallJobs, sqlite, DurableStore::kSqlite)->Apply(Once);
BENCHMARK_CAPTURE(SmallJobs, postgres, DurableStore::kPostgres)->Apply(Once);

// Target: two one-core replicas train 1.7 times as many one-second jobs as one.
void TwoReplicas(benchmark::State& state) {
  constexpr int kJobsPerReplica = 4;
  if (std::thread::hardware_concurrency() < 2) return state.SkipWithError("needs two cores");
  const DurableStore store(DurableStore::kPostgres);
  const TestServer first({.store = store.location(), .prefix = {"taskset", "-c", "0"}});
  StoreClient client(first);
  // A fixed amount of work, not a time limit, so that sharing a core would show.
  v1::TrainRequest request = EndlessRequest("put");
  request.mutable_solver()->set_samples(200'000);
  double job_seconds = 0;
  for (int calibration = 0; calibration < 3; ++calibration) {
    job_seconds = Must(client.TrainAndWait(request)).summary().training_seconds();
    request.mutable_solver()->set_samples(request.solver().samples() / job_seconds);
  }
  const auto jobs_per_second = [&](int count) {
    return count / SecondsOf([&] {
             std::vector<v1::Job> jobs(count);
             for (v1::Job& job : jobs) job = client.Submit(request);
             for (const v1::Job& job : jobs) MustSucceed(client.Wait(job));
           });
  };
  for (auto _ : state) {
    const double one = jobs_per_second(kJobsPerReplica);
    const TestServer second({.store = store.location(), .prefix = {"taskset", "-c", "1"}});
    state.counters["two_over_one"] = jobs_per_second(2 * kJobsPerReplica) / one;
    state.counters["job_s"] = 1 / one;
  }
}
BENCHMARK(TwoReplicas)->Apply(Once);

// Targets: a change shows on another replica within 200 ms, and a dead replica's job is taken over
// within 15 s.
void AcrossReplicas(benchmark::State& state) {
  const DurableStore store(DurableStore::kPostgres);
  TestServer first({.store = store.location()});
  const TestServer second({.store = store.location(), .flags = {"--workers=0"}});
  StoreClient writer(first);
  StoreClient reader(second);
  const auto seconds_until_served = [&](uint32_t version) {
    return SecondsOf(
        [&] { Eventually([&] { return Must(reader.Price("put")).version() == version; }); });
  };
  for (auto _ : state) {
    MustSucceed(Must(writer.TrainAndWait(PutRequest("put"))));
    auto deletion = ParseText<v1::DeleteModelRequest>("model: 'put'");
    double slowest = 0;
    for (int round = 0; round < 20; ++round) {
      deletion.set_version(Must(writer.TrainAndWait(PutRequest("put"))).version());
      slowest = std::max(slowest, seconds_until_served(deletion.version()));
      Must(writer.Call(&v1::ModelService::Stub::DeleteModel, deletion));
      slowest = std::max(slowest, seconds_until_served(1));
    }
    state.counters["slowest_change_ms"] = 1e3 * slowest;

    writer.StartsRunning(writer.Submit(EndlessRequest("long")));
    const TestServer heir({.store = store.location()});
    first.Kill();
    state.counters["takeover_s"] =
        SecondsOf([&] { Eventually([&] { return Logs(heir, "state=running attempt=2"); }); });
  }
}
BENCHMARK(AcrossReplicas)->Apply(Once);

}  // namespace
}  // namespace kerneltd
