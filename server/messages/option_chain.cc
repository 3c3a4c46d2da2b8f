#include "server/messages/option_chain.h"

#include <algorithm>
#include <optional>

#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "server/messages/chain_markets.h"
#include "server/messages/chain_row.h"
#include "server/messages/interruption_latch.h"
#include "server/messages/option_field.h"
#include "server/messages/option_greeks.h"

namespace kerneltd {
namespace {

constexpr int kMaxChainRows = 100'000;
// Few enough to share a short chain among the cores, and enough to make a task's cost negligible.
constexpr int kRowsPerTask = 16;

using RowRequest = v1::PriceChainRequest::Row;
using RowResponse = v1::PriceChainResponse::Row;

// Nothing if no single volatility gives the price, as is usual for a bid deep in the money.
std::optional<double> VolatilityAt(std::optional<double> price, const OptionProblem& problem) {
  if (!price) return std::nullopt;
  const absl::StatusOr<double> volatility = ImpliedVolatility(problem, *price);
  return volatility.ok() ? std::optional(*volatility) : std::nullopt;
}

absl::Status PriceRow(const ChainMarkets& markets, const RowRequest& request, GreekSet greeks,
                      RowResponse& response) {
  KTD_ASSIGN_OR_RETURN(const ChainMarket* market, markets.Find(request.market()));
  KTD_ASSIGN_OR_RETURN(ChainRow row, ParseChainRow(request, *market));
  OptionProblem& problem = row.problem;
  if (row.price_to_invert) {
    KTD_ASSIGN_OR_RETURN(const double volatility, ImpliedVolatility(problem, *row.price_to_invert));
    response.set_implied_volatility(volatility);
    problem.market.assets[0].variance = ForwardCurve::FlatVolatility(volatility);
  }
  if (const auto volatility = VolatilityAt(row.bid, problem)) {
    response.set_bid_implied_volatility(*volatility);
  }
  if (const auto volatility = VolatilityAt(row.ask, problem)) {
    response.set_ask_implied_volatility(*volatility);
  }
  if (row.price_to_invert && greeks.empty()) {
    // A price that implies a volatility is above any intrinsic value that could be taken now.
    response.set_price(*row.price_to_invert);
    response.set_exercise(false);
    return absl::OkStatus();
  }
  KTD_ASSIGN_OR_RETURN(const Quote quote, QuoteOnce(problem, greeks.wanted()));
  response.set_price(quote.price);
  response.set_exercise(quote.exercise);
  if (greeks.Has(v1::GREEK_DELTA)) response.set_delta(quote.delta);
  if (greeks.Has(v1::GREEK_GAMMA)) response.set_gamma(quote.gamma);
  if (greeks.Has(v1::GREEK_THETA)) response.set_theta_per_year(quote.theta);
  if (greeks.Has(v1::GREEK_VEGA)) response.set_vega(quote.vega);
  if (greeks.Has(v1::GREEK_RHO)) response.set_rho(quote.rho);
  return absl::OkStatus();
}

}  // namespace

absl::Status AnswerPriceChain(const v1::PriceChainRequest& request, const Executor& executor,
                              absl::FunctionRef<absl::Status()> interruption,
                              v1::PriceChainResponse& response) {
  const int rows = request.rows_size();
  if (rows > kMaxChainRows) return TooLong({"rows"}, rows, kMaxChainRows);
  KTD_ASSIGN_OR_RETURN(const ChainMarkets markets, ChainMarkets::Parse(request));
  KTD_ASSIGN_OR_RETURN(const GreekSet greeks, GreekSet::Parse(request.greeks()));
  response.mutable_rows()->Reserve(rows);
  for (int row = 0; row < rows; ++row) response.add_rows();

  const InterruptionLatch interrupted(interruption);
  executor.ForEach((rows + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    const InterruptionScope scope(interrupted);
    const int begin = static_cast<int>(task) * kRowsPerTask;
    for (int row = begin; row < std::min(begin + kRowsPerTask, rows); ++row) {
      if (interrupted()) return;
      RowResponse& reply = *response.mutable_rows(row);
      const absl::Status status = PriceRow(markets, request.rows(row), greeks, reply);
      if (status.ok()) continue;
      reply.Clear();
      *reply.mutable_error() = ToRowError(status);
    }
  });
  return interrupted.cause();
}

}  // namespace kerneltd
