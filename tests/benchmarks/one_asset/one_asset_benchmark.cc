// Expected TD against COS and QuantLib, in process. Errors are the worst over spots from 0.8 to 1.2
// of the strike, in strikes, against the dense reference.
#include <cmath>
#include <memory>
#include <random>

#include "core/options/option_training.h"
#include "core/support/columns.h"
#include "tests/benchmarks/one_asset/cos_peer.h"
#include "tests/benchmarks/race.h"
#include "tests/support/options/dense_reference.h"
#include "tests/support/options/quantlib_peer.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// A contract with the peers' best settings for it: the fewest COS terms that reach 1e-8, and the
// quickest grid that reaches 1e-6.
struct Case {
  FlatOption put;
  int cos_terms;
  FiniteDifferenceGrid grid;
  // A year in which the exercise times are whole days.
  int days_a_year = 360;
};

const Case kFangOosterlee = {
    {.spot = 100, .strike = 110, .rate = 0.1, .times = EqualTimes(1, 10)}, 40, {120, 458}};
// Fifty whole-day gaps need a year of 1800 days, which is five of QuantLib's at a fifth of the rate
// and variance.
const Case kLongstaffSchwartz = {{.spot = 36,
                                  .strike = 40,
                                  .rate = 0.06 / 5,
                                  .volatility = 0.2 / std::sqrt(5),
                                  .times = EqualTimes(5, 50)},
                                 80,
                                 {150, 384}};

Interval CosRange(const FlatOption& put) {
  return {std::log(0.8) - 5 * put.volatility * std::sqrt(put.times.front()),
          std::log(1.2) + 4 * put.volatility * std::sqrt(put.times.back())};
}

double WorstError(const FlatOption& put, const std::function<double(double)>& price) {
  std::vector<double> spots;
  for (int percent = 80; percent <= 120; ++percent) spots.push_back(put.strike * percent / 100);
  const std::vector<ReferenceValue> reference = DenseReference(put.Problem(), 0, spots);
  double worst = 0;
  for (size_t row = 0; row < spots.size(); ++row) {
    worst = std::max(worst, std::abs(price(spots[row]) - reference[row].continuation));
  }
  return worst / put.strike;
}

std::function<void()> Training(const FlatOption& option) {
  return [problem = option.Problem()] { benchmark::DoNotOptimize(Train(problem, {})); };
}

void TrainPut(benchmark::State& state, const Case& c) {
  CosPeer cos(c.cos_terms);
  const Interval range = CosRange(c.put);
  const int repeats = 2000 / static_cast<int>(c.put.times.size());
  Race(state, {{"ours", Training(c.put), repeats},
               {"cos",
                [&] {
                  cos.Solve(c.put, range);
                  benchmark::DoNotOptimize(cos.At(c.put.spot));
                },
                repeats},
               {"quantlib", [&] { QuantLibPrice(c.put, c.grid, c.days_a_year); }}});
  const TrainedOption ours(c.put);
  const auto quantlib = KeptQuantLibSolver(c.put, c.grid, c.days_a_year);
  state.counters["ours_error"] =
      WorstError(c.put, [&](double spot) { return ours.At(spot).price; });
  state.counters["cos_error"] = WorstError(c.put, [&](double spot) { return cos.At(spot).price; });
  state.counters["quantlib_error"] =
      WorstError(c.put, [&](double spot) { return quantlib(spot).price; });
}
BENCHMARK_CAPTURE(TrainPut, 10_dates, kFangOosterlee);
BENCHMARK_CAPTURE(TrainPut, 50_dates, kLongstaffSchwartz);

// Every `stride` days, moved to the Monday if that is a weekend, or to the day after if it is one
// of the holidays, which are a tenth of the days.
std::vector<double> CalendarTimes(int count, double stride) {
  std::mt19937 random(1);
  std::vector<double> times;
  int day = 0;
  for (int index = 1; index <= count; ++index) {
    day = std::max(day + 1, static_cast<int>(index * stride));
    while (day % 7 >= 5 || random() % 10 == 0) ++day;
    times.push_back(day / 365.0);
  }
  return times;
}

void TrainOnCalendarGaps(benchmark::State& state) {
  const auto count = static_cast<int>(state.range(0));
  const FlatOption calendar = {.times = CalendarTimes(count, 365.0 / count)};
  const FlatOption equal = {.times = EqualTimes(calendar.times.back(), count)};
  Race(state,
       {{"equal", Training(equal), 2000 / count}, {"calendar", Training(calendar), 2000 / count}});
}
BENCHMARK(TrainOnCalendarGaps)->Arg(10)->Arg(50)->Arg(252);

// The second argument is the time priced, in thousandths of the first step.
void PriceBatch(benchmark::State& state, const Case& c) {
  const auto rows = static_cast<size_t>(state.range(0));
  std::mt19937 random(1);
  std::vector<double> spots(rows);
  for (double& spot : spots) spot = c.put.strike * std::uniform_real_distribution(0.8, 1.2)(random);
  const TrainedOption ours(c.put);
  const SchedulePosition when = {.time =
                                     c.put.times[0] * static_cast<double>(state.range(1)) / 1000};
  Columns out(5, rows);
  const auto exercise = std::make_unique<bool[]>(rows);
  const PriceColumns columns = {out[0], out[1], out[2], {exercise.get(), rows}, out[3], out[4]};
  CosPeer cos(c.cos_terms);
  cos.Solve(c.put, CosRange(c.put));
  const auto quantlib = KeptQuantLibSolver(c.put, c.grid, c.days_a_year);
  const auto each_spot = [&](auto peer) {
    return [&, peer] {
      for (const double spot : spots) benchmark::DoNotOptimize(peer(spot));
    };
  };
  const int repeats = std::max(1, static_cast<int>(10'000 / rows));
  const auto items = static_cast<double>(rows);
  Race(state, {{"ours", [&] { Must(ours.pricer().Price(when, spots, columns)); }, repeats, items},
               {"cos", each_spot([&](double spot) { return cos.At(spot); }), repeats, items},
               {"quantlib", each_spot(quantlib), repeats, items}});
}
BENCHMARK_CAPTURE(PriceBatch, 10_dates, kFangOosterlee)
    ->ArgsProduct({{1, 100, 1024, 1'000'000}, {0}});
BENCHMARK_CAPTURE(PriceBatch, 50_dates, kLongstaffSchwartz)
    ->ArgsProduct({{1, 100, 1024, 1'000'000}, {0, 900}});

}  // namespace
}  // namespace kerneltd
