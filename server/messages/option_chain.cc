#include "server/messages/option_chain.h"

#include <algorithm>
#include <cmath>

#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "server/messages/interruption_latch.h"
#include "server/messages/invalid_field.h"
#include "server/messages/option_contract.h"
#include "server/messages/option_greeks.h"
#include "server/messages/option_market.h"

namespace kerneltd {
namespace {

constexpr int kMaxChainRows = 100'000;
// Few enough to share a short chain among the cores, and enough to make a task's cost negligible.
constexpr int kRowsPerTask = 16;

using RowRequest = v1::PriceChainRequest::Row;
using RowResponse = v1::PriceChainResponse::Row;

// What the rows of a chain share.
struct Chain {
  OptionCalendar calendar;
  Market market;
  bool has_volatility = false;
  GreekSet greeks;
};

absl::StatusOr<Chain> ParseChain(const v1::PriceChainRequest& request) {
  if (request.rows_size() > kMaxChainRows) {
    return TooLong({"rows"}, request.rows_size(), kMaxChainRows);
  }
  const v1::Market& market = request.market();
  if (market.assets_size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat("market.assets has ", market.assets_size(),
                                                   " entries, but a chain is on one asset"));
  }
  Chain chain;
  KTD_ASSIGN_OR_RETURN(chain.calendar, OptionCalendar::Create(market));
  KTD_ASSIGN_OR_RETURN(chain.market, ParseMarket(market, chain.calendar, VolatilityIs::kOptional));
  KTD_ASSIGN_OR_RETURN(chain.greeks, GreekSet::Parse(request.greeks()));
  const v1::Asset& asset = market.assets(0);
  chain.has_volatility = asset.has_volatility() || !asset.volatility_curve().empty();
  return chain;
}

// Sets the problem's volatility from the row's quote, if it has one.
absl::Status ApplyQuote(const Chain& chain, const RowRequest& row, OptionProblem& problem,
                        RowResponse& response) {
  double volatility = row.volatility();
  if (row.has_volatility()) {
    KTD_RETURN_IF_ERROR(CheckVolatility(volatility, {"volatility"}));
  } else if (row.has_market_price()) {
    if (!std::isfinite(row.market_price())) {
      return InvalidField("market_price", row.market_price(), "must be finite");
    }
    KTD_ASSIGN_OR_RETURN(volatility, ImpliedVolatility(problem, row.market_price()));
    response.set_implied_volatility(volatility);
  } else if (chain.has_volatility) {
    return absl::OkStatus();
  } else {
    return MissingField("volatility", "give it or market_price, in the row or in the market");
  }
  problem.market.assets[0].variance = ForwardCurve::FlatVolatility(volatility);
  return absl::OkStatus();
}

// `problem` holds the chain's market, and is scratch space otherwise.
absl::Status PriceRow(const Chain& chain, const RowRequest& row, OptionProblem& problem,
                      RowResponse& response) {
  KTD_ASSIGN_OR_RETURN(problem.contract, ParseContract(row.contract(), chain.calendar, 1));
  problem.market.assets[0].variance = chain.market.assets[0].variance;
  KTD_RETURN_IF_ERROR(ApplyQuote(chain, row, problem, response));
  const GreekSet greeks = chain.greeks;
  if (row.has_market_price() && greeks.empty()) {
    // A price that implies a volatility is above any intrinsic value that could be taken now.
    response.set_price(row.market_price());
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
  KTD_ASSIGN_OR_RETURN(const Chain chain, ParseChain(request));
  const int rows = request.rows_size();
  response.mutable_rows()->Reserve(rows);
  for (int row = 0; row < rows; ++row) response.add_rows();

  const InterruptionLatch interrupted(interruption);
  executor.ForEach((rows + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    const InterruptionScope scope(interrupted);
    OptionProblem problem = {.market = chain.market};
    const int begin = static_cast<int>(task) * kRowsPerTask;
    for (int row = begin; row < std::min(begin + kRowsPerTask, rows); ++row) {
      if (interrupted()) return;
      RowResponse& reply = *response.mutable_rows(row);
      const absl::Status status = PriceRow(chain, request.rows(row), problem, reply);
      if (status.ok()) continue;
      reply.Clear();
      *reply.mutable_error() = ToMessage(status);
    }
  });
  return interrupted.cause();
}

}  // namespace kerneltd
