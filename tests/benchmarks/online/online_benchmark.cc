#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/recorded/recorded_rows.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/benchmarks/online/tile_sarsa.h"
#include "tests/benchmarks/race.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/recorded/records.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

double CpuSecondsOf(const std::function<void()>& work) {
  const double start = CpuSeconds();
  work();
  return CpuSeconds() - start;
}

// The best of a few laps at a size and at ten times it. Times are whole trainings, with the pilot
// simulation and the error estimate. `items` is the number of updates or rows at the larger size.
void Scaling(benchmark::State& state, const std::function<void(bool large)>& train, double items) {
  std::array best = {kInfinity, kInfinity};
  for ([[maybe_unused]] auto iteration : state) {
    for (const bool large : {false, true}) {
      best[large] = std::min(best[large], CpuSecondsOf([&] { train(large); }));
    }
  }
  state.counters["large_s"] = best[1];
  state.counters["items_per_s"] = items / best[1];
  state.counters["tenfold_ratio"] = best[1] / best[0];
}

void Sampled(benchmark::State& state, const Problem& problem, Method method, uint64_t samples,
             int steps = 1) {
  size_t kernels = 0;
  const auto train = [&](bool large) {
    const SolverOptions options{.method = method, .samples = large ? samples : samples / 10};
    kernels = CentreCount(Must(Train(problem, options)).model.continuation[0]);
  };
  Scaling(state, train, static_cast<double>(samples) * steps);
  state.counters["kernels"] = static_cast<double>(kernels);
}

void OnlineTd(benchmark::State& state, const char* name, uint64_t samples) {
  Sampled(state, KnownProblem::Named(name).problem, Method::kOnlineTd, samples);
}
BENCHMARK_CAPTURE(OnlineTd, ar1, "ar1", 10'000'000)->Iterations(2);
BENCHMARK_CAPTURE(OnlineTd, inventory, "inventory", 5'000'000)->Iterations(2);
BENCHMARK_CAPTURE(OnlineTd, two_dimensions, "timing_2", 5'000'000)->Iterations(2);
BENCHMARK_CAPTURE(OnlineTd, dictionary, "cosine_4", 5'000'000)->Iterations(1);

// The time includes the price interval.
void OnlineTdPut(benchmark::State& state) {
  Sampled(state, FlatOption{.times = EqualTimes(1, 10)}.Problem(), Method::kOnlineTd, 1'000'000,
          10);
}
BENCHMARK(OnlineTdPut)->Iterations(2);

void KbrlMountainCar(benchmark::State& state) {
  Sampled(state, KnownProblem::Named("mountain_car").problem, Method::kKbrl, 2'000'000);
}
BENCHMARK(KbrlMountainCar)->Iterations(2);

void Recorded(benchmark::State& state, const std::function<RecordedProblem(size_t)>& record) {
  const std::array<Problem, 2> problems = {record(100'000), record(1'000'000)};
  Scaling(state, [&](bool large) { Must(Train(problems[large], {})); }, 1e6);
}
BENCHMARK_CAPTURE(Recorded, ar1, [](size_t rows) {
  return RecordAutoregression(rows);
})->Iterations(2);
BENCHMARK_CAPTURE(Recorded, ar4, [](size_t rows) {
  return RecordAutoregression(rows, 4);
})->Iterations(2);
BENCHMARK_CAPTURE(Recorded, mountain_car, [](size_t rows) {
  return RecordMountainCar(rows);
})->Iterations(1);

void EvaluateMountainCar(benchmark::State& state) {
  const RecordedProblem record = RecordMountainCar(10'000);
  std::vector<double> states;
  for (size_t row = 0; row < record.rows->size(); ++row) {
    states.insert(states.end(), {record.rows->states[0][row], record.rows->states[1][row]});
  }
  const Problem problem = KnownProblem::Named("mountain_car").problem;
  std::vector<Contender> contenders;
  for (const Method method : {Method::kKbrl, Method::kOnlineTd}) {
    const TrainedModel trained = Must(TrainModel(problem, {.method = method, .samples = 1 << 21}));
    contenders.push_back({method == Method::kKbrl ? "kbrl" : "online_td",
                          [&, trained] { trained.Values(states); }, 1, 10'000});
  }
  Race(state, contenders);
}
BENCHMARK(EvaluateMountainCar)->Iterations(20);

// Policies within these percentages of the fewest steps.
constexpr std::array kQualities = {5, 3, 1};
// For each quality, the training time of the first policy that has it.
using Times = std::array<double, kQualities.size()>;
constexpr double kPatienceSeconds = 1;
constexpr Times kNever = {kInfinity, kInfinity, kInfinity};

void Score(const CarPolicy& policy, double seconds, Times& times) {
  const double excess = 100 * (MeanStepsFromValley(policy) / kFewestCarSteps - 1);
  for (size_t i = 0; i < times.size(); ++i) {
    if (excess <= kQualities[i]) times[i] = std::min(times[i], seconds);
  }
}

Times MedianOverSeeds(const std::function<Times(uint64_t seed)>& run) {
  std::array runs = {run(0), run(1), run(2)};
  Times medians;
  for (size_t i = 0; i < medians.size(); ++i) {
    std::ranges::sort(runs, {}, [&](const Times& times) { return times[i]; });
    medians[i] = runs[1][i];
  }
  return medians;
}

Times OurTimes(Method method, uint64_t seed) {
  const Problem problem = KnownProblem::Named("mountain_car").problem;
  Times times = kNever;
  double seconds = 0;
  for (uint64_t samples = 1024; seconds < kPatienceSeconds && times.back() == kInfinity;
       samples += samples / 2) {
    absl::StatusOr<TrainedModel> trained;
    seconds = CpuSecondsOf([&] {
      trained = TrainModel(problem, {.method = method, .seed = seed, .samples = samples});
    });
    if (trained.ok()) Score(PolicyOf(*trained->model), seconds, times);
  }
  return times;
}

// The peer is stopped at its luckiest moment, and is not charged for the scoring.
Times SarsaTimes(const TileSarsa::Settings& settings, uint64_t seed) {
  TileSarsa sarsa(settings, seed);
  Times times = kNever;
  double seconds = 0;
  for (int episodes = 64; seconds < kPatienceSeconds && times.back() == kInfinity;
       episodes += episodes / 4) {
    seconds += CpuSecondsOf([&] {
      for (int episode = 0; episode < episodes; ++episode) sarsa.LearnEpisode();
    });
    Score(sarsa.Policy(), seconds, times);
  }
  return times;
}

// A time of inf means that the quality was not reached in kPatienceSeconds.
void MountainCarAgainstSarsa(benchmark::State& state) {
  // The best of 18 that were tried.
  const std::array<TileSarsa::Settings, 4> settings = {{{16, 0.5F, 0.9F, 5000, true},
                                                        {16, 0.3F, 0.7F, 1e9F, true},
                                                        {12, 0.7F, 0.9F, 2000, false},
                                                        {24, 0.5F, 0.9F, 1e9F, false}}};
  for ([[maybe_unused]] auto iteration : state) {
    const Times kbrl = MedianOverSeeds(std::bind_front(OurTimes, Method::kKbrl));
    const Times online = MedianOverSeeds(std::bind_front(OurTimes, Method::kOnlineTd));
    Times sarsa = kNever;
    for (const TileSarsa::Settings& setting : settings) {
      std::ranges::transform(sarsa, MedianOverSeeds(std::bind_front(SarsaTimes, setting)),
                             sarsa.begin(), std::ranges::min);
    }
    for (size_t i = 0; i < kQualities.size(); ++i) {
      const std::string within = "within_" + std::to_string(kQualities[i]) + "pc_";
      state.counters[within + "default_s"] = kbrl[i];
      state.counters[within + "online_td_s"] = online[i];
      state.counters[within + "sarsa_s"] = sarsa[i];
      state.counters[within + "sarsa_ratio"] = sarsa[i] / kbrl[i];
    }
  }
}
BENCHMARK(MountainCarAgainstSarsa)->Iterations(1);

}  // namespace
}  // namespace kerneltd
