// PriceChain through gRPC, with the server held to one core, against QuantLib's finite differences.
// Times are for one row. The argument is the number of cash dividends.
#include <algorithm>
#include <cmath>
#include <random>

#include "absl/time/civil_time.h"
#include "tests/benchmarks/race.h"
#include "tests/support/options/quantlib_peer.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr int kRows = 2000;
// QuantLib is timed on the first of the rows, which are in random order.
constexpr int kPeerRows = 20;
constexpr absl::CivilDay kToday(2027, 1, 4);

// Puts and calls with a smile, from ten months to two years, with 12 to 50 weekday dates each.
std::vector<FlatOption> MakeChain(int dividends) {
  std::mt19937 random(1);
  std::vector<FlatOption> rows(kRows);
  for (FlatOption& row : rows) {
    const int days = std::uniform_int_distribution(300, 730)(random);
    const int dates = std::uniform_int_distribution(12, 50)(random);
    row.right = random() % 2 == 0 ? Right::kPut : Right::kCall;
    row.strike = std::uniform_int_distribution(80, 120)(random);
    row.dividend_yield = dividends == 0 ? 0.02 : 0;
    row.volatility =
        0.25 + 0.2 * std::log(100 / row.strike) + std::pow(std::log(100 / row.strike), 2);
    row.times.clear();
    for (int index = 1, day = 0; index <= dates; ++index) {
      day = std::max(day + 1, days * index / dates);
      while (day % 7 >= 5) ++day;
      row.times.push_back(day / 365.0);
    }
    // Quarterly, on days with no exercise, where QuantLib's convention would differ from ours.
    for (int index = 0; index < dividends; ++index) {
      row.dividends.push_back({(19 + 91 * index) / 365.0, 1});
    }
  }
  return rows;
}

void SetDate(double time, v1::Time* date) {
  date->set_date(absl::FormatCivilTime(kToday + std::lround(time * 365)));
}

v1::PriceChainRequest RequestFor(const std::vector<FlatOption>& rows) {
  v1::PriceChainRequest request;
  v1::Market& market = *request.mutable_market();
  market.set_valuation_date(absl::FormatCivilTime(kToday));
  market.set_rate(rows[0].rate);
  v1::Asset& asset = *market.add_assets();
  asset.set_spot(rows[0].spot);
  asset.set_dividend_yield(rows[0].dividend_yield);
  for (const auto [time, amount] : rows[0].dividends) {
    v1::Dividend& dividend = *asset.add_dividends();
    dividend.set_amount(amount);
    SetDate(time, dividend.mutable_ex_time());
  }
  for (const FlatOption& option : rows) {
    v1::PriceChainRequest::Row& row = *request.add_rows();
    row.set_volatility(option.volatility);
    v1::Contract& contract = *row.mutable_contract();
    contract.set_right(option.right == Right::kPut ? v1::RIGHT_PUT : v1::RIGHT_CALL);
    contract.set_strike(option.strike);
    SetDate(option.times.back(), contract.mutable_expiry());
    for (const double time : option.times) SetDate(time, contract.add_exercise_times());
  }
  return request;
}

// The smallest grid, of a ladder in each direction, that prices the peer's rows to 1e-6 of the
// strike.
FiniteDifferenceGrid TuneGrid(std::span<const FlatOption> rows,
                              const v1::PriceChainResponse& prices) {
  std::vector<FiniteDifferenceGrid> grids;
  for (int time_steps = 50; time_steps < 2000; time_steps += time_steps / 3) {
    for (int spot_steps = 200; spot_steps < 4000; spot_steps += spot_steps / 5) {
      grids.push_back({time_steps, spot_steps});
    }
  }
  std::ranges::sort(grids, {}, [](auto grid) { return grid.time_steps * grid.spot_steps; });
  return *std::find_if(grids.begin(), grids.end() - 1, [&](FiniteDifferenceGrid grid) {
    return std::ranges::all_of(rows, [&](const FlatOption& row) {
      const double price = prices.rows(static_cast<int>(&row - rows.data())).price();
      return std::abs(QuantLibPrice(row, grid) - price) <= 1e-6 * row.strike;
    });
  });
}

void PriceChain(benchmark::State& state) {
  const TestServer server({.prefix = {"taskset", "-c", "0"}});
  TestClient client(server.address());
  const auto call = [&](const v1::PriceChainRequest& request) {
    return Must(client.Call(&v1::QueryService::Stub::PriceChain, request));
  };
  const std::vector<FlatOption> rows = MakeChain(static_cast<int>(state.range(0)));
  const v1::PriceChainRequest prices = RequestFor(rows);
  const v1::PriceChainResponse priced = call(prices);
  v1::PriceChainRequest greeks = prices;
  for (int greek = v1::GREEK_DELTA; greek <= v1::GREEK_RHO; ++greek) {
    greeks.add_greeks(static_cast<v1::Greek>(greek));
  }
  v1::PriceChainRequest quotes = prices;
  for (int row = 0; row < kRows; ++row) {
    quotes.mutable_rows(row)->set_market_price(priced.rows(row).price());
  }

  const auto peer_rows = std::span(rows).first(kPeerRows);
  const FiniteDifferenceGrid grid = TuneGrid(peer_rows, priced);
  const auto peer = [&] {
    for (const FlatOption& row : peer_rows) benchmark::DoNotOptimize(QuantLibPrice(row, grid));
  };
  Race(state, {{"price", [&] { call(prices); }, 1, kRows},
               {"greeks", [&] { call(greeks); }, 1, kRows},
               {"implied", [&] { call(quotes); }, 1, kRows},
               {"quantlib", peer, 1, kPeerRows}});

  const v1::PriceChainResponse implied = call(quotes);
  double worst = 0;
  for (int row = 0; row < kRows; ++row) {
    worst =
        std::max(worst, std::abs(implied.rows(row).implied_volatility() - rows[row].volatility));
  }
  state.counters["implied_error"] = worst;
  state.counters["quantlib_time_steps"] = grid.time_steps;
  state.counters["quantlib_spot_steps"] = grid.spot_steps;
}
BENCHMARK(PriceChain)->Arg(0)->Arg(4)->Iterations(5);

}  // namespace
}  // namespace kerneltd
