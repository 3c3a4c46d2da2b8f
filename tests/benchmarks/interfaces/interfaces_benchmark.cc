// Times each feature through each interface that offers it, and prints the rows worst first and
// then the manual's table. Arguments keep only the features whose names hold one of them, in any
// letter case.
//
// Each time is held against a floor, and against a full floor that adds what the interface cannot
// avoid:
// - gRPC and the stream: the work in process and an echo. In full, also reading or syncing the same
//   bytes on disk.
// - C++: the gRPC call.
// - HTTP: the gRPC call. In full, also converting the same numbers to and from text.
// - ktd: the gRPC call and `ktd --version`. In full, also that conversion, and syncing an export.
// - Python: the gRPC call. In full, the same call from a bare Python stub.

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "tests/benchmarks/interfaces/features.h"
#include "tests/benchmarks/interfaces/inputs.h"
#include "tests/benchmarks/interfaces/server_tuning.h"

namespace kerneltd {
namespace {

struct Feature {
  std::string name;
  std::string unit;
  // From small to large. The largest call takes up to a few tenths of a second.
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
  const auto evaluating = [&](const v1::TrainRequest& problem, const std::string& fields) {
    return [=, &desk](int rows) { return Evaluating(desk, problem, rows, fields); };
  };
  const auto simulating = [&](bool keep_paths) {
    return [=, &desk](int paths) { return Simulating(desk, Reservoir(12), paths, keep_paths); };
  };
  const auto chain = [&](auto make) {
    return [=, &desk](int rows) { return ChainPricing(desk, make(rows)); };
  };
  const std::vector<int> dates = {4, 60, 600};
  const std::vector<int> samples = {1000, 10'000, 100'000};
  const std::vector<int> rows = {1, 10'000, 100'000};
  const std::vector<int> options = {10, 1000, 10'000};
  const std::string five_greeks = "greeks: [1, 2, 3, 4, 5]";
  return {
      {"Train by expected TD", "dates", dates, training(FlatPut)},
      {"Train with dividends and curves", "dates", dates, training(DividendCall)},
      {"Train an American option", "dividends", {0, 3, 16}, training(AmericanPut)},
      {"Train under a smile", "dates", {4, 60}, training(BatesPut)},
      {"Train by online TD", "samples", samples, sampled(FlatPut(7), v1::METHOD_ONLINE_TD)},
      {"Train by least-squares TD", "samples", samples,
       sampled(FlatPut(7), v1::METHOD_LEAST_SQUARES_TD)},
      {"Train by KBRL", "samples", samples, sampled(Reservoir(0), v1::METHOD_KBRL)},
      {"Train a small basket", "assets", {2, 3}, training(BasketPut)},
      {"Train a sampled basket", "assets", {5, 30}, training(BasketPut)},
      {"Train on formulas", "steps", {2, 12, 120}, training(Reservoir)},
      {"Train with controls", "steps", {2, 12, 120}, training(ControlledReservoir)},
      {"Train on a log", "rows", samples, training(RecordedReservoir)},
      {"Train on a weighted log", "rows", samples, training(WeightedReservoir)},

      {"Price", "spots", {1, 100, 10'000, 100'000, 1'000'000}, pricing(FlatPut(17), "")},
      {"Price with five Greeks", "spots", rows, pricing(FlatPut(17), five_greeks)},
      {"Price between dates", "spots", rows, pricing(FlatPut(17), "at { years: 0.45 }")},
      {"Price with dividends and curves", "spots", rows, pricing(DividendCall(17), "")},
      {"Price an American option", "spots", rows,
       pricing(AmericanPut(3), "at { years: 0.45 } greeks: [1, 2]")},
      {"Price under a smile", "spots", rows, pricing(BatesPut(17), "greeks: [1, 2]")},
      {"Price a small basket with cross-gammas",
       "rows",
       {1, 100, 20'000},
       pricing(BasketPut(3), "greeks: [GREEK_DELTA, GREEK_CROSS_GAMMA]")},
      {"Price a sampled basket", "rows", {1, 100}, pricing(BasketPut(5), "at { years: 0.1 }")},
      {"Price a sampled basket approximately", "rows", rows,
       pricing(BasketPut(5), "approximate: true greeks: GREEK_DELTA")},
      {"Exercise regions", "dates", dates, [&](int size) { return Regions(desk, FlatPut(size)); }},
      {"American exercise regions",
       "dividends",
       {0, 3},
       [&](int size) { return Regions(desk, AmericanPut(size)); }},

      {"Evaluate formulas", "states", rows, evaluating(Reservoir(12), "")},
      {"Evaluate controls and the gradient",
       "states",
       {1, 1000, 30'000},
       evaluating(ControlledReservoir(12), "include_gradient: true")},
      {"Evaluate a recorded problem", "states", rows, evaluating(RecordedReservoir(10'000), "")},
      {"Simulate", "paths", {10, 1000, 30'000}, simulating(/*keep_paths=*/false)},
      {"Simulate and keep the paths", "paths", {1, 300, 10'000}, simulating(/*keep_paths=*/true)},

      {"Chain with counts", "rows", options, chain(ChainWithCounts)},
      {"Chain with dates", "rows", options, chain(ChainWithDates)},
      {"Chain of implied volatilities", "rows", options, chain(ChainOfPrices)},
      {"American chain", "rows", options, chain(AmericanChain)},
      {"A vendor's chain with bids and asks", "rows", options, chain(VendorExport)},
      {"A book with totals and scenarios", "rows", {10, 2000}, chain(Book)},
      {"Chain under a smile", "rows", {10, 300}, chain(SmileChain)},
      {"Calibrate", "quotes", {12, 200}, chain(ChainToCalibrate)},
      {"An option from its terms", "row", {1}, [&](int) { return Quoting(desk); }},

      {"Export", "dates", dates, [&](int size) { return Exporting(desk, FlatPut(size)); }},
      {"Import", "dates", dates, [&](int size) { return Importing(desk, FlatPut(size)); }},
      {"Cold load", "dates", dates, [](int size) { return ColdLoading(FlatPut(size)); }},
      {"List", "versions", {1, 100, 1000}, [&](int size) { return Listing(desk, size); }},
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
  const auto add = [&](Interface interface, const Run& run, double floor, double more) {
    if (!run) return;
    table.push_back(
        {feature.name, feature.unit, size, interface, seconds(run), floor, floor + more});
  };
  const double work = seconds(ways.in_process);
  const double call = seconds(ways.grpc);
  const double decimals = seconds(ways.decimals);
  add(Interface::kGrpc, ways.grpc, work + seconds(ways.echo), seconds(ways.disk));
  add(Interface::kStream, ways.stream, work + seconds(ways.stream_echo), 0);
  add(Interface::kLibrary, ways.library, call, 0);
  add(Interface::kHttpJson, ways.http_json, call, decimals);
  add(Interface::kHttpText, ways.http_text, call, decimals);
  add(Interface::kKtd, ways.ktd, call + seconds(start), decimals + seconds(ways.ktd_disk));
  if (ways.python.empty()) return;
  const auto [package, stub] = desk.TimePython(ways.python);
  table.push_back({feature.name, feature.unit, size, Interface::kPython, package, call, stub});
}

bool IsWanted(const Feature& feature, const std::vector<std::string>& words) {
  return words.empty() || std::ranges::any_of(words, [&](const std::string& word) {
           return absl::StrContains(absl::AsciiStrToLower(feature.name),
                                    absl::AsciiStrToLower(word));
         });
}

}  // namespace
}  // namespace kerneltd

int main(int argc, char** argv) {
  kerneltd::TuneLikeTheServer();
  kerneltd::Desk desk;
  std::vector<kerneltd::TableRow> table;
  for (const kerneltd::Feature& feature : kerneltd::Features(desk)) {
    if (!kerneltd::IsWanted(feature, {argv + 1, argv + argc})) continue;
    std::cerr << feature.name << '\n';
    for (const int size : feature.sizes) kerneltd::Measure(desk, feature, size, table);
  }
  kerneltd::PrintTables(std::move(table));
}
