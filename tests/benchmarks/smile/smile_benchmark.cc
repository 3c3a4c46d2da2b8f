// Heston, Merton and Bates in process, on random markets. Times are CPU seconds. An error is the
// worst over five spots, in strikes, against a much finer sweep. Both are medians over the markets.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/kernels/spectral/crowded_modes.h"
#include "core/options/calibration/smile_fit.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/columns.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/benchmarks/interfaces/server_tuning.h"
#include "tests/benchmarks/one_asset/cos_peer.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/smile/adi_peer.h"
#include "tests/benchmarks/smile/quantlib_heston.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr Heston kHeston = {0.04, 1.5, 0.05, 0.6, -0.7};
constexpr int kMarkets = 21;
constexpr size_t kAtTheMoney = 2;

std::vector<double> Spots() { return {0.8, 0.9, 1, 1.1, 1.2}; }

// A one-year put.
struct Case {
  FlatOption flat;
  OptionProblem put;
  std::vector<double> prices;
};

// No dates means American.
std::vector<Case> RandomCases(int dates, bool has_heston, bool has_jumps) {
  TuneLikeTheServer();
  std::mt19937_64 random(2027);
  std::vector<Case> cases;
  for (int market = 0; market < kMarkets; ++market) {
    const Heston heston = RandomHeston(random);
    const Jumps jumps = RandomJumps(random);
    const FlatOption flat = {.volatility = std::sqrt(heston.variance),
                             .times = EqualTimes(1, std::max(dates, 1))};
    const OptionProblem put = WithSmile(dates == 0 ? flat.American() : flat.Problem(),
                                        has_heston ? std::optional(heston) : std::nullopt,
                                        has_jumps ? std::optional(jumps) : std::nullopt);
    cases.push_back(
        {flat, put, SweptPrices(put, {320, 28, 256, has_heston ? 9.0 : 11.0}, Spots())});
  }
  return cases;
}

// Gives the price at each spot, or only the one at the money.
using Pricer = std::function<std::vector<double>(const Case&)>;

struct Score {
  double seconds;
  double error;
};

// The best of the laps leaves out tables and plans that are built on first use.
Score Measure(const std::vector<Case>& cases, const Pricer& pricer, int laps) {
  std::vector<double> seconds;
  std::vector<double> errors;
  for (const Case& one : cases) {
    std::vector<double> prices;
    double& best = seconds.emplace_back(kInfinity);
    for (int lap = 0; lap < laps; ++lap) {
      const double start = CpuSeconds();
      prices = pricer(one);
      best = std::min(best, CpuSeconds() - start);
    }
    double& worst = errors.emplace_back();
    for (size_t i = 0; i < prices.size(); ++i) {
      worst =
          std::max(worst, std::abs(prices[i] - one.prices[prices.size() == 1 ? kAtTheMoney : i]));
    }
  }
  std::ranges::sort(seconds);
  std::ranges::sort(errors);
  return {seconds[cases.size() / 2], errors[cases.size() / 2]};
}

// Reports the quickest setting that meets the target, or else the most accurate.
void Report(benchmark::State& state, const std::string& name, const std::vector<Case>& cases,
            const std::vector<Pricer>& settings, double target, int laps) {
  const auto rank = [&](Score score) {
    return std::pair(std::max(score.error, target), score.seconds);
  };
  Score best = {kInfinity, kInfinity};
  for (const Pricer& setting : settings)
    best = std::ranges::min(best, Measure(cases, setting, laps), {}, rank);
  state.counters[name + "_s"] = best.seconds;
  state.counters[name + "_error"] = best.error;
}

// One sweep, as a peer is one solve; and what a chain does, which refines until it trusts its
// estimate.
void ReportOurs(benchmark::State& state, const std::vector<Case>& cases,
                const std::vector<SmileResolution>& resolutions, double target) {
  std::vector<Pricer> sweeps;
  sweeps.reserve(resolutions.size());
  for (const SmileResolution& resolution : resolutions) {
    sweeps.emplace_back([&](const Case& one) { return SweptPrices(one.put, resolution, Spots()); });
  }
  Report(state, "sweep", cases, sweeps, target, 8);
  const auto checked = [](const Case& one) {
    return std::vector{Must(QuoteOnce(one.put, {})).price / one.flat.strike};
  };
  Report(state, "checked", cases, {checked}, target, 4);
}

void StochasticVariance(benchmark::State& state, int dates, bool has_jumps, double target,
                        const std::vector<AdiSize>& adi_sizes) {
  const std::vector<Case> cases = RandomCases(dates, true, has_jumps);
  std::vector<Pricer> adi;
  adi.reserve(adi_sizes.size());
  for (const AdiSize& size : adi_sizes)
    adi.emplace_back([&](const Case& one) { return AdiPrices(one.put, size, Spots()); });
  const auto quantlib = [](const Case& one) {
    return std::vector{QuantLibHestonPut(one.put, 200, 200, 50)};
  };
  for ([[maybe_unused]] auto iteration : state) {
    ReportOurs(state, cases,
               {{48, 8, 12, 5}, {64, 8, 16, 5}, {48, 12, 16, 5}, {64, 12, 20, 6}, {96, 16, 32, 7}},
               target);
    if (!adi.empty()) Report(state, "adi", cases, adi, target, 2);
    Report(state, "quantlib", cases, {quantlib}, target, 1);
  }
}
BENCHMARK_CAPTURE(StochasticVariance, heston_12_dates, 12, false, 1e-6,
                  {{128, 24, 6},
                   {96, 32, 6},
                   {128, 32, 6},
                   {160, 32, 8},
                   {96, 48, 6},
                   {128, 48, 6},
                   {160, 48, 8},
                   {192, 48, 8}})
    ->Iterations(1);
BENCHMARK_CAPTURE(StochasticVariance, bates_12_dates, 12, true, 1e-6, {})->Iterations(1);
BENCHMARK_CAPTURE(StochasticVariance, heston_american, 0, false, 1e-5,
                  {{64, 16, 96},
                   {64, 24, 64},
                   {64, 24, 80},
                   {64, 24, 96},
                   {80, 24, 80},
                   {96, 24, 96},
                   {64, 32, 96},
                   {96, 32, 96},
                   {128, 32, 128}})
    ->Iterations(1);

void Merton(benchmark::State& state, double target) {
  const std::vector<Case> cases = RandomCases(50, false, true);
  std::vector<Pricer> cos;
  for (const int terms : {64, 80, 96, 128, 160, 192, 256}) {
    const auto peer = std::make_shared<CosPeer>(terms);
    for (const double deviations : {3.5, 4.0, 4.5, 5.0, 5.5, 6.0, 7.0}) {
      cos.emplace_back([peer, deviations](const Case& one) {
        const Jumps& jumps = one.put.market.assets[0].jumps.value();
        const double jump_size = std::hypot(jumps.log_mean, jumps.log_deviation);
        const double reach =
            deviations * std::hypot(one.flat.volatility, std::sqrt(jumps.intensity) * jump_size);
        peer->Solve(one.flat, {-reach, reach + jump_size}, jumps);
        std::vector<double> prices = Spots();
        for (double& spot : prices) spot = peer->At(spot * one.flat.strike).price / one.flat.strike;
        return prices;
      });
    }
  }
  for ([[maybe_unused]] auto iteration : state) {
    ReportOurs(state, cases,
               {{48, 1, 0, 6},
                {64, 1, 0, 6},
                {64, 1, 0, 7},
                {80, 1, 0, 7},
                {80, 1, 0, 8},
                {96, 1, 0, 8},
                {112, 1, 0, 8},
                {144, 1, 0, 8}},
               target);
    Report(state, "cos", cases, cos, target, 4);
  }
}
BENCHMARK_CAPTURE(Merton, 1e_7, 1e-7)->Iterations(1);
BENCHMARK_CAPTURE(Merton, 1e_8, 1e-8)->Iterations(1);

// With delta and gamma, from a stored model.
void FurtherSpot(benchmark::State& state, bool is_american) {
  constexpr size_t kRows = 1024;
  const TrainedOption trained(
      WithSmile(is_american ? FlatOption().American() : FlatOption().Problem(), kHeston));
  std::vector<double> spots;
  std::vector<double> variances;
  for (size_t row = 0; row < kRows; ++row) {
    spots.push_back(80 + 40.0 * row / kRows);
    variances.push_back(0.02 + 0.06 * row / kRows);
  }
  Columns out(5, kRows);
  const auto exercise = std::make_unique<bool[]>(kRows);
  const auto batch = [&](std::span<const double> at_variances) {
    Must(trained.pricer().Price({.exercisable = is_american}, spots,
                                {.price = out[0],
                                 .continuation = out[1],
                                 .intrinsic = out[2],
                                 .exercise = {exercise.get(), kRows},
                                 .delta = out[3],
                                 .gamma = out[4],
                                 .variances = at_variances}));
  };
  Race(state, {{"spot", [&] { batch({}); }, 4, kRows},
               {"spot_and_variance", [&] { batch(variances); }, 1, kRows}});
}
BENCHMARK_CAPTURE(FurtherSpot, dates, false)->Iterations(20);
BENCHMARK_CAPTURE(FurtherSpot, american, true)->Iterations(20);

// Built once for each size and crowding. No other benchmark here has this crowding.
void TableOfModes(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(&CrowdedModesOf(state.range(0), kMostCrowding));
}
BENCHMARK(TableOfModes)
    ->Arg(64)
    ->Arg(96)
    ->Arg(320)
    ->Arg(640)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

// 500 American quotes, on one core. `errors` prices them all afterwards, as a reply does.
void Calibration(benchmark::State& state, bool has_dividends) {
  std::vector<MarketQuote> quotes;
  for (const double years : {0.05, 0.1, 0.17, 0.25, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0}) {
    for (int step = -30; step < 20; ++step) {
      FlatOption flat = {.right = step <= 0 ? Right::kPut : Right::kCall,
                         .strike = 100 * std::exp(0.015 * step * std::sqrt(years)),
                         .dividend_yield = has_dividends ? 0 : 0.02,
                         .times = {years}};
      for (int quarter = 0; has_dividends && quarter < 8; ++quarter)
        flat.dividends.push_back({0.12 + quarter / 4.0, 0.5});
      quotes.push_back(
          {flat.American(), Must(QuoteOnce(WithSmile(flat.American(), kHeston), {})).price});
    }
  }
  for ([[maybe_unused]] auto iteration : state) {
    const double start = CpuSeconds();
    const SmileFit fit =
        Must(FitSmile(SmileModel::kHeston, quotes, kSerialExecutor, [] { return false; }));
    const double fitted = CpuSeconds();
    for (const MarketQuote& quote : quotes) {
      const double price = Must(QuoteOnce(WithSmile(quote.problem, fit.dynamics.heston), {})).price;
      benchmark::DoNotOptimize(ImpliedVolatility(quote.problem, *quote.price));
      benchmark::DoNotOptimize(
          ImpliedVolatility(quote.problem, price, 1e-6 * quote.problem.contract.strike));
    }
    state.counters["fit_s"] = fitted - start;
    state.counters["errors_s"] = CpuSeconds() - fitted;
    state.counters["xi_error"] =
        fit.dynamics.heston.value().volatility_of_variance - kHeston.volatility_of_variance;
  }
}
BENCHMARK_CAPTURE(Calibration, yield, false)->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Calibration, quarterly_dividends, true)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace kerneltd
