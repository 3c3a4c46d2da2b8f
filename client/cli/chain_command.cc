#include <google/protobuf/arena.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/batches.h"
#include "client/cli/chain_file.h"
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

// The output has every row's error. Standard error shows just enough of them to see the pattern.
constexpr size_t kErrorsShown = 10;
// Blocks are read while others are priced. With smaller ones the server idles between calls.
constexpr size_t kBlockRows = 5000;
constexpr size_t kBlocksInFlight = 3;
// Keeps a request's times next to each other in memory, which speeds up each pass over them.
constexpr size_t kArenaBlockBytes = 1 << 20;

// Returns a result for each row from `first` up to `last`, whether or not it could be read.
absl::StatusOr<v1::PriceChainResponse> PriceBlock(const Client& client, const ChainFile& file,
                                                  const v1::PriceChainRequest& market, size_t first,
                                                  size_t last) {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = kArenaBlockBytes;
  google::protobuf::Arena arena(options);
  v1::PriceChainRequest& request = *market.New(&arena);
  request = market;
  std::vector<absl::Status> read;
  for (size_t row = first; row < last; ++row) {
    read.push_back(file.ReadRow(row, *request.add_rows()));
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
    if (!status.ok()) *result.mutable_error() = ToMessage(status);
  }
  return block;
}

// `market` is a request with no rows.
absl::StatusOr<v1::PriceChainResponse> PriceRows(const Client& client, const ChainFile& file,
                                                 const v1::PriceChainRequest& market) {
  const size_t rows = file.source().table.rows();
  std::deque<std::future<absl::StatusOr<v1::PriceChainResponse>>> pending;
  v1::PriceChainResponse joined;
  for (size_t first = 0; first < rows || !pending.empty(); pending.pop_front()) {
    for (; first < rows && pending.size() < kBlocksInFlight; first += kBlockRows) {
      pending.push_back(std::async(std::launch::async, [&, first] {
        return PriceBlock(client, file, market, first, std::min(first + kBlockRows, rows));
      }));
    }
    KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse block, pending.front().get());
    joined.MergeFrom(block);
  }
  return joined;
}

std::vector<Column> ResultColumns(const v1::PriceChainResponse& response,
                                  const std::vector<v1::Greek>& greeks) {
  std::vector<std::string> names = {"price"};
  for (const v1::Greek greek : greeks) {
    names.push_back(greek == v1::GREEK_THETA ? "theta_per_year" : ShortName(greek));
  }
  names.emplace_back("implied_volatility");

  std::vector<Column> columns;
  const google::protobuf::Reflection& reflection = *Result::GetReflection();
  for (const std::string& name : names) {
    const google::protobuf::FieldDescriptor* field = Result::GetDescriptor()->FindFieldByName(name);
    Column::Numbers numbers;
    for (const Result& result : response.rows()) {
      numbers.push_back(reflection.HasField(result, field) ? reflection.GetDouble(result, field)
                                                           : NAN);
    }
    columns.push_back({name, std::move(numbers)});
  }
  Column::Texts errors;
  for (const Result& result : response.rows()) errors.push_back(result.error().message());
  columns.push_back({"error", std::move(errors)});
  return columns;
}

absl::Status ReportFailedRows(const v1::PriceChainResponse& response) {
  size_t failed = 0;
  for (const Result& result : response.rows()) {
    if (result.has_error() && ++failed <= kErrorsShown) PrintError(result.error().message());
  }
  if (failed == 0) return absl::OkStatus();
  return SomeRowsFailed(
      absl::StrCat(failed, " of ", response.rows_size(), " rows were not priced"));
}

absl::Status Chain(const Client& client, const Arguments& arguments) {
  v1::PriceChainRequest request;
  KTD_RETURN_IF_ERROR(ApplyMarketFlags(arguments, *request.mutable_market()));
  const std::vector<v1::Greek> greeks = ChosenGreeks(arguments);
  for (const v1::Greek greek : greeks) request.add_greeks(greek);
  KTD_ASSIGN_OR_RETURN(const ChainFile file, ChainFile::Read(arguments.Text("FILE"), arguments));
  KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse response, PriceRows(client, file, request));
  KTD_RETURN_IF_ERROR(
      arguments.Has("--json")
          ? PrintJson(response)
          : PrintColumns(arguments, ResultColumns(response, greeks), &file.source()));
  return ReportFailedRows(response);
}

}  // namespace

Command ChainCommand() {
  return {
      .name = "chain",
      .summary = "Price a CSV of options on one asset, or find their implied volatilities",
      .flags = std::vector<Flag>{{"FILE", Flag::Type::kText, "The CSV; - is standard input"}} +
               MarketFlags() + std::vector<Flag>{GreeksFlag()} + TableFlags(),
      .examples =
          R"(Columns: right, strike, expiry (years or a date), exercise_count or exercise_dates
(with spaces between), and volatility or market_price. Other columns are copied to the output.
A bad row gets an error that names its line; the rest are priced, and the exit code is 6.

Examples:
  ktd chain chain.csv --spot=100 --rate=0.05 > priced.csv
  ktd chain quotes.csv --spot=100 --rate=5% --valuation_date=today --greeks=all)",
      .run = Chain,
  };
}

}  // namespace kerneltd::cli
