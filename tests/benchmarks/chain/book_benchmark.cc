// Whole runs of a stock options desk through gRPC, with the server on two cores. Every option is
// American, on a stock with quarterly cash dividends.
#include <cmath>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/benchmarks/race.h"
#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr int kLongestDays = 730;

// With a yield of about 2%.
v1::Market StockMarket(double spot, int first_ex_day) {
  v1::Market market;
  market.set_rate(0.04);
  v1::Asset& asset = *market.add_assets();
  asset.set_spot(spot);
  for (int day = first_ex_day; day <= kLongestDays; day += 91) {
    v1::Dividend& dividend = *asset.add_dividends();
    dividend.mutable_ex_time()->set_years(day / 365.0);
    dividend.set_amount(0.005 * spot);
  }
  return market;
}

// `moneyness` is the log of the strike over the spot, on which the volatility smiles.
v1::PriceChainRequest::Row AmericanRow(bool is_call, double spot, double moneyness, int days) {
  v1::PriceChainRequest::Row row;
  row.set_volatility(0.28 - 0.15 * moneyness + 0.4 * moneyness * moneyness);
  v1::Contract& contract = *row.mutable_contract();
  contract.set_right(is_call ? v1::RIGHT_CALL : v1::RIGHT_PUT);
  contract.set_strike(spot * std::exp(moneyness));
  contract.mutable_expiry()->set_years(days / 365.0);
  contract.set_american(true);
  return row;
}

class Desk {
 public:
  v1::PriceChainResponse Price(const v1::PriceChainRequest& request) {
    return Must(client_.Call(&v1::QueryService::Stub::PriceChain, request));
  }

  void Time(benchmark::State& state, const v1::PriceChainRequest& request) {
    Race(state, {{"call", [&] { Price(request); }}});
    state.counters["failed_rows"] = Price(request).book().missing_rows();
  }

 private:
  TestServer server_{{.prefix = {"taskset", "-c", "0,1"}}};
  TestClient client_{server_.address()};
};

// 300 trades on five names, under 11 spots by 5 volatilities.
void BookUnderScenarios(benchmark::State& state) {
  std::mt19937 random(1);
  v1::PriceChainRequest request;
  for (int name = 0; name < 5; ++name) {
    const double spot = 40.0 * (name + 1);
    const std::string key = absl::StrCat("stock ", name);
    (*request.mutable_markets())[key] = StockMarket(spot, 10 + 17 * name);
    for (int trade = 0; trade < 60; ++trade) {
      const double moneyness = std::uniform_real_distribution(-0.25, 0.25)(random);
      const int days = std::uniform_int_distribution(7, kLongestDays)(random);
      auto& row = *request.add_rows() = AmericanRow(trade % 2 == 0, spot, moneyness, days);
      row.set_market(key);
      row.set_quantity(std::uniform_int_distribution(-1000, 1000)(random));
    }
  }
  for (int spot = -5; spot <= 5; ++spot) {
    for (int volatility = -2; volatility <= 2; ++volatility) {
      v1::Scenario& scenario = *request.add_scenarios();
      scenario.set_spot_shift(0.05 * spot);
      scenario.set_volatility_shift(0.05 * volatility);
    }
  }
  Desk().Time(state, request);
}
BENCHMARK(BookUnderScenarios)->Iterations(10);

// 20 expiries of 175 strikes, quoted at their own prices, for volatilities and five Greeks. A row
// that is quoted at its intrinsic value has no volatility, and is counted as failed.
void StockChain(benchmark::State& state) {
  constexpr double kSpot = 100;
  v1::PriceChainRequest request;
  *request.mutable_market() = StockMarket(kSpot, 30);
  for (const int days : {4,   11,  18,  25,  32,  39,  46,  74,  102, 130,
                         165, 193, 228, 256, 284, 347, 382, 529, 620, 711}) {
    for (int step = -87; step <= 87; ++step) {
      // Listed strikes spread out with the time to expiry.
      const double moneyness = 0.5 * std::sqrt(days / 365.0) * step / 87;
      for (const bool is_call : {true, false}) {
        *request.add_rows() = AmericanRow(is_call, kSpot, moneyness, days);
      }
    }
  }
  Desk desk;
  const v1::PriceChainResponse priced = desk.Price(request);
  for (int row = 0; row < request.rows_size(); ++row) {
    request.mutable_rows(row)->set_market_price(priced.rows(row).price());
  }
  for (int greek = v1::GREEK_DELTA; greek <= v1::GREEK_RHO; ++greek) {
    request.add_greeks(static_cast<v1::Greek>(greek));
  }
  desk.Time(state, request);
}
BENCHMARK(StockChain)->Iterations(5);

}  // namespace
}  // namespace kerneltd
