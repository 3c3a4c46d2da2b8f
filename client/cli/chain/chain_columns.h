#ifndef CLIENT_CLI_CHAIN_CHAIN_COLUMNS_H_
#define CLIENT_CLI_CHAIN_CHAIN_COLUMNS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/csv/csv_table.h"
#include "client/csv/option_symbol.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// Where a chain's table has each of the columns in usual_names.txt, and how it writes them.
struct ChainColumns {
  using Index = std::optional<size_t>;

  // Refuses a table that lacks something which no flag gives, and names the flags.
  static absl::StatusOr<ChainColumns> Find(const CsvTable& table, const Arguments& arguments);

  // Vendors keep the OCC symbol under either heading.
  std::optional<OptionSymbol> SymbolOf(const CsvTable& table, size_t row) const;

  // Empty if the row names none. `terms` is its SymbolOf.
  std::string_view UnderlyingOf(const CsvTable& table, size_t row,
                                const std::optional<OptionSymbol>& terms) const;

  Index right, strike, strike_thousandths, expiry, symbol;
  Index exercise, exercise_from, exercise_count, exercise_dates;
  Index quantity, multiplier, direction;
  Index volatility, volatility_shift, market_price, bid, ask, last_price;
  Index market, spot, spot_bid, spot_ask, rate, dividend_yield, valuation_date;

  // From the table's title, where no column and no flag gives them.
  std::optional<double> title_spot;
  std::optional<std::string> title_day;

  // Those of the above that the table has, and those of them that hold numbers.
  std::vector<size_t> all;
  std::vector<size_t> numbers;
  Notation notation;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_CHAIN_COLUMNS_H_
