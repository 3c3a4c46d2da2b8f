#ifndef CLIENT_CLI_CHAIN_CHAIN_FILE_H_
#define CLIENT_CLI_CHAIN_CHAIN_FILE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/chain/chain_columns.h"
#include "client/cli/chain/chain_markets.h"
#include "client/cli/tables/table_reader.h"
#include "client/csv/columns.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// A CSV file of options, with the flags that fill its blanks. Immutable.
class ChainFile {
 public:
  // Fails for what is wrong with the file or the flags as a whole.
  static absl::StatusOr<ChainFile> Read(const std::string& path, const Arguments& arguments,
                                        TableReader& tables);

  // One option to a row.
  const CsvSource& source() const { return source_; }
  const ChainColumns& columns() const { return columns_; }
  const KnownMarkets& markets() const { return markets_; }
  // The name of the total that a row belongs to, even if it cannot be read.
  std::string TotalName(size_t row) const;
  // With the row's multiplier and direction. 1 if it has none.
  absl::StatusOr<double> Quantity(size_t row) const;

  // Fills an empty `message`, and adds its market. An error names the line and the column.
  absl::Status ReadRow(size_t row, RequestMarkets& markets,
                       v1::PriceChainRequest::Row& message) const;

 private:
  using Symbol = std::optional<OptionSymbol>;

  ChainFile(CsvTable table, ChainColumns columns)
      : source_{std::move(table), columns.numbers, columns.notation.decimal},
        columns_(std::move(columns)) {}

  absl::Status ReadTerms(size_t row, const Symbol& symbol, v1::Contract& contract) const;
  absl::Status ReadSchedule(size_t row, v1::Contract& contract) const;
  absl::Status ReadQuote(size_t row, v1::PriceChainRequest::Row& message) const;
  absl::StatusOr<RowMarket> ReadMarket(size_t row, const Symbol& symbol,
                                       const v1::Time& expiry) const;
  absl::Status CheckIsForOneUnderlying(const std::string& flag) const;
  absl::StatusOr<std::optional<double>> Figure(size_t row, ChainColumns::Index column,
                                               NumberParser parse) const;

  CsvSource source_;
  ChainColumns columns_;
  KnownMarkets markets_;
  // From the flags: the right and the expiry, and apart from them the schedule.
  v1::Contract terms_;
  v1::Contract schedule_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_CHAIN_FILE_H_
