#include "server/messages/chains/option_chain.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/options/engines/engine_choice.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "server/messages/chains/chain_calibration.h"
#include "server/messages/chains/chain_markets.h"
#include "server/messages/chains/chain_row.h"
#include "server/messages/chains/chain_scenarios.h"
#include "server/messages/chains/chain_totals.h"
#include "server/messages/interruption_latch.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_field.h"
#include "server/messages/options/option_greeks.h"

namespace kerneltd {
namespace {

constexpr int kMaxChainRows = 100'000;
// Few enough to share a short chain among the cores, and enough to make a task's cost negligible.
constexpr int kSolvesPerTask = 16;

using RowResponse = v1::PriceChainResponse::Row;

// What the rows of a chain share.
struct Chain {
  ChainMarkets markets;
  ChainScenarios scenarios;
  GreekSet greeks;
  // In strikes.
  std::optional<double> tolerance;
};

absl::StatusOr<Chain> ParseChain(const v1::PriceChainRequest& request) {
  if (request.rows_size() > kMaxChainRows) {
    return TooLong({"rows"}, request.rows_size(), kMaxChainRows);
  }
  KTD_ASSIGN_OR_RETURN(ChainMarkets markets, ChainMarkets::Parse(request));
  KTD_ASSIGN_OR_RETURN(ChainScenarios scenarios, ChainScenarios::Parse(request));
  KTD_ASSIGN_OR_RETURN(const GreekSet greeks, GreekSet::Parse(request.greeks()));
  for (const v1::Greek greek : {v1::GREEK_CROSS_GAMMA, v1::GREEK_CORRELATION}) {
    if (!greeks.Has(greek)) continue;
    return InvalidField("an entry of greeks", v1::Greek_Name(greek),
                        "a chain's options are each on one asset");
  }
  Chain chain = {std::move(markets), std::move(scenarios), greeks};
  if (request.has_tolerance()) {
    if (!(request.tolerance() > 0 && request.tolerance() < 1)) {
      return InvalidField("tolerance", request.tolerance(),
                          "must be a share of the strike, between 0 and 1");
    }
    chain.tolerance = request.tolerance();
  }
  return chain;
}

// Whether an American row's bid and ask are those of an option to exercise now: their middle is not
// above its intrinsic value, nor the ask below it, and waiting does not pay even with no
// volatility. It may set the row's volatility to zero.
absl::StatusOr<bool> IsQuotedAsExercised(const v1::PriceChainRequest::Row& request, ChainRow& row) {
  const Contract& contract = row.problem.contract;
  Asset& asset = row.problem.market.assets[0];
  if (!contract.american_from || !row.price_to_invert || request.has_market_price()) return false;
  const double intrinsic = contract.Payoff(asset.spot);
  const double margin = DefaultTolerance(row.problem);
  if (*row.price_to_invert > intrinsic + margin ||
      row.ask.value_or(*row.price_to_invert) < intrinsic - margin) {
    return false;
  }
  asset.variance = ForwardCurve::FlatVolatility(0);
  KTD_ASSIGN_OR_RETURN(const Quote still, QuoteOnce(row.problem, {}));
  return still.exercise;
}

// Gives the row's problem the volatility that its price implies, if it has one to invert.
absl::Status ImplyVolatilities(ChainRow& row, std::optional<double> tolerance,
                               RowResponse& response) {
  if (row.price_to_invert) {
    KTD_ASSIGN_OR_RETURN(const double volatility,
                         ImpliedVolatility(row.problem, *row.price_to_invert, tolerance));
    response.set_implied_volatility(volatility);
    row.problem.market.assets[0].variance = ForwardCurve::FlatVolatility(volatility);
  }
  if (row.quoted_volatility) response.set_quoted_volatility(*row.quoted_volatility);
  for (const auto& [price, set] :
       {std::pair(row.bid, &RowResponse::set_bid_implied_volatility),
        std::pair(row.ask, &RowResponse::set_ask_implied_volatility),
        std::pair(row.quoted_price, &RowResponse::set_quoted_volatility)}) {
    if (!price) continue;
    // It is usual for a bid deep in the money to have none.
    const absl::StatusOr<double> volatility = ImpliedVolatility(row.problem, *price, tolerance);
    if (volatility.ok()) (response.*set)(*volatility);
  }
  return absl::OkStatus();
}

// Shows a smile's price as a Black-Scholes volatility, unless it is within its error of having
// none.
void ImplySmile(const OptionProblem& problem, const Quote& quote, RowResponse& response) {
  OptionProblem still = problem;
  still.market.assets[0].SetDynamics({});
  if (quote.price - quote.error_estimate <= QuoteOnce(still, {}).value_or(Quote{}).price) return;
  // There is no use in inverting it much more finely than it is known.
  const double tolerance = std::max(0.1 * quote.error_estimate, DefaultTolerance(still));
  const absl::StatusOr<double> volatility = ImpliedVolatility(problem, quote.price, tolerance);
  if (volatility.ok()) response.set_implied_volatility(*volatility);
}

void WriteQuote(const Quote& quote, WantedGreeks greeks, RowResponse& response) {
  response.set_price(quote.price);
  response.set_exercise(quote.exercise);
  response.set_error_estimate(quote.error_estimate);
  if (greeks.delta) response.set_delta(quote.delta);
  if (greeks.gamma) response.set_gamma(quote.gamma);
  if (greeks.theta) response.set_theta_per_year(quote.theta);
  if (greeks.vega) response.set_vega(quote.vega);
  if (greeks.rho) response.set_rho(quote.rho);
}

absl::Status PriceRow(const Chain& chain, const v1::PriceChainRequest::Row& request,
                      RowResponse& response) {
  KTD_ASSIGN_OR_RETURN(const ChainMarket* market, chain.markets.Find(request.market()));
  KTD_ASSIGN_OR_RETURN(ChainRow row, ParseChainRow(request, *market));
  KTD_ASSIGN_OR_RETURN(const std::vector<double> times, chain.scenarios.Times(market->calendar));
  const ScenarioSet& scenarios = chain.scenarios.set();
  response.mutable_scenario_prices()->Resize(static_cast<int>(scenarios.size()), 0);
  if (row.has_expired) {
    WriteQuote({}, chain.greeks.wanted(), response);
    response.set_expired(true);
    return absl::OkStatus();
  }

  std::optional<double> tolerance = chain.tolerance;
  if (tolerance) *tolerance *= row.problem.contract.strike;
  // Scenarios need a volatility.
  if (scenarios.size() == 0) {
    KTD_ASSIGN_OR_RETURN(const bool is_exercised, IsQuotedAsExercised(request, row));
    if (is_exercised) row.price_to_invert.reset();
  }
  KTD_RETURN_IF_ERROR(ImplyVolatilities(row, tolerance, response));
  // On listed dates the error is known without solving. A price that implies a volatility is above
  // any intrinsic value that could be taken now.
  Quote quote = {.error_estimate = DefaultTolerance(row.problem)};
  if (!row.price_to_invert || !chain.greeks.empty() || row.problem.contract.american_from) {
    KTD_ASSIGN_OR_RETURN(quote, QuoteOnce(row.problem, chain.greeks.wanted(), tolerance));
  }
  quote.price = row.price_to_invert.value_or(quote.price);
  if (row.problem.market.assets[0].has_smile()) ImplySmile(row.problem, quote, response);
  if (scenarios.size() > 0) {
    const std::span prices(response.mutable_scenario_prices()->mutable_data(), scenarios.size());
    KTD_ASSIGN_OR_RETURN(const double error,
                         scenarios.Price(row.problem, times, tolerance, prices));
    quote.error_estimate = std::max(quote.error_estimate, error);
  }
  WriteQuote(quote, chain.greeks.wanted(), response);
  return absl::OkStatus();
}

}  // namespace

absl::Status AnswerPriceChain(const v1::PriceChainRequest& request, const Executor& executor,
                              absl::FunctionRef<absl::Status()> interruption,
                              v1::PriceChainResponse& response) {
  KTD_ASSIGN_OR_RETURN(Chain chain, ParseChain(request));
  const InterruptionLatch interrupted(interruption);
  if (request.calibrate() != v1::SMILE_MODEL_UNSPECIFIED) {
    const absl::Status status = CalibrateChain(request, executor, interrupted, chain.markets,
                                               *response.mutable_calibration());
    KTD_RETURN_IF_ERROR(interrupted.cause());
    KTD_RETURN_IF_ERROR(status);
  }
  const int rows = request.rows_size();
  response.mutable_rows()->Reserve(rows);
  for (int row = 0; row < rows; ++row) response.add_rows();

  const int solves = 1 + static_cast<int>(chain.scenarios.set().solves());
  const int task_rows = std::max(kSolvesPerTask / solves, 1);
  executor.ForEach((rows + task_rows - 1) / task_rows, [&](size_t task) {
    const InterruptionScope scope(interrupted);
    const int begin = static_cast<int>(task) * task_rows;
    for (int row = begin; row < std::min(begin + task_rows, rows); ++row) {
      if (interrupted()) return;
      RowResponse& reply = *response.mutable_rows(row);
      const absl::Status status = PriceRow(chain, request.rows(row), reply);
      if (status.ok()) continue;
      reply.Clear();
      *reply.mutable_error() = ToRowError(status);
    }
  });
  KTD_RETURN_IF_ERROR(interrupted.cause());
  if (response.has_calibration()) AddFitError(response);
  AddTotals(request, chain.greeks.wanted(), response);
  return absl::OkStatus();
}

}  // namespace kerneltd
