#include "client/cli/chain/chain_columns.h"

#include <algorithm>
#include <array>
#include <string>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/time_cell.h"
#include "client/csv/quote_title.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

enum class Holds { kText, kNumbers, kDates, kYearsOrDates };

struct ColumnRole {
  const char* name;
  ChainColumns::Index ChainColumns::* index;
  Holds holds;
};

constexpr std::array kRoles = {
    ColumnRole{"right", &ChainColumns::right, Holds::kText},
    ColumnRole{"strike", &ChainColumns::strike, Holds::kNumbers},
    ColumnRole{"strike_thousandths", &ChainColumns::strike_thousandths, Holds::kNumbers},
    ColumnRole{"expiry", &ChainColumns::expiry, Holds::kYearsOrDates},
    ColumnRole{"symbol", &ChainColumns::symbol, Holds::kText},
    ColumnRole{"exercise", &ChainColumns::exercise, Holds::kText},
    ColumnRole{"exercise_from", &ChainColumns::exercise_from, Holds::kYearsOrDates},
    ColumnRole{"exercise_count", &ChainColumns::exercise_count, Holds::kText},
    ColumnRole{"exercise_dates", &ChainColumns::exercise_dates, Holds::kDates},
    ColumnRole{"volatility", &ChainColumns::volatility, Holds::kNumbers},
    ColumnRole{"volatility_shift", &ChainColumns::volatility_shift, Holds::kNumbers},
    ColumnRole{"quantity", &ChainColumns::quantity, Holds::kNumbers},
    ColumnRole{"multiplier", &ChainColumns::multiplier, Holds::kNumbers},
    ColumnRole{"direction", &ChainColumns::direction, Holds::kText},
    ColumnRole{"market_price", &ChainColumns::market_price, Holds::kNumbers},
    ColumnRole{"bid", &ChainColumns::bid, Holds::kNumbers},
    ColumnRole{"ask", &ChainColumns::ask, Holds::kNumbers},
    ColumnRole{"last_price", &ChainColumns::last_price, Holds::kNumbers},
    ColumnRole{"market", &ChainColumns::market, Holds::kText},
    ColumnRole{"spot", &ChainColumns::spot, Holds::kNumbers},
    ColumnRole{"spot_bid", &ChainColumns::spot_bid, Holds::kNumbers},
    ColumnRole{"spot_ask", &ChainColumns::spot_ask, Holds::kNumbers},
    ColumnRole{"rate", &ChainColumns::rate, Holds::kNumbers},
    ColumnRole{"dividend_yield", &ChainColumns::dividend_yield, Holds::kNumbers},
    ColumnRole{"valuation_date", &ChainColumns::valuation_date, Holds::kDates},
};

// The order in which an expiry such as 11/08/2027 agrees with its row's symbol.
DateOrder OrderShownBySymbols(const CsvTable& table, const ChainColumns& columns) {
  for (size_t row = 0; columns.expiry && row < table.rows(); ++row) {
    const std::optional<OptionSymbol> symbol = columns.SymbolOf(table, row);
    if (!symbol) continue;
    const auto agrees = [&](DateOrder order) {
      return ParseDate(table.cell(row, *columns.expiry), order).value_or("") == symbol->expiry;
    };
    const bool day_first = agrees(DateOrder::kDayFirst);
    if (day_first != agrees(DateOrder::kMonthFirst)) {
      return day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    }
  }
  return DateOrder::kUnknown;
}

bool HasSpots(const ChainColumns& columns) {
  return columns.spot || (columns.spot_bid && columns.spot_ask);
}

void ReadTitle(const CsvTable& table, const Arguments& arguments, ChainColumns& columns) {
  const std::optional<QuoteTitle> title = QuoteTitle::Of(table, columns.notation.decimal);
  if (!title || arguments.Has("--markets")) return;
  if (!HasSpots(columns) && !arguments.Has("--spot")) columns.title_spot = title->spot;
  if (!columns.valuation_date && !arguments.Has("--valuation_date")) columns.title_day = title->day;
}

absl::Status CheckComplete(const CsvTable& table, const ChainColumns& columns,
                           const Arguments& arguments) {
  bool has_symbols = false;
  // A few dates among years fail row by row.
  bool has_years = false;
  const auto expiry_flag = arguments.Time("--expiry");
  for (size_t row = 0; row < table.rows(); ++row) {
    has_symbols = has_symbols || columns.SymbolOf(table, row);
    if (has_years) continue;
    const auto expiry = IsFilled(table, row, columns.expiry)
                            ? ReadTime(table, row, *columns.expiry, columns.notation)
                            : absl::StatusOr<YearsOrDate>(expiry_flag.value_or(""));
    has_years = expiry.ok() && std::holds_alternative<double>(*expiry);
  }

  std::vector<std::string> lacks;
  const auto need = [&](bool has, const std::string& flag, const std::string& advice) {
    if (!has && !arguments.Has(flag)) lacks.push_back(flag + advice);
  };
  need(columns.right || has_symbols || table.parts() > 1, "--right", "");
  need(columns.expiry || has_symbols, "--expiry", "");
  need(columns.exercise || columns.exercise_count || columns.exercise_dates ||
           arguments.Has("--exercise_count") || arguments.Has("--exercise_dates"),
       "--exercise", " (american, european or a count of dates)");
  // What a markets file leaves out fails row by row.
  if (!arguments.Has("--markets")) {
    need(HasSpots(columns) || columns.title_spot, "--spot", "");
    need(columns.rate || arguments.Has("--rate_curve"), "--rate", "");
    need(columns.valuation_date || columns.title_day || has_years || table.rows() == 0,
         "--valuation_date", "");
    need(columns.volatility || columns.market_price || (columns.bid && columns.ask) ||
             columns.last_price || arguments.Has("--volatility_curve") || arguments.Has("--heston"),
         "--volatility", " (or --column=market_price=NAME, to imply it)");
  } else if (!columns.market && !columns.symbol) {
    lacks.emplace_back("--column=market=NAME");
  }
  if (!columns.strike && !has_symbols) lacks.emplace_back("--column=strike=NAME");
  if (lacks.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "for what the file lacks, pass " + absl::StrJoin(lacks, ", ") +
      ". If a column has it under another name, pass --column=OURS=THEIRS");
}

}  // namespace

absl::StatusOr<ChainColumns> ChainColumns::Find(const CsvTable& table, const Arguments& arguments) {
  ChainColumns columns;
  for (const ColumnRole& role : kRoles) {
    KTD_ASSIGN_OR_RETURN(columns.*role.index, table.FindColumn(role.name));
  }
  // To some vendors it is the day of the quote, but in a book it is the day of the deal.
  if (!columns.valuation_date && !arguments.Has("--valuation_date")) {
    KTD_ASSIGN_OR_RETURN(columns.valuation_date, table.FindColumn("trade_date"));
  }
  if (!columns.quantity) columns.multiplier = columns.direction = std::nullopt;
  if (columns.spot) columns.spot_bid = columns.spot_ask = std::nullopt;
  if ((arguments.Has("--volatility") || arguments.Has("--volatility_curve")) &&
      !arguments.Has("--jumps")) {
    columns.last_price = std::nullopt;
  }

  std::vector<size_t> dates;
  for (const auto& [name, index, holds] : kRoles) {
    const Index column = columns.*index;
    if (!column) continue;
    columns.all.push_back(*column);
    if (holds == Holds::kNumbers || holds == Holds::kYearsOrDates)
      columns.numbers.push_back(*column);
    if (holds == Holds::kDates || holds == Holds::kYearsOrDates) dates.push_back(*column);
  }
  if (!columns.strike) columns.strike = columns.strike_thousandths;
  columns.notation = {ChooseDecimalMark(arguments, table, columns.numbers),
                      ChooseDateOrder(arguments, table, dates)};
  if (columns.notation.date_order == DateOrder::kUnknown) {
    columns.notation.date_order = OrderShownBySymbols(table, columns);
  }
  ReadTitle(table, arguments, columns);
  KTD_RETURN_IF_ERROR(CheckComplete(table, columns, arguments));
  return columns;
}

std::string_view ChainColumns::UnderlyingOf(const CsvTable& table, size_t row,
                                            const std::optional<OptionSymbol>& terms) const {
  const std::string_view name = market ? table.cell(row, *market) : "";
  if (terms && (name.empty() || ParseOptionSymbol(name))) return terms->root;
  if (market || !IsFilled(table, row, symbol)) return name;
  // The name of a contract has its strike in it, and a ticker seldom has a digit.
  const std::string_view ticker = table.cell(row, *symbol);
  return std::ranges::any_of(ticker, absl::ascii_isdigit) ? "" : ticker;
}

std::optional<OptionSymbol> ChainColumns::SymbolOf(const CsvTable& table, size_t row) const {
  for (const Index column : {symbol, market}) {
    if (!column) continue;
    if (auto terms = ParseOptionSymbol(table.cell(row, *column))) return terms;
  }
  return std::nullopt;
}

}  // namespace kerneltd::cli
