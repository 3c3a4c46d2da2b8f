#include "server/messages/chains/chain_row.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/options/risk/scenarios.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_contract.h"
#include "server/messages/options/option_market.h"

namespace kerneltd {
namespace {

using RowMessage = v1::PriceChainRequest::Row;

// Exchanges list nothing this far out, and a strike in thousandths is ten times farther.
constexpr double kMostStrikeOverSpot = 100;

// Vendors write 0 where there is no quote. A bid of 0 under an ask still bounds the price.
absl::StatusOr<double> QuotedPrice(const RowMessage& message) {
  if (message.has_bid() && message.ask() > 0) {
    if (message.bid() <= message.ask()) return std::midpoint(message.bid(), message.ask());
    return WithReason(
        InvalidField("bid", message.bid(), "must not be above the ask, ", message.ask()),
        "crossed_quote");
  }
  if (message.last_price() > 0) return message.last_price();
  return WithReason(MissingField("volatility",
                                 "give it in the row or in the market, or else market_price, bid "
                                 "and ask, or last_price"),
                    "no_quote");
}

// An expired trade needs no schedule or quote, but must still be an option.
absl::Status CheckPayoff(const v1::Contract& contract, const OptionCalendar& calendar) {
  v1::Contract payoff;
  payoff.set_right(contract.right());
  payoff.set_strike(contract.strike());
  payoff.mutable_expiry()->set_years(0);
  payoff.set_exercise_count(1);
  return ParseContract(payoff, calendar, 1).status();
}

absl::Status ParseQuote(const RowMessage& message, const ChainMarket& market, ChainRow& row) {
  for (const auto& [name, price] :
       {std::pair("bid", message.bid()), std::pair("ask", message.ask()),
        std::pair("last_price", message.last_price())}) {
    if (!(price >= 0 && price <= kLargestAmount)) {
      return InvalidField(name, price, "must be from 0 to ", kLargestAmount);
    }
  }
  if (message.bid() > 0) row.bid = message.bid();
  if (message.ask() > 0) row.ask = message.ask();

  if (message.has_volatility()) {
    KTD_RETURN_IF_ERROR(CheckVolatility(message.volatility(), {"volatility"}));
    if (market.is_fitted) {
      row.quoted_volatility = message.volatility();
      return absl::OkStatus();
    }
    if (row.problem.market.assets[0].heston) {
      return InvalidField(
          "volatility", message.volatility(),
          "the market has heston, which has none to replace; give volatility_shift");
    }
    row.problem.market.assets[0].variance = ForwardCurve::FlatVolatility(message.volatility());
  } else if (message.has_volatility_shift()) {
    if (!market.has_volatility) {
      return InvalidField("volatility_shift", message.volatility_shift(),
                          "the market has no volatility to shift");
    }
    KTD_RETURN_IF_ERROR(
        ShiftVolatilityChecked(row.problem.market.assets[0], message.volatility_shift()));
  } else if (message.has_market_price()) {
    if (!std::isfinite(message.market_price())) {
      return InvalidField("market_price", message.market_price(), "must be finite");
    }
    row.price_to_invert = message.market_price();
  } else if (!market.has_volatility) {
    KTD_ASSIGN_OR_RETURN(row.price_to_invert, QuotedPrice(message));
    const double strike = message.contract().strike();
    if (strike > kMostStrikeOverSpot * row.problem.market.assets[0].spot) {
      return InvalidField("contract.strike", strike, "must be at most ", kMostStrikeOverSpot,
                          " times the spot beside quotes; if a table has it in thousandths, read "
                          "that column as strike_thousandths");
    }
  }
  if (!row.problem.market.assets[0].has_smile()) return absl::OkStatus();
  if (!market.has_volatility && !message.has_volatility()) {
    return MissingField("volatility", "jumps need it, or heston, beside them");
  }
  // A smile gives the price, and a quote is only compared with it.
  row.quoted_price = std::exchange(row.price_to_invert, std::nullopt);
  if (const absl::StatusOr<double> quoted = QuotedPrice(message);
      quoted.ok() && !row.quoted_price) {
    row.quoted_price = *quoted;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ChainRow> ParseChainRow(const RowMessage& message, const ChainMarket& market) {
  ChainRow row = {.problem = {.market = market.market}};
  if (!(std::abs(message.quantity()) <= kLargestAmount)) {
    return InvalidField("quantity", message.quantity(), "must be at most ", kLargestAmount,
                        " in size");
  }
  const v1::Contract& contract = message.contract();
  row.has_expired = market.calendar.Years(contract.expiry(), {"contract.expiry"}).value_or(0) < 0;
  if (row.has_expired) {
    KTD_RETURN_IF_ERROR(CheckPayoff(contract, market.calendar));
    return row;
  }
  KTD_ASSIGN_OR_RETURN(row.problem.contract, ParseContract(contract, market.calendar, 1));
  KTD_RETURN_IF_ERROR(ParseQuote(message, market, row));
  return row;
}

}  // namespace kerneltd
