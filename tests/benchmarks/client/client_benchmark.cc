// Holds each client against the raw gRPC call that it makes. A `_ratio` is the client's time over
// that call's.

#include <benchmark/benchmark.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "client/client.h"
#include "tests/benchmarks/race.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using Queries = v1::QueryService::Stub;

// A server that holds the model "put".
struct Desk {
  Desk() { Must(raw.TrainAndWait(PutRequest("put"))); }

  // Runs ktd, as a process of its own, into a file.
  void Ktd(std::vector<std::string> words) {
    words.insert(words.begin(), {KTD_PROGRAM, "--address", server.address()});
    ChildProcess ktd(words);
    if (ktd.Wait() != 0) throw std::runtime_error(ktd.err());
  }

  TestServer server;
  TestClient raw{server.address()};
  ScratchDirectory files;
};

void LibraryOneSpot(benchmark::State& state) {
  Desk desk;
  const Client client = Must(Client::Create({.address = desk.server.address()}));
  const auto stream = client.OpenPriceStream();
  const auto request = ParseText<v1::PriceRequest>("model: 'put' spots: 100");
  Race(state, {{"call", [&] { Must(desk.raw.Call(&Queries::Price, request)); }, 50},
               {"library", [&] { Must(client.Price(request)); }, 50},
               {"stream", [&] { Must(stream->Price(request)); }, 50}});
}
BENCHMARK(LibraryOneSpot)->Iterations(30);

// Here the floor is a process that loads the same libraries and does nothing.
void KtdOneSpot(benchmark::State& state) {
  Desk desk;
  Race(state, {{"start", [&] { desk.Ktd({"--version"}); }},
               {"price", [&] { desk.Ktd({"price", "put", "--spot=100"}); }}});
}
BENCHMARK(KtdOneSpot)->Iterations(20);

void KtdPriceFile(benchmark::State& state) {
  Desk desk;
  auto request = ParseText<v1::PriceRequest>("model: 'put'");
  std::string text = "spot\n";
  for (int row = 0; row < state.range(0); ++row) {
    request.add_spots(60 + row % 8000 / 100.0);
    absl::StrAppend(&text, request.spots(row), "\n");
  }
  const std::string file = desk.files.Write("spots.csv", text);
  Race(state, {{"call", [&] { Must(desk.raw.Call(&Queries::Price, request)); }},
               {"ktd", [&] { desk.Ktd({"price", "put", file}); }}});
}
BENCHMARK(KtdPriceFile)->Arg(100'000)->Arg(1'000'000)->Iterations(3);

// A chain with a smile. Each row has 12 to 50 exercise times: a count, or if `dated` weekly dates.
void KtdChain(benchmark::State& state) {
  const bool dated = state.range(1) != 0;
  Desk desk;
  auto request = ParseText<v1::PriceChainRequest>(
      "market { valuation_date: '2027-01-04' rate: 0.05 assets { spot: 100 } }");
  std::string text = "right,strike,volatility,expiry,exercise_count,exercise_dates\n";
  for (int row = 0; row < state.range(0); ++row) {
    const double strike = 70 + row % 6007 / 100.0;
    const int weeks = 12 + row % 39;
    v1::PriceChainRequest::Row& option = *request.add_rows();
    option.set_volatility(0.2 + 1e-4 * (strike - 100) * (strike - 100));
    v1::Contract& contract = *option.mutable_contract();
    contract.set_right(v1::RIGHT_PUT);
    contract.set_strike(strike);
    absl::StrAppendFormat(&text, "put,%.2f,%.8f,", strike, option.volatility());
    if (!dated) {
      contract.mutable_expiry()->set_years(weeks / 50.0);
      contract.set_exercise_count(weeks);
      absl::StrAppend(&text, weeks / 50.0, ",", weeks, ",\n");
      continue;
    }
    const auto date = [](int week) {
      return absl::FormatCivilTime(absl::CivilDay(2027, 1, 4) + 7 * week);
    };
    contract.mutable_expiry()->set_date(date(weeks));
    absl::StrAppend(&text, date(weeks), ",,");
    for (int week = 1; week <= weeks; ++week) {
      contract.add_exercise_times()->set_date(date(week));
      absl::StrAppend(&text, date(week), week < weeks ? " " : "\n");
    }
  }
  const std::string file = desk.files.Write("chain.csv", text);
  Race(state,
       {{"call", [&] { Must(desk.raw.Call(&Queries::PriceChain, request)); }},
        {"ktd", [&] {
           desk.Ktd({"chain", file, "--spot=100", "--rate=0.05", "--valuation_date=2027-01-04"});
         }}});
}
BENCHMARK(KtdChain)
    ->ArgNames({"rows", "dated"})
    ->Args({2'000, 1})
    ->Args({100'000, 0})
    ->Args({100'000, 1})
    ->Iterations(3);

// The script prints the name and value of each counter.
void Python(benchmark::State& state, const char* race) {
  Desk desk;
  for ([[maybe_unused]] auto iteration : state) {
    const CommandResult result =
        RunCommand({KTD_PYTHON, KTD_SOURCE_DIR "/tests/benchmarks/client/races.py", race,
                    desk.server.address()},
                   {"PYTHONPATH=" KTD_PYTHON_PATH});
    if (result.exit_code != 0) throw std::runtime_error(result.err);
    std::istringstream counters(result.out);
    for (std::string name; counters >> name;) counters >> state.counters[name].value;
  }
}
BENCHMARK_CAPTURE(Python, OneSpot, "one_spot")->Iterations(1);
BENCHMARK_CAPTURE(Python, MillionSpots, "million_spots")->Iterations(1);
BENCHMARK_CAPTURE(Python, MillionStates, "million_states")->Iterations(1);
BENCHMARK_CAPTURE(Python, Chain, "chain")->Iterations(1);

}  // namespace
}  // namespace kerneltd
