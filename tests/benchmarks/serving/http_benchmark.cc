#include <stdexcept>
#include <string>

#include "tests/benchmarks/serving/latency.h"
#include "tests/support/server/loopback_connection.h"

namespace kerneltd {
namespace {

// A GET on a connection that stays open.
TimedCall GetCall(const TestServer& server, const std::string& target) {
  return [connection = std::make_shared<LoopbackConnection>(server.http_address()),
          request = "GET " + target + " HTTP/1.1\r\nHost: localhost\r\n\r\n"] {
    connection->Send(request);
    const std::string first = connection->Receive();
    if (!first.starts_with("HTTP/1.1 200")) throw std::runtime_error(first);
    const std::string length = "Content-Length: ";
    const size_t size = first.find("\r\n\r\n") + 4 +
                        std::stoul(first.substr(first.find(length) + length.size(), 20));
    for (size_t received = first.size(); received < size;) {
      const size_t more = connection->Receive().size();
      if (more == 0) throw std::runtime_error("the reply was cut short");
      received += more;
    }
  };
}

const TestServerOptions kWithHttp = {.flags = {"--http_listen=127.0.0.1:0"}};

void HttpNumberAgainstFixedReply(benchmark::State& state) {
  const ServedPut ours(kWithHttp);
  CompareWithFloor(state, 50, GetCall(ours.server, "/v1/price?model=put&spot=101.5"),
                   GetCall(ours.server, "/healthz"));
}
BENCHMARK(HttpNumberAgainstFixedReply)->Iterations(200);

void HttpBatchAgainstGrpc(benchmark::State& state, const std::string& route) {
  const int spots = static_cast<int>(state.range(0));
  ServedPut ours(kWithHttp);
  const std::string query = "?model=put&from=90&to=130&step=" + std::to_string(40.0 / spots);
  CompareWithFloor(state, std::max(1, 5000 / spots), GetCall(ours.server, route + query),
                   PriceCall(ours.client, SpotsRequest(spots + 1)));
  state.counters["ns_per_spot"] = 1000 * state.counters["median_us"] / spots;
}
BENCHMARK_CAPTURE(HttpBatchAgainstGrpc, csv, "/v1/ladder")->Arg(100)->Arg(100'000)->Iterations(11);
BENCHMARK_CAPTURE(HttpBatchAgainstGrpc, json, "/v1/json/price")
    ->Arg(100)
    ->Arg(100'000)
    ->Iterations(11);

}  // namespace
}  // namespace kerneltd
