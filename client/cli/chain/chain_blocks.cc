#include "client/cli/chain/chain_blocks.h"

#include <google/protobuf/arena.h>

#include <algorithm>
#include <deque>
#include <future>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/batches.h"
#include "client/chain_totals.h"
#include "client/cli/progress_line.h"
#include "client/cli/tables/csv_input.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"

namespace kerneltd::cli {
namespace {

// Blocks are read while others are priced. With smaller ones the server idles between calls.
constexpr size_t kBlockRows = 5000;
constexpr size_t kBlocksInFlight = 3;
// About so many scenarios share a solve, and a block is cut to take as long with them as without.
constexpr size_t kScenariosPerSolve = 8;
// Keeps a request's times next to each other in memory, which speeds up each pass over them.
constexpr size_t kArenaBlockBytes = 1 << 20;

// The rows from `first` up to `last`. An underlying may have several totals.
absl::StatusOr<v1::PriceChainResponse> PriceBlock(const Client& client, const ChainFile& file,
                                                  const v1::PriceChainRequest& common, size_t first,
                                                  size_t last) {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = kArenaBlockBytes;
  google::protobuf::Arena arena(options);
  v1::PriceChainRequest& request = *common.New(&arena);
  request = common;
  RequestMarkets markets(file.markets(), request);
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
  block.mutable_totals()->Swap(priced.mutable_totals());
  if (priced.has_calibration()) *block.mutable_calibration() = priced.calibration();
  auto next = priced.mutable_rows()->begin();
  for (size_t row = first; row < last; ++row) {
    absl::Status status = read[row - first];
    v1::PriceChainResponse::Row& result = *block.add_rows();
    if (status.ok()) {
      result = std::move(*next++);
      status = AtRow(file.source().table, row, FromMessage(result.error()));
    } else {
      v1::Total& unread = *block.add_totals();
      unread.set_underlying(file.TotalName(row));
      unread.set_missing_rows(1);
    }
    if (!status.ok()) *result.mutable_error() = ToRowError(status);
  }
  return block;
}

}  // namespace

absl::StatusOr<v1::PriceChainResponse> PriceFile(const Client& client, const ChainFile& file,
                                                 const v1::PriceChainRequest& common) {
  const size_t rows = file.source().table.rows();
  // A calibration needs all its quotes at once.
  const size_t block_rows = common.calibrate() != v1::SMILE_MODEL_UNSPECIFIED
                                ? rows
                                : kBlockRows / (1 + common.scenarios_size() / kScenariosPerSolve);
  const ProgressLine progress;
  std::deque<std::future<absl::StatusOr<v1::PriceChainResponse>>> pending;
  v1::PriceChainResponse joined;
  ChainTotals totals;
  for (size_t first = 0; first < rows || !pending.empty(); pending.pop_front()) {
    for (; first < rows && pending.size() < kBlocksInFlight; first += block_rows) {
      pending.push_back(std::async(std::launch::async, [&, first] {
        return PriceBlock(client, file, common, first, std::min(first + block_rows, rows));
      }));
    }
    if (rows > block_rows) {
      progress.Show(joined.rows_size() / static_cast<double>(rows),
                    absl::StrCat(joined.rows_size(), " of ", rows, " rows"));
    }
    KTD_ASSIGN_OR_RETURN(v1::PriceChainResponse block, pending.front().get());
    for (v1::PriceChainResponse::Row& row : *block.mutable_rows())
      *joined.add_rows() = std::move(row);
    if (block.has_calibration()) *joined.mutable_calibration() = block.calibration();
    for (const v1::Total& total : block.totals()) totals.Add(total);
  }
  totals.WriteTo(joined);
  return joined;
}

}  // namespace kerneltd::cli
