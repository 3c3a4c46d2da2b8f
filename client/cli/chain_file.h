#ifndef CLIENT_CLI_CHAIN_FILE_H_
#define CLIENT_CLI_CHAIN_FILE_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/csv/columns.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// A CSV file with one option to a row.
class ChainFile {
 public:
  // Fails for what is wrong with the file as a whole. `arguments` holds the notation flags, and
  // the market's volatility if the file may do without one.
  static absl::StatusOr<ChainFile> Read(const std::string& path, const Arguments& arguments);

  const CsvSource& source() const { return source_; }

  // Fills an empty `message`. An error names the line and the column.
  absl::Status ReadRow(size_t row, v1::PriceChainRequest::Row& message) const;

 private:
  explicit ChainFile(CsvTable table) : source_{.table = std::move(table)} {}

  absl::Status ReadContract(size_t row, v1::Contract& contract) const;
  absl::Status ReadQuote(size_t row, v1::PriceChainRequest::Row& message) const;
  bool IsFilled(size_t row, std::optional<size_t> column) const {
    return column && !source_.table.cell(row, *column).empty();
  }

  CsvSource source_;
  Notation notation_;
  std::optional<size_t> right_, strike_, expiry_, exercise_count_, exercise_dates_, volatility_,
      market_price_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_FILE_H_
