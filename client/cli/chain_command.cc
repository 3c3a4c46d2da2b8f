#include <google/protobuf/arena.h>

#include <algorithm>
#include <deque>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/batches.h"
#include "client/cli/chain_file.h"
#include "client/cli/chain_output.h"
#include "client/cli/command.h"
#include "client/cli/csv_input.h"
#include "client/cli/option_flags.h"
#include "client/cli/output.h"
#include "client/cli/table_reader.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"

namespace kerneltd::cli {
namespace {

using Result = v1::PriceChainResponse::Row;

// Blocks are read while others are priced. With smaller ones the server idles between calls.
constexpr size_t kBlockRows = 5000;
constexpr size_t kBlocksInFlight = 3;
// Keeps a request's times next to each other in memory, which speeds up each pass over them.
constexpr size_t kArenaBlockBytes = 1 << 20;

// Returns a result for each row from `first` up to `last`, whether or not it could be read.
absl::StatusOr<v1::PriceChainResponse> PriceBlock(const Client& client, const ChainFile& file,
                                                  const v1::PriceChainRequest& common, size_t first,
                                                  size_t last) {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = kArenaBlockBytes;
  google::protobuf::Arena arena(options);
  v1::PriceChainRequest& request = *common.New(&arena);
  request = common;
  RequestMarkets markets(file.market(), request);
  std::vector<absl::Status> read;
  for (size_t row = first; row < last; ++row) {
    read.push_back(file.ReadRow(row, markets, *request.add_rows()));
    if (!read.back().ok()) request.mutable_rows()->RemoveLast();
  }
  v1::PriceChainResponse priced;
  if (!request.rows().empty()) {
    KTD_ASSIGN_OR_RETURN(priced, PriceChainInBatches(client, request));
  }
  if (priced.rows_size() != request.rows_size()) {
    return absl::InternalError("the reply does not have a row for each option");
  }

  v1::PriceChainResponse block;
  auto next = priced.mutable_rows()->begin();
  for (size_t row = first; row < last; ++row) {
    absl::Status status = read[row - first];
    Result& result = *block.add_rows();
    if (status.ok()) {
      result = std::move(*next++);
      status = AtRow(file.source().table, row, FromMessage(result.error()));
    }
    if (!status.ok()) *result.mutable_error() = ToRowError(status);
  }
  return block;
}

// `common` is a request with no rows or markets.
absl::StatusOr<v1::PriceChainResponse> PriceRows(const Client& client, const ChainFile& file,
                                                 const v1::PriceChainRequest& common) {
  const size_t rows = file.source().table.rows();
  std::deque<std::future<absl::StatusOr<v1::PriceChainResponse>>> pending;
  v1::PriceChainResponse joined;
  for (size_t first = 0; first < rows || !pending.empty(); pending.pop_front()) {
    for (; first < rows && pending.size() < kBlocksInFlight; first += kBlockRows) {
      pending.push_back(std::async(std::launch::async, [&, first] {
        return PriceBlock(client, file, common, first, std::min(first + kBlockRows, rows));
      }));
    }
    KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse block, pending.front().get());
    joined.MergeFrom(block);
  }
  return joined;
}

void ReportColumns(const ChainFile& file) {
  const CsvTable& table = file.source().table;
  const size_t others = table.header().size() - file.columns().all.size();
  PrintError(absl::StrCat("read ",
                          table.parts() > 1 ? "a call and a put from each line, with " : "",
                          DescribeColumns(table, file.columns().all),
                          others > 0 ? absl::StrCat("; carried ", others, " more") : ""));
}

absl::Status Chain(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  KTD_ASSIGN_OR_RETURN(const ChainFile file,
                       ChainFile::Read(arguments.Text("FILE"), arguments, tables));
  ReportColumns(file);
  v1::PriceChainRequest request;
  for (const v1::Greek greek : ChosenGreeks(arguments)) request.add_greeks(greek);
  KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse response, PriceRows(client, file, request));
  KTD_RETURN_IF_ERROR(
      arguments.Has("--json")
          ? PrintJson(response)
          : PrintColumns(arguments, ResultColumns(file, request, response), &file.source()));
  return ReportFailedRows(response);
}

}  // namespace

Command ChainCommand() {
  using enum Flag::Type;
  return {
      .name = "chain",
      .summary = "Price a CSV of options, or find their implied volatilities",
      .flags = std::vector<Flag>{{"FILE", kText, "The CSV; - is standard input"},
                                 ExerciseFlag(),
                                 {"--right", kChoice, "For rows that have none",
                                  ChoicesOf(v1::Right_descriptor())},
                                 {"--expiry", kTime, "For rows that have none"}} +
               MarketFlags() + std::vector<Flag>{GreeksFlag()} + TableFlags(),
      .examples =
          R"(A flag fills only what the file leaves blank. Columns, under these names or a vendor's:
  right, strike and expiry, or an OCC symbol; exercise, exercise_count or exercise_dates;
  volatility, market_price, bid and ask, or last_price; spot, rate, dividend_yield, valuation_date.
Calls and puts may stand side by side. Other columns are copied to the output.
A bad row gets an error that names its line; the rest are priced, and the exit code is 6.

Examples:
  ktd chain export.csv --rate=4% --exercise=european > implied.csv
  ktd chain quotes.csv --spot=100 --rate=5% --valuation_date=today --greeks=all --column=strike=Level)",
      .run = Chain,
  };
}

}  // namespace kerneltd::cli
