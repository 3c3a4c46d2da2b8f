#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "core/options/option_training.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/small_baskets/fft_peer.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/quantlib_peer.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// At the money, with quarterly dates, on two to four unlike assets.
OptionProblem Put(Basket basket, size_t assets) {
  struct Terms {
    std::vector<double> volatilities;
    std::vector<double> correlation;
  };
  const Terms all[] = {
      {{0.25, 0.3}, {1, 0.6, 0.6, 1}},
      {{0.25, 0.3, 0.4}, {1, 0.6, 0.4, 0.6, 1, 0.5, 0.4, 0.5, 1}},
      {{0.25, 0.3, 0.35, 0.28},
       {1, 0.5, 0.4, 0.6, 0.5, 1, 0.5, 0.3, 0.4, 0.5, 1, 0.45, 0.6, 0.3, 0.45, 1}}};
  const std::vector<double> yields = {0.01, assets == 2 ? 0.03 : 0.02, 0, 0.03};
  const Terms& terms = all[assets - 2];
  OptionProblem problem = BasketPut(basket, assets);
  problem.contract.exercise_times = assets < 4 ? EqualTimes(2, 8) : EqualTimes(1, 4);
  problem.market.rate = ForwardCurve::FlatRate(0.04);
  problem.market.correlation = terms.correlation;
  for (size_t i = 0; i < assets; ++i) {
    problem.market.assets[i].variance = ForwardCurve::FlatVolatility(terms.volatilities[i]);
    problem.market.assets[i].dividend_yield = ForwardCurve::FlatRate(yields[i]);
  }
  return problem;
}

std::vector<double> RandomRows(size_t rows, size_t assets, double range) {
  std::mt19937_64 random(1);
  std::vector<double> spots(rows * assets);
  for (double& spot : spots)
    spot = 100 * std::uniform_real_distribution(1 - range, 1 + range)(random);
  return spots;
}

// Default training, with its error estimate, and a row with deltas, gammas and cross-gammas.
void TrainAndPrice(benchmark::State& state, const OptionProblem& problem) {
  constexpr size_t kRows = 100;
  const BasketOption option(problem);
  const std::vector<double> spots = RandomRows(kRows, problem.market.assets.size(), 0.5);
  const auto rows_at = [&](double time) {
    return [&, time] {
      option.Rows(spots, time, {.delta = true, .gamma = true, .cross_gamma = true});
    };
  };
  Race(state, {{"train", [&] { Must(Train(problem, {})); }},
               {"row", rows_at(0.3), 1, kRows},
               {"late_row", rows_at(0.45), 1, kRows}});
  state.counters["error_estimate"] = option.summary().error_estimate;
}
BENCHMARK_CAPTURE(TrainAndPrice, max_put_2, Put(Basket::kMaximum, 2))->Iterations(10);
BENCHMARK_CAPTURE(TrainAndPrice, worst_of_3, Put(Basket::kMinimum, 3))->Iterations(3);
BENCHMARK_CAPTURE(TrainAndPrice, worst_of_4, Put(Basket::kMinimum, 4))->Iterations(2);

// It is asked for less: one spot, to 1e-5 of the strike or as near as its last grid comes.
Contender QuantLibAt(const OptionProblem& problem, double exact, benchmark::State& state) {
  FiniteDifferenceGrid grid;
  for (const int side : {50, 70, 100, 140, 200, 280}) {
    grid = {.time_steps = side / 2, .spot_steps = side};
    const double error = std::abs(QuantLibPairPrice(problem, grid) - exact);
    state.counters["quantlib_error"] = error;
    if (error < 1e-3) break;
  }
  return {"quantlib", [&problem, grid] { QuantLibPairPrice(problem, grid); }};
}

// The time to today's prices within 2e-6 of the strike, at spots within 10% of today's. Each side
// takes the smallest size that gets there, and neither's search for it is timed. A peer that no
// grid of kMostNodes gets there is left out.
void AgainstPeers(benchmark::State& state, OptionProblem problem) {
  constexpr double kError = 2e-4;
  constexpr double kRange = 0.1;
  constexpr double kMostNodes = 2e7;
  constexpr size_t kRows = 9;
  constexpr int kRepeats = 2;
  const size_t assets = problem.market.assets.size();
  problem.spot_range = kRange;
  const std::vector<double> spots = RandomRows(kRows, assets, kRange);
  const BasketOption finest(problem, {.tolerance = kError / 4});
  const std::vector<BasketQuote> exact = finest.Rows(spots, 0);
  const auto is_close = [&](const auto& price) {
    for (size_t row = 0; row < kRows; ++row) {
      if (std::abs(price(std::span(spots).subspan(row * assets, assets)) - exact[row].price) >
          kError)
        return false;
    }
    return true;
  };

  KernelModel model = finest.model();
  const auto price = [&](const OptionPricer& pricer, std::span<const double> row) {
    Quote quote;
    Must(pricer.Price({}, row, quote.Columns({})));
    return quote.price;
  };
  for (model.density = 1; model.density < finest.model().density; model.density += 0.25) {
    const auto pricer = Must(OpenPricer(problem, model));
    if (is_close([&](auto row) { return price(*pricer, row); })) break;
  }
  std::vector<Contender> contenders = {
      {"kerneltd", [&] { price(*Must(OpenPricer(problem, model)), SpotsOf(problem)); }, kRepeats}};

  for (const auto& [name, frame] :
       {std::pair("fft", FftPeer::Frame::kUsual), {"fft_turned", FftPeer::Frame::kTurned}}) {
    for (const int side :
         {32, 40, 48, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024, 1536}) {
      if (std::pow(side, assets) > kMostNodes) break;
      const auto peer = std::make_shared<FftPeer>(problem, frame, side, kRange);
      peer->Sweep();
      if (!is_close([&](auto row) { return peer->Price(row); })) continue;
      contenders.push_back({name, [peer] { peer->Sweep(); }, kRepeats});
      break;
    }
  }
  if (assets == 2) contenders.push_back(QuantLibAt(problem, *finest.summary().price, state));
  Race(state, contenders);
  state.counters["density"] = model.density;
}
BENCHMARK_CAPTURE(AgainstPeers, max_put_2, Put(Basket::kMaximum, 2))->Iterations(3);
BENCHMARK_CAPTURE(AgainstPeers, worst_of_2, Put(Basket::kMinimum, 2))->Iterations(3);
BENCHMARK_CAPTURE(AgainstPeers, put_2, Put(Basket::kArithmetic, 2))->Iterations(3);
BENCHMARK_CAPTURE(AgainstPeers, worst_of_3, Put(Basket::kMinimum, 3))->Iterations(3);
BENCHMARK_CAPTURE(AgainstPeers, put_3, Put(Basket::kArithmetic, 3))->Iterations(3);

}  // namespace
}  // namespace kerneltd
