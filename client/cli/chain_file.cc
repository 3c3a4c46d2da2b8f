#include "client/cli/chain_file.h"

#include <simdjson.h>

#include <limits>
#include <numeric>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "client/cli/csv_input.h"
#include "client/cli/option_flags.h"
#include "client/cli/time_cell.h"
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
  v1::Market market;
  market.add_assets();
  KTD_RETURN_IF_ERROR(ApplyMarketFlags(arguments, tables, market));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  absl::StatusOr<ChainColumns> columns = ChainColumns::Find(table, arguments);
  KTD_RETURN_IF_ERROR(InFile(path, columns.status()));

  ChainFile file(std::move(table), *std::move(columns));
  file.market_ = std::move(market);
  if (const auto right = arguments.Choice<v1::Right>("--right")) file.terms_.set_right(*right);
  if (const auto expiry = arguments.Time("--expiry"))
    SetTime(*expiry, *file.terms_.mutable_expiry());
  KTD_RETURN_IF_ERROR(ApplyExerciseFlag(arguments, file.schedule_));
  if (arguments.Has("--spot"))
    KTD_RETURN_IF_ERROR(InFile(path, file.CheckSpotIsForOneUnderlying()));
  return file;
}

absl::Status ChainFile::CheckSpotIsForOneUnderlying() const {
  const CsvTable& table = source_.table;
  std::string_view first;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (IsFilled(table, row, columns_.spot) || IsFilled(table, row, columns_.spot_bid)) continue;
    const Symbol symbol = columns_.SymbolOf(table, row);
    // Such a row, a footnote for one, fails by itself.
    if (!symbol && !IsFilled(table, row, columns_.strike)) continue;
    const std::string_view name = UnderlyingOf(row, symbol);
    if (first.empty()) first = name;
    // One underlying may have several roots, such as SPX and SPXW.
    const bool is_variant = symbol && (name.starts_with(first) || first.starts_with(name));
    if (name.empty() || is_variant || PlainName(name) == PlainName(first)) continue;
    return AtRow(
        table, row,
        BadValue(name, absl::StrCat("is a second underlying, and --spot is already that of ",
                                    std::string(first), "; give each its spot")));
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
  KTD_ASSIGN_OR_RETURN(const RowMarket market, ReadMarket(row, symbol, contract.expiry()));
  absl::StatusOr<std::string> name = markets.Add(market, table.line(row));
  if (name.ok()) message.set_market(*std::move(name));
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
    return AtCell(table, row, *columns_.exercise,
                  ApplyExercise(table.cell(row, *columns_.exercise), contract));
  }
  if (has_count || has_dates) return absl::OkStatus();
  contract.MergeFrom(schedule_);
  if (HasSchedule(contract)) return absl::OkStatus();
  return Refusal(table, row, "fill exercise, exercise_count or exercise_dates, or pass --exercise");
}

absl::Status ChainFile::ReadQuote(size_t row, RowMessage& message) const {
  const CsvTable& table = source_.table;
  const bool has_volatility = IsFilled(table, row, columns_.volatility);
  const bool has_price = IsFilled(table, row, columns_.market_price);
  if (has_volatility && has_price) {
    return Refusal(table, row, "fill volatility or market_price, not both");
  }
  for (const auto& [column, parse, set] :
       {std::tuple(columns_.volatility, &ParseNumber, &RowMessage::set_volatility),
        std::tuple(columns_.market_price, &ParseAmount, &RowMessage::set_market_price),
        std::tuple(columns_.bid, &ParseAmount, &RowMessage::set_bid),
        std::tuple(columns_.ask, &ParseAmount, &RowMessage::set_ask),
        std::tuple(has_volatility || has_price ? std::nullopt : columns_.last_price, &ParseAmount,
                   &RowMessage::set_last_price)}) {
    KTD_ASSIGN_OR_RETURN(const std::optional<double> number, Figure(row, column, parse));
    if (number) (message.*set)(*number);
  }
  return absl::OkStatus();
}

absl::StatusOr<RowMarket> ChainFile::ReadMarket(size_t row, const Symbol& symbol,
                                                const v1::Time& expiry) const {
  const CsvTable& table = source_.table;
  RowMarket market = {.underlying = std::string(UnderlyingOf(row, symbol))};
  if (!simdjson::validate_utf8(market.underlying)) {
    return AtRow(table, row, BadValue(market.underlying, "is not UTF-8; save the file as UTF-8"));
  }
  KTD_ASSIGN_OR_RETURN(market.spot, Figure(row, columns_.spot, ParseAmount));
  KTD_ASSIGN_OR_RETURN(const auto bid, Figure(row, columns_.spot_bid, ParseAmount));
  KTD_ASSIGN_OR_RETURN(const auto ask, Figure(row, columns_.spot_ask, ParseAmount));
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

std::string_view ChainFile::UnderlyingOf(size_t row, const Symbol& symbol) const {
  const std::string_view name = columns_.market ? source_.table.cell(row, *columns_.market) : "";
  return symbol && (name.empty() || ParseOptionSymbol(name)) ? symbol->root : name;
}

absl::StatusOr<std::optional<double>> ChainFile::Figure(size_t row, ChainColumns::Index column,
                                                        NumberParser parse) const {
  return ReadFigure(source_.table, row, column, parse, columns_.notation.decimal);
}

}  // namespace kerneltd::cli
