#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/options/engines/sampled/sampled_option.h"
#include "core/support/columns.h"
#include "tests/benchmarks/baskets/peers.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

OptionProblem ArithmeticPut(size_t assets) { return BasketPut(Basket::kArithmetic, assets); }

void Once(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->Unit(benchmark::kMillisecond);
}

void ReportPeer(benchmark::State& state, const std::string& name, const PeerRun& peer, double exact,
                double error, double our_seconds) {
  state.counters[name + "_s"] = peer.SecondsTo(error);
  state.counters[name + "_ratio"] = peer.SecondsTo(error) / our_seconds;
  state.counters[name + "_bias"] = peer.value - exact;
  state.counters[name + "_bias_se"] = peer.standard_error;
}

// The time to a standard error of `error` in today's price. Ours includes the bounds and the whole
// region, and our measured `error` includes bias. The references are from much longer runs.
void AgainstPeers(benchmark::State& state, const OptionProblem& problem, double reference,
                  double error) {
  constexpr int kSeeds = 6;
  double seconds = 0;
  double squares = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (uint64_t seed = 0; seed < kSeeds; ++seed) {
      const double start = CpuSeconds();
      const Solution solution =
          Must(TrainBySampling(problem, {.seed = seed, .tolerance = 1.96 * error}));
      seconds += (CpuSeconds() - start) / kSeeds;
      squares += std::pow(*solution.summary.price - reference, 2) / kSeeds;
    }
  }
  state.counters["kerneltd_s"] = seconds;
  state.counters["error"] = std::sqrt(squares);
  ReportPeer(state, "stopt", StOptBasket(problem), reference, error, seconds);
  ReportPeer(state, "quantlib", QuantLibBasket(problem), reference, error, seconds);
}
BENCHMARK_CAPTURE(AgainstPeers, put_5, ArithmeticPut(5), 3.1020, 5e-4)->Apply(Once);
BENCHMARK_CAPTURE(AgainstPeers, put_10, ArithmeticPut(10), 2.5965, 5e-4)->Apply(Once);
BENCHMARK_CAPTURE(AgainstPeers, put_20, ArithmeticPut(20), 2.3205, 5e-4)->Apply(Once);
BENCHMARK_CAPTURE(AgainstPeers, max_call_5, MaxCall(5), 26.155, 5e-3)->Apply(Once);
BENCHMARK_CAPTURE(AgainstPeers, max_call_10, MaxCall(10), 38.365, 5e-3)->Apply(Once);
BENCHMARK_CAPTURE(AgainstPeers, max_call_20, MaxCall(20), 51.776, 5e-3)->Apply(Once);

// Our error is the root mean square over the region, and the peer's is at one state.
void SwingAgainstStOpt(benchmark::State& state) {
  const KnownProblem swing = KnownProblem::Named("swing");
  const double error = 3e-4 * swing.ValueSize();
  const double start = CpuSeconds();
  TrainedModel trained;
  for ([[maybe_unused]] auto iteration : state) {
    trained = Must(TrainModel(swing.problem, {.tolerance = error}));
  }
  const double seconds = CpuSeconds() - start;
  state.counters["kerneltd_s"] = seconds;
  state.counters["relative_error"] = swing.ErrorOf(trained) / swing.ValueSize();
  size_t row = 0;
  while (swing.states[2 * row + 1] != 10) ++row;
  ReportPeer(state, "stopt", StOptSwing(swing.states[2 * row]), swing.values[row], error, seconds);
}
BENCHMARK(SwingAgainstStOpt)->Apply(Once);

// The time to an interval this wide, and the longest that a cancellation would have waited.
void NarrowTo(benchmark::State& state, const OptionProblem& problem, double width) {
  double last = CpuSeconds();
  double silence = 0;
  const TrainingContext context = {[&](const Progress&) {
    const double before = std::exchange(last, CpuSeconds());
    silence = std::max(silence, last - before);
    return Directive::kContinue;
  }};
  Interval interval;
  for ([[maybe_unused]] auto iteration : state) {
    interval =
        *Must(TrainBySampling(problem, {.tolerance = width / 2}, context)).summary.price_interval;
  }
  state.counters["low"] = interval.low;
  state.counters["width"] = interval.width();
  state.counters["silence_ms"] = 1e3 * silence;
}
BENCHMARK_CAPTURE(NarrowTo, put_5, ArithmeticPut(5), 0.003)->Apply(Once);
BENCHMARK_CAPTURE(NarrowTo, put_20, ArithmeticPut(20), 0.003)->Apply(Once);
BENCHMARK_CAPTURE(NarrowTo, put_50, ArithmeticPut(50), 0.003)->Apply(Once);
BENCHMARK_CAPTURE(NarrowTo, max_call_5, MaxCall(5), 0.012)->Apply(Once);
BENCHMARK_CAPTURE(NarrowTo, max_call_20, MaxCall(20), 0.012)->Apply(Once);
BENCHMARK_CAPTURE(NarrowTo, max_call_50, MaxCall(50), 0.04)->Apply(Once);

// The share of 200 seeds whose interval holds the exact price, on small budgets.
void Coverage(benchmark::State& state, const OptionProblem& problem, SolverOptions options) {
  constexpr uint64_t kSeeds = 200;
  const OptionProblem equivalent = GeometricEquivalent(problem);
  // The max-call's price is known to a twentieth of the width of its intervals here.
  const double exact = problem.contract.basket == Basket::kMaximum
                           ? 26.155
                           : TrainedOption(equivalent).At(equivalent.market.assets[0].spot).price;
  double covered = 0;
  double width = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (options.seed = 0; options.seed < kSeeds; ++options.seed) {
      const Interval interval = *Must(TrainBySampling(problem, options)).summary.price_interval;
      covered += interval.Contains(exact) ? 1 : 0;
      width += interval.width();
    }
  }
  state.counters["coverage"] = covered / kSeeds;
  state.counters["width"] = width / kSeeds;
}
BENCHMARK_CAPTURE(Coverage, geometric_put_5, BasketPut(Basket::kGeometric, 5), SolverOptions{})
    ->Apply(Once);
BENCHMARK_CAPTURE(Coverage, max_call_5, MaxCall(5), SolverOptions{.samples = 16384})->Apply(Once);
BENCHMARK_CAPTURE(Coverage, online_td, FlatOption{}.Problem(),
                  (SolverOptions{.method = Method::kOnlineTd, .samples = 10'000}))
    ->Apply(Once);

// A batch of prices with deltas. Between dates the first approximate one also fits its band of
// time.
void Query(benchmark::State& state, const OptionProblem& problem, double time, Effort effort) {
  const size_t rows = effort == Effort::kFull ? 32 : 10'000;
  const SampledOption option(problem, {.tolerance = 0.006});
  std::vector<double> spots(rows * problem.market.assets.size());
  std::mt19937_64 random(1);
  for (double& spot : spots) spot = std::uniform_real_distribution(80.0, 120.0)(random);
  Columns values(3, rows);
  std::vector<double> deltas(spots.size());
  const auto decisions = std::make_unique<bool[]>(rows);
  const PriceColumns columns = {.price = values[0],
                                .continuation = values[1],
                                .intrinsic = values[2],
                                .exercise = {decisions.get(), rows},
                                .delta = deltas,
                                .effort = effort};
  const SchedulePosition when = Must(Locate(problem.contract, time));
  const double start = CpuSeconds();
  Must(option.pricer().Price(when, spots, columns));
  state.counters["first_s"] = CpuSeconds() - start;
  for ([[maybe_unused]] auto iteration : state) Must(option.pricer().Price(when, spots, columns));
  state.counters["row_s"] =
      benchmark::Counter(static_cast<double>(rows), benchmark::Counter::kIsIterationInvariantRate |
                                                        benchmark::Counter::kInvert);
}
BENCHMARK_CAPTURE(Query, put_5, ArithmeticPut(5), 0, Effort::kApproximate)->Iterations(50);
BENCHMARK_CAPTURE(Query, put_5_on_a_date, ArithmeticPut(5), 0.5, Effort::kApproximate)
    ->Iterations(50);
BENCHMARK_CAPTURE(Query, max_call_5, MaxCall(5), 0, Effort::kApproximate)->Iterations(50);
BENCHMARK_CAPTURE(Query, put_5_between_dates, ArithmeticPut(5), 0.43, Effort::kApproximate)
    ->Iterations(50);
BENCHMARK_CAPTURE(Query, max_call_5_between_dates, MaxCall(5), 0.43, Effort::kApproximate)
    ->Iterations(50);
BENCHMARK_CAPTURE(Query, put_5_in_full, ArithmeticPut(5), 0.4, Effort::kFull)->Iterations(50);
BENCHMARK_CAPTURE(Query, max_call_5_in_full, MaxCall(5), 0, Effort::kFull)->Iterations(10);

// Every asset's vega, and rho, at today's spots.
void VegaAndRho(benchmark::State& state, const OptionProblem& problem) {
  const SampledOption option(problem, {.tolerance = 0.006});
  for ([[maybe_unused]] auto iteration : state) option.WithVegaAndRho(SpotsOf(problem));
}
BENCHMARK_CAPTURE(VegaAndRho, put_5, ArithmeticPut(5))->Iterations(10);
BENCHMARK_CAPTURE(VegaAndRho, max_call_5, MaxCall(5))->Iterations(10);

}  // namespace
}  // namespace kerneltd
