#include "client/cli/chain/chain_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "client/cli/chain/markets_file.h"
#include "client/cli/option_flags.h"
#include "client/cli/schedule_flags.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/time_cell.h"
#include "client/csv/calls_and_puts.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using RowMessage = v1::PriceChainRequest::Row;

absl::StatusOr<v1::Right> ParseRight(std::string_view text) {
  const std::string name = PlainName(text);
  if (name == "put" || name == "puts" || name == "p" || name == "pe") return v1::RIGHT_PUT;
  if (name == "call" || name == "calls" || name == "c" || name == "ce") return v1::RIGHT_CALL;
  return BadValue(text, "is not put, call, P, C, PE or CE");
}

absl::StatusOr<bool> ParseIsShort(std::string_view text) {
  const std::string name = PlainName(text);
  if (name == "sell" || name == "short" || name == "s") return true;
  if (name == "buy" || name == "long" || name == "b" || name == "l") return false;
  return BadValue(text, "is not buy, sell, long or short");
}

v1::Right RightOf(bool is_call) { return is_call ? v1::RIGHT_CALL : v1::RIGHT_PUT; }

// A symbol may have the Saturday after the last day of trading, which a holiday brings forward.
bool AreDaysApart(const std::string& symbol_expiry, const std::string& date) {
  constexpr int kMostDays = 3;
  absl::CivilDay first;
  absl::CivilDay second;
  return absl::ParseCivilTime(symbol_expiry, &first) &&
         absl::ParseCivilTime(date.substr(0, symbol_expiry.size()), &second) &&
         std::abs(first - second) > kMostDays;
}

absl::Status Refusal(const CsvTable& table, size_t row, const std::string& message) {
  return AtRow(table, row, absl::InvalidArgumentError(message));
}

}  // namespace

absl::StatusOr<ChainFile> ChainFile::Read(const std::string& path, const Arguments& arguments,
                                          TableReader& tables) {
  KTD_ASSIGN_OR_RETURN(
      CsvTable table,
      tables.Read(path, {.section = "chain",
                         .required = {{"strike", "strike_thousandths", "symbol", "market"}},
                         .reshape = StackCallsAndPuts}));
  KTD_ASSIGN_OR_RETURN(KnownMarkets markets, ReadMarkets(arguments, tables));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  absl::StatusOr<ChainColumns> columns = ChainColumns::Find(table, arguments);
  KTD_RETURN_IF_ERROR(InFile(path, columns.status()));

  ChainFile file(std::move(table), *std::move(columns));
  file.markets_ = std::move(markets);
  if (const auto right = arguments.Choice<v1::Right>("--right")) file.terms_.set_right(*right);
  if (const auto expiry = arguments.Time("--expiry"))
    SetTime(*expiry, *file.terms_.mutable_expiry());
  KTD_RETURN_IF_ERROR(ApplyScheduleFlags(arguments, file.schedule_));
  if (!file.schedule_.american() && !file.columns_.exercise) {
    KTD_RETURN_IF_ERROR(arguments.RefuseAny({"--exercise_from"}, "needs --exercise=american"));
  }
  for (const std::string flag : {"--spot", "--dividends", "--proportional_dividends"}) {
    if (arguments.Has(flag) || (flag == "--spot" && file.columns_.title_spot)) {
      KTD_RETURN_IF_ERROR(InFile(path, file.CheckIsForOneUnderlying(flag)));
    }
  }
  return file;
}

absl::Status ChainFile::CheckIsForOneUnderlying(const std::string& flag) const {
  if (markets_.by_name.size() > 1) {
    return absl::InvalidArgumentError(flag + " is one underlying's; give it in the markets file");
  }
  const CsvTable& table = source_.table;
  std::string_view first;
  for (size_t row = 0; row < table.rows(); ++row) {
    const bool has_spot =
        IsFilled(table, row, columns_.spot) || IsFilled(table, row, columns_.spot_bid);
    if (has_spot && flag == "--spot") continue;
    const Symbol symbol = columns_.SymbolOf(table, row);
    // Such a row, a footnote for one, fails by itself.
    if (!symbol && !IsFilled(table, row, columns_.strike)) continue;
    const std::string_view name = columns_.UnderlyingOf(table, row, symbol);
    if (first.empty()) first = name;
    // One underlying may have several roots, such as SPX and SPXW.
    const bool is_variant = symbol && (name.starts_with(first) || first.starts_with(name));
    if (name.empty() || is_variant || PlainName(name) == PlainName(first)) continue;
    return AtRow(
        table, row,
        BadValue(name, absl::StrCat("is a second underlying, and ", flag, " is already that of ",
                                    std::string(first), "; pass --markets=FILE")));
  }
  return absl::OkStatus();
}

absl::Status ChainFile::ReadRow(size_t row, RequestMarkets& markets, RowMessage& message) const {
  const CsvTable& table = source_.table;
  KTD_RETURN_IF_ERROR(AtRow(table, row, table.CheckWidth(row)));
  const Symbol symbol = columns_.SymbolOf(table, row);
  v1::Contract& contract = *message.mutable_contract();
  KTD_RETURN_IF_ERROR(ReadSchedule(row, contract));
  KTD_RETURN_IF_ERROR(ReadTerms(row, symbol, contract));
  KTD_RETURN_IF_ERROR(ReadQuote(row, message));
  if (columns_.quantity) {
    KTD_ASSIGN_OR_RETURN(const double quantity, Quantity(row));
    message.set_quantity(quantity);
  }
  KTD_ASSIGN_OR_RETURN(const RowMarket market, ReadMarket(row, symbol, contract.expiry()));
  absl::StatusOr<std::string> name = markets.Add(market, table.line(row));
  if (name.ok()) message.set_market(*name);
  return AtRow(table, row, name.status());
}

absl::Status ChainFile::ReadTerms(size_t row, const Symbol& symbol, v1::Contract& contract) const {
  const CsvTable& table = source_.table;
  v1::Right right = symbol ? RightOf(symbol->is_call) : terms_.right();
  if (table.parts() > 1) {
    right = RightOf(row % table.parts() == 0);
  } else if (IsFilled(table, row, columns_.right)) {
    KTD_ASSIGN_OR_RETURN(right, ReadCell(table, row, *columns_.right, ParseRight));
  }
  if (right == v1::RIGHT_UNSPECIFIED) return Refusal(table, row, "the right is missing");
  contract.set_right(right);

  KTD_ASSIGN_OR_RETURN(const std::optional<double> strike,
                       Figure(row, columns_.strike, ParseAmount));
  if (!strike && !symbol) return Refusal(table, row, "the strike is missing");
  const double per_unit = columns_.strike == columns_.strike_thousandths ? 1000 : 1;
  contract.set_strike(strike ? *strike / per_unit : symbol->strike);
  if (symbol && (right != RightOf(symbol->is_call) || contract.strike() != symbol->strike)) {
    return Refusal(table, row,
                   absl::StrCat("the symbol is that of a ", symbol->is_call ? "call" : "put",
                                " struck at ", symbol->strike, ", but the columns differ"));
  }

  if (IsFilled(table, row, columns_.expiry)) {
    KTD_ASSIGN_OR_RETURN(YearsOrDate expiry,
                         ReadTime(table, row, *columns_.expiry, columns_.notation));
    SetTime(std::move(expiry), *contract.mutable_expiry());
    if (symbol && AreDaysApart(symbol->expiry, contract.expiry().date())) {
      return Refusal(table, row,
                     "the symbol expires on " + symbol->expiry + ", but the column differs");
    }
  } else if (symbol) {
    contract.mutable_expiry()->set_date(symbol->expiry);
  } else if (terms_.has_expiry()) {
    *contract.mutable_expiry() = terms_.expiry();
  } else {
    return Refusal(table, row, "the expiry is missing");
  }
  return absl::OkStatus();
}

absl::Status ChainFile::ReadSchedule(size_t row, v1::Contract& contract) const {
  const CsvTable& table = source_.table;
  const bool has_count = IsFilled(table, row, columns_.exercise_count);
  const bool has_dates = IsFilled(table, row, columns_.exercise_dates);
  if (has_count && has_dates) {
    return Refusal(table, row, "fill exercise_count or exercise_dates, not both");
  }
  if (has_count) {
    KTD_ASSIGN_OR_RETURN(const uint64_t count,
                         ReadCell(table, row, *columns_.exercise_count, ParseCount,
                                  columns_.notation.decimal, std::numeric_limits<uint32_t>::max()));
    contract.set_exercise_count(count);
  } else if (has_dates) {
    KTD_ASSIGN_OR_RETURN(
        std::vector<YearsOrDate> times,
        ReadCell(table, row, *columns_.exercise_dates, ParseTimes, columns_.notation));
    contract.mutable_exercise_times()->Reserve(static_cast<int>(times.size()));
    for (YearsOrDate& time : times) SetTime(std::move(time), *contract.add_exercise_times());
  }
  if (IsFilled(table, row, columns_.exercise)) {
    KTD_RETURN_IF_ERROR(AtCell(table, row, *columns_.exercise,
                               ApplyExercise(table.cell(row, *columns_.exercise), contract)));
  } else if (!has_count && !has_dates) {
    if (!HasSchedule(schedule_)) {
      return Refusal(table, row,
                     "fill exercise, exercise_count or exercise_dates, or pass --exercise");
    }
    contract = schedule_;
    contract.clear_exercise_from();
  }
  if (IsFilled(table, row, columns_.exercise_from)) {
    KTD_ASSIGN_OR_RETURN(YearsOrDate from,
                         ReadTime(table, row, *columns_.exercise_from, columns_.notation));
    SetTime(std::move(from), *contract.mutable_exercise_from());
  } else if (contract.american() && schedule_.has_exercise_from()) {
    *contract.mutable_exercise_from() = schedule_.exercise_from();
  }
  return absl::OkStatus();
}

absl::Status ChainFile::ReadQuote(size_t row, RowMessage& message) const {
  const CsvTable& table = source_.table;
  const auto quotes = std::ranges::count_if(
      std::array{columns_.volatility, columns_.volatility_shift, columns_.market_price},
      [&](ChainColumns::Index column) { return IsFilled(table, row, column); });
  if (quotes > 1) {
    return Refusal(table, row, "fill only one of volatility, volatility_shift and market_price");
  }
  for (const auto& [column, parse, set] :
       {std::tuple(columns_.volatility, &ParseNumber, &RowMessage::set_volatility),
        std::tuple(columns_.volatility_shift, &ParseNumber, &RowMessage::set_volatility_shift),
        std::tuple(columns_.market_price, &ParseAmount, &RowMessage::set_market_price),
        std::tuple(columns_.bid, &ParseAmount, &RowMessage::set_bid),
        std::tuple(columns_.ask, &ParseAmount, &RowMessage::set_ask),
        std::tuple(quotes > 0 ? std::nullopt : columns_.last_price, &ParseAmount,
                   &RowMessage::set_last_price)}) {
    KTD_ASSIGN_OR_RETURN(const std::optional<double> number, Figure(row, column, parse));
    if (number) (message.*set)(*number);
  }
  return absl::OkStatus();
}

absl::StatusOr<RowMarket> ChainFile::ReadMarket(size_t row, const Symbol& symbol,
                                                const v1::Time& expiry) const {
  const CsvTable& table = source_.table;
  RowMarket market = {.underlying = std::string(columns_.UnderlyingOf(table, row, symbol)),
                      .valuation_date = columns_.title_day};
  KTD_RETURN_IF_ERROR(AtRow(table, row, CheckUtf8(market.underlying)));
  KTD_ASSIGN_OR_RETURN(market.spot, Figure(row, columns_.spot, ParseAmount));
  KTD_ASSIGN_OR_RETURN(const auto bid, Figure(row, columns_.spot_bid, ParseAmount));
  KTD_ASSIGN_OR_RETURN(const auto ask, Figure(row, columns_.spot_ask, ParseAmount));
  if (columns_.title_spot) market.spot = columns_.title_spot;
  if (bid > 0.0 && ask > 0.0) market.spot = std::midpoint(*bid, *ask);
  KTD_ASSIGN_OR_RETURN(market.rate, Figure(row, columns_.rate, ParseNumber));
  KTD_ASSIGN_OR_RETURN(market.dividend_yield, Figure(row, columns_.dividend_yield, ParseNumber));
  if (IsFilled(table, row, columns_.valuation_date)) {
    // The hour of a plain expiry is not known, so the time to it is counted in days.
    const auto parse = [&](std::string_view text) {
      return ParseDate(IsTimestamp(expiry.date()) ? text : DayPart(text),
                       columns_.notation.date_order);
    };
    KTD_ASSIGN_OR_RETURN(market.valuation_date,
                         ReadCell(table, row, *columns_.valuation_date, parse));
  }
  return market;
}

std::string ChainFile::TotalName(size_t row) const {
  const CsvTable& table = source_.table;
  const std::string_view name = columns_.UnderlyingOf(table, row, columns_.SymbolOf(table, row));
  return markets_.NameOf(CheckUtf8(name).ok() ? name : "");
}

absl::StatusOr<double> ChainFile::Quantity(size_t row) const {
  const CsvTable& table = source_.table;
  KTD_ASSIGN_OR_RETURN(const auto contracts, Figure(row, columns_.quantity, ParseAmount));
  KTD_ASSIGN_OR_RETURN(const auto multiplier, Figure(row, columns_.multiplier, ParseAmount));
  const double quantity = contracts.value_or(1) * multiplier.value_or(1);
  if (!IsFilled(table, row, columns_.direction)) return quantity;
  KTD_ASSIGN_OR_RETURN(const bool is_short,
                       ReadCell(table, row, *columns_.direction, ParseIsShort));
  if (is_short) return -std::abs(quantity);
  if (quantity < 0)
    return Refusal(table, row, "the position is long, but its quantity is negative");
  return quantity;
}

absl::StatusOr<std::optional<double>> ChainFile::Figure(size_t row, ChainColumns::Index column,
                                                        NumberParser parse) const {
  return ReadFigure(source_.table, row, column, parse, columns_.notation.decimal);
}

}  // namespace kerneltd::cli
