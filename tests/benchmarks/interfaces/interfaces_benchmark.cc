// Times each feature through each interface that offers it, and prints the rows worst first. An
// argument keeps only the features whose names hold it.
//
// Each time is held against a floor, and against a full floor that adds what the interface cannot
// avoid:
// - gRPC and the stream: the work in process and an echo. In full, also reading or syncing the same
//   bytes on disk.
// - C++: the gRPC call.
// - HTTP: the gRPC call. In full, also converting the same numbers to and from text.
// - ktd: the gRPC call and `ktd --version`. In full, also that conversion, and syncing an export.
// - Python: the gRPC call. In full, the same call from a bare Python stub.

#include <iostream>
#include <string>
#include <vector>

#include "tests/benchmarks/interfaces/features.h"
#include "tests/benchmarks/interfaces/inputs.h"
#include "tests/benchmarks/interfaces/server_tuning.h"

namespace kerneltd {
namespace {

struct Feature {
  std::string name;
  // Small, usual, and ten times that.
  std::vector<int> sizes;
  std::function<Ways(int size)> ways;
};

std::vector<Feature> Features(Desk& desk) {
  const auto training = [&](auto problem) {
    return [=, &desk](int size) { return Training(desk, problem(size)); };
  };
  const auto sampled = [&](const v1::TrainRequest& problem, v1::Method method) {
    return training([=](int samples) { return Sampled(problem, method, samples); });
  };
  const auto pricing = [&](const v1::TrainRequest& option, const std::string& fields) {
    return [=, &desk](int rows) { return Pricing(desk, option, rows, fields); };
  };
  const auto evaluating = [&](const v1::TrainRequest& problem) {
    return [=, &desk](int rows) { return Evaluating(desk, problem, rows); };
  };
  const auto chain = [&](ChainKind kind) {
    return [=, &desk](int rows) { return ChainPricing(desk, Chain(kind, rows)); };
  };
  const std::vector<int> dates = {4, 60, 600};
  const std::vector<int> samples = {1000, 10'000, 100'000};
  const std::vector<int> rows = {1, 10'000, 100'000};
  const std::vector<int> options = {10, 1000, 10'000};
  return {
      {"train expected TD, dates", dates, training(FlatPut)},
      {"train dividends and curves, dates", dates, training(DividendCall)},
      {"train online TD, samples", samples, sampled(FlatPut(7), v1::METHOD_ONLINE_TD)},
      {"train least-squares TD, samples", samples,
       sampled(FlatPut(7), v1::METHOD_LEAST_SQUARES_TD)},
      {"train KBRL, samples", samples, sampled(Reservoir(0), v1::METHOD_KBRL)},
      {"train a basket, assets", {2, 3, 30}, training(BasketPut)},
      {"train formulas, steps", {2, 12, 120}, training(Reservoir)},
      {"train recorded, rows", samples, training(RecordedReservoir)},
      {"price, spots", {1, 100, 10'000, 100'000, 1'000'000}, pricing(FlatPut(17), "")},
      {"price with five Greeks, spots", rows, pricing(FlatPut(17), "greeks: [1, 2, 3, 4, 5]")},
      {"price between dates, spots", rows, pricing(FlatPut(17), "at { years: 0.45 }")},
      {"price dividends and curves, spots", rows, pricing(DividendCall(17), "")},
      {"price a basket, rows", rows, pricing(BasketPut(4), "greeks: GREEK_DELTA")},
      {"price a basket between dates, rows",
       {1, 10, 100},
       pricing(BasketPut(4), "at { years: 0.1 }")},
      {"exercise regions, dates", dates, [&](int size) { return Regions(desk, FlatPut(size)); }},
      {"evaluate formulas, states", rows, evaluating(Reservoir(12))},
      {"evaluate recorded, states", rows, evaluating(RecordedReservoir(10'000))},
      {"chain, rows", options, chain(ChainKind::kCounts)},
      {"chain with dates, rows", options, chain(ChainKind::kDates)},
      {"implied volatility, rows", options, chain(ChainKind::kMarketPrices)},
      {"export, dates", dates, [&](int size) { return Exporting(desk, FlatPut(size)); }},
      {"import, dates", dates, [&](int size) { return Importing(desk, FlatPut(size)); }},
      {"cold load, dates", dates, [](int size) { return ColdLoading(FlatPut(size)); }},
      {"list, versions", {1, 100, 1000}, [&](int size) { return Listing(desk, size); }},
  };
}

void Measure(Desk& desk, const Feature& feature, int size, std::vector<TableRow>& table) {
  const Ways ways = feature.ways(size);
  const Run start = ways.ktd ? desk.Ktd({"--version"}) : nullptr;
  const std::vector<const Run*> all = {
      &ways.in_process, &ways.echo, &ways.stream_echo, &ways.disk,    &ways.decimals,
      &ways.ktd_disk,   &ways.grpc, &ways.stream,      &ways.library, &ways.http_json,
      &ways.http_text,  &start,     &ways.ktd};
  const std::map<const Run*, double> best = BestSeconds(all);
  const auto seconds = [&](const Run& run) { return best.at(&run); };
  const auto add = [&](const char* interface, const Run& run, double floor, double more) {
    if (run) table.push_back({feature.name, size, interface, seconds(run), floor, floor + more});
  };
  const double work = seconds(ways.in_process);
  const double call = seconds(ways.grpc);
  const double decimals = seconds(ways.decimals);
  add("gRPC", ways.grpc, work + seconds(ways.echo), seconds(ways.disk));
  add("stream", ways.stream, work + seconds(ways.stream_echo), 0);
  add("C++", ways.library, call, 0);
  add("HTTP JSON", ways.http_json, call, decimals);
  add("HTTP text", ways.http_text, call, decimals);
  add("ktd", ways.ktd, call + seconds(start), decimals + seconds(ways.ktd_disk));
  if (ways.python.empty()) return;
  const auto [package, stub] = desk.TimePython(ways.python);
  table.push_back({feature.name, size, "Python", package, call, stub});
}

}  // namespace
}  // namespace kerneltd

int main(int argc, char** argv) {
  kerneltd::TuneLikeTheServer();
  kerneltd::Desk desk;
  std::vector<kerneltd::TableRow> table;
  for (const kerneltd::Feature& feature : kerneltd::Features(desk)) {
    if (argc > 1 && feature.name.find(argv[1]) == std::string::npos) continue;
    std::cerr << feature.name << '\n';
    for (const int size : feature.sizes) kerneltd::Measure(desk, feature, size, table);
  }
  kerneltd::PrintTable(std::move(table));
}
