// Stored models: very many, and very large.

#include <fstream>

#include "tests/benchmarks/store/store_benchmarking.h"
#include "tests/support/store/store_client.h"
#include "tests/support/store/test_host.h"

namespace kerneltd {
namespace {

double ResidentMebibytes(TestServer& server) {
  std::ifstream status("/proc/" + std::to_string(server.process().pid()) + "/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

std::string NameOf(int model) { return "put-" + std::to_string(model); }

// Targets: with 100,000 models the server starts in under a second, and its memory stays within
// the cache's bound however many are queried.
void ManyModels(benchmark::State& state) {
  constexpr int kModels = 100'000;
  constexpr int kClients = 16;
  constexpr int kCacheMebibytes = 64;
  const DurableStore store(DurableStore::kSqlite);
  {
    TestHost host(store.location(), {.cache_bytes = 1});
    host.Train(PutRequest(NameOf(0), 100, 4));
    const std::string file = Must(host.models().Export(NameVersion(NameOf(0))));
    InParallel(kClients, [&](int client) {
      for (int model = client + 1; model < kModels; model += kClients) {
        Must(host.models().Import(NameOf(model), file));
      }
    });
  }
  for (auto _ : state) {
    std::optional<TestServer> server;
    state.counters["first_price_s"] = SecondsOf([&] {
      server.emplace(
          TestServerOptions{.store = store.location(),
                            .flags = {"--cache_bytes=" + std::to_string(kCacheMebibytes) + "MiB"}});
      Must(StoreClient(*server).Price(NameOf(0)));
    });
    const double at_start = ResidentMebibytes(*server);
    StoreClient client(*server);
    state.counters["cold_prices_per_s"] =
        kModels / SecondsOf([&] {
          InParallel(kClients, [&](int first) {
            for (int model = first; model < kModels; model += kClients) {
              Must(client.Price(NameOf(model)));
            }
          });
        });
    state.counters["growth_over_cache"] = (ResidentMebibytes(*server) - at_start) / kCacheMebibytes;

    auto request = ParseText<v1::ListModelsRequest>("page_size: 1000");
    state.counters["list_all_s"] = SecondsOf([&] {
      do {
        request.set_page_token(
            Must(client.Call(&v1::ModelService::Stub::ListModels, request)).next_page_token());
      } while (!request.page_token().empty());
    });
  }
}
BENCHMARK(ManyModels)->Apply(Once);

// In process, on a put with as many dates as the argument.
void OneModel(benchmark::State& state, DurableStore::Kind kind) {
  const DurableStore store(kind);
  // Nothing fits this cache but the model last asked for, so each load below is cold.
  TestHost host(store.location(), {.cache_bytes = 1});
  host.Train(PutRequest("put", 100, static_cast<int>(state.range(0))));
  double exporting = 0;
  double importing = 0;
  double loading = 0;
  std::string file;
  for (auto _ : state) {
    exporting += SecondsOf([&] { file = Must(host.models().Export(NameVersion("put"))); });
    importing += SecondsOf([&] { Must(host.models().Import("copy", file)); });
    loading += SecondsOf([&] { Must(host->LoadModel("copy", 0)); });
    Must(host.Delete("copy", "all_versions: true"));
  }
  const auto mean_ms = [](double seconds) {
    return benchmark::Counter(1e3 * seconds, benchmark::Counter::kAvgIterations);
  };
  state.counters["file_MB"] = 1e-6 * static_cast<double>(file.size());
  state.counters["export_ms"] = mean_ms(exporting);
  state.counters["import_ms"] = mean_ms(importing);
  state.counters["cold_load_ms"] = mean_ms(loading);
}
void SmallAndLarge(benchmark::internal::Benchmark* scenario) {
  scenario->Arg(12)->Arg(5000)->Iterations(3)->UseRealTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(OneModel, sqlite, DurableStore::kSqlite)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(OneModel, postgres, DurableStore::kPostgres)->Apply(SmallAndLarge);

}  // namespace
}  // namespace kerneltd
