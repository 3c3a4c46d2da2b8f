#include <benchmark/benchmark.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "core/markov/simulation/simulation.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// Trains from the problem to a model that answers. `tolerance` is a share of the values' size, as
// the counters are; zero leaves every option at its default.
void Solve(benchmark::State& state, const char* name, double tolerance) {
  const KnownProblem known = KnownProblem::Named(name);
  SolverOptions options;
  if (tolerance > 0) options.tolerance = tolerance * known.ValueSize();
  TrainedModel trained;
  for (auto _ : state) trained = Must(TrainModel(known.problem, options));
  state.counters["error"] = known.ErrorOf(trained) / known.ValueSize();
  state.counters["estimate"] = trained.summary.error_estimate / known.ValueSize();
}

#define SOLVE(name, tolerance) \
  BENCHMARK_CAPTURE(Solve, name, #name, tolerance)->Unit(benchmark::kMillisecond)->MinTime(0.2)
SOLVE(ar1, 0);
SOLVE(ar1_slow, 0);
SOLVE(perpetual_put, 0);
SOLVE(inventory, 0);
SOLVE(swing, 0);
SOLVE(cosine_4, 2e-3);
SOLVE(cosine_8, 6e-3);
SOLVE(quadratic_16, 1e-3);
SOLVE(abandonment, 0);
SOLVE(harvest, 0);
SOLVE(job_search, 0);
SOLVE(queue, 0);
SOLVE(replacement, 0);
SOLVE(two_queues, 0);
SOLVE(timing_2, 0);

// With no tolerance, all the samples are used.
void UseSamples(benchmark::State& state) {
  const KnownProblem known = KnownProblem::Named("inventory");
  const SolverOptions options{.samples = state.range()};
  for (auto _ : state) Must(TrainModel(known.problem, options));
}
BENCHMARK(UseSamples)
    ->RangeMultiplier(10)
    ->Range(100'000, 10'000'000)
    ->Unit(benchmark::kMillisecond);

// The longest that a cancellation would have waited in a run with default options.
void LongestSilence(benchmark::State& state, const char* name) {
  const KnownProblem known = KnownProblem::Named(name);
  std::clock_t last = std::clock();
  std::clock_t longest = 0;
  const TrainingContext context{[&](const Progress&) {
    const std::clock_t before = std::exchange(last, std::clock());
    longest = std::max(longest, last - before);
    return Directive::kContinue;
  }};
  for (auto _ : state) Must(TrainModel(known.problem, {}, context));
  state.counters["silence_ms"] = 1e3 * longest / CLOCKS_PER_SEC;
}
BENCHMARK_CAPTURE(LongestSilence, quadratic_16, "quadratic_16")
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(LongestSilence, two_queues, "two_queues")
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

// Values and actions for a batch of states in random order.
void Evaluate(benchmark::State& state, const char* name) {
  constexpr size_t kRows = 100'000;
  const KnownProblem known = KnownProblem::Named(name);
  const TrainedModel trained = Must(TrainModel(known.problem));
  const size_t width = known.states.size() / known.values.size();
  std::mt19937_64 random(1);
  std::vector<double> states;
  for (size_t i = 0; i < kRows * width; ++i) {
    states.push_back(known.states[random() % known.values.size() * width + i % width]);
  }
  std::vector<double> values(kRows);
  std::vector<int> actions(kRows);
  for (auto _ : state) Must(trained.model->evaluator()->Evaluate(0, states, {values, actions}));
  state.counters["per_state"] = {
      kRows, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

#define EVALUATE(name) \
  BENCHMARK_CAPTURE(Evaluate, name, #name)->Unit(benchmark::kMillisecond)->Iterations(20)
EVALUATE(ar1);
EVALUATE(inventory);
EVALUATE(swing);
EVALUATE(two_queues);
EVALUATE(timing_2);

// Paths from the last of the known states, on one thread.
void SimulatePolicy(benchmark::State& state, const char* name) {
  const KnownProblem known = KnownProblem::Named(name);
  const TrainedModel trained = Must(TrainModel(known.problem));
  const ControlledProcess process{known.problem, *trained.model->evaluator(),
                                  trained.model->kernels().regions};
  const SimulationPlan plan = WithDefaults(known.problem, {.paths = 10'000});
  const auto start = std::span(known.states).last(known.states.size() / known.values.size());
  double steps = 0;
  for (auto _ : state) {
    const Simulation simulation =
        Must(Simulate(process, plan, start, kSerialExecutor, absl::OkStatus));
    steps += simulation.estimates[0].mean_steps * static_cast<double>(plan.paths);
  }
  state.counters["steps"] = {steps, benchmark::Counter::kIsRate};
}

#define SIMULATE(name) BENCHMARK_CAPTURE(SimulatePolicy, name, #name)->Unit(benchmark::kMillisecond)
SIMULATE(inventory);
SIMULATE(swing);
SIMULATE(two_queues);
SIMULATE(timing_2);

}  // namespace
}  // namespace kerneltd
