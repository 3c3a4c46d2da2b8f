#include "client/batches.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/chain_totals.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Well inside the server's limits, and large enough that the calls' own cost does not show.
constexpr size_t kNumbersPerCall = 1 << 18;
constexpr size_t kChainTimesPerCall = 500'000;
constexpr int kChainRowsPerCall = 100'000;
constexpr int kScenarioPricesPerCall = 1'000'000;

// `send` asks about some whole rows of `numbers`.
template <typename Response, typename Send>
absl::StatusOr<Response> JoinBatches(std::span<const double> numbers, size_t width, Send send) {
  if (width == 0) return absl::InvalidArgumentError("a row must hold at least one number");
  const size_t batch = std::max<size_t>(kNumbersPerCall / width, 1) * width;
  KTD_ASSIGN_OR_RETURN(Response joined, send(numbers.first(std::min(batch, numbers.size()))));
  for (size_t start = batch; start < numbers.size(); start += batch) {
    const absl::StatusOr<Response> part =
        send(numbers.subspan(start, std::min(batch, numbers.size() - start)));
    if (!part.ok()) {
      const absl::Status error(
          part.status().code(),
          absl::StrCat("counting from row ", start / width, ": ", part.status().message()));
      const std::optional<size_t> row = RowOf(part.status());
      return row ? WithRow(error, start / width + *row) : error;
    }
    // Every reply lists the same names, which merging would repeat.
    if constexpr (std::is_same_v<Response, v1::EvaluateResponse>) {
      joined.clear_action_names();
      joined.clear_control_names();
    }
    joined.MergeFrom(*part);
  }
  return joined;
}

}  // namespace

absl::StatusOr<v1::PriceResponse> PriceInBatches(const Client& client, v1::PriceRequest request,
                                                 std::span<const double> spots, size_t assets) {
  const std::vector<double> variances(request.variances().begin(), request.variances().end());
  double error_estimate = 0;
  auto joined = JoinBatches<v1::PriceResponse>(spots, assets, [&](std::span<const double> rows) {
    if (variances.size() == spots.size()) {
      const auto first = variances.begin() + (rows.data() - spots.data());
      request.mutable_variances()->Assign(first, first + std::ssize(rows));
    }
    request.mutable_spots()->Assign(rows.begin(), rows.end());
    absl::StatusOr<v1::PriceResponse> response = client.Price(request);
    if (!response.ok()) return response;
    request.set_version(response->version());
    error_estimate = std::max(error_estimate, response->error_estimate());
    return response;
  });
  if (joined.ok() && joined->has_error_estimate()) joined->set_error_estimate(error_estimate);
  return joined;
}

absl::StatusOr<v1::EvaluateResponse> EvaluateInBatches(const Client& client,
                                                       v1::EvaluateRequest request,
                                                       std::span<const double> states,
                                                       size_t variables) {
  return JoinBatches<v1::EvaluateResponse>(states, variables, [&](std::span<const double> rows) {
    request.mutable_states()->Assign(rows.begin(), rows.end());
    absl::StatusOr<v1::EvaluateResponse> response = client.Evaluate(request);
    if (response.ok()) request.set_version(response->version());
    return response;
  });
}

absl::StatusOr<v1::PriceChainResponse> PriceChainInBatches(const Client& client,
                                                           const v1::PriceChainRequest& request) {
  // Times make up the bulk of a request, and counting them is much cheaper than sizing it.
  size_t all_times = 0;
  for (const auto& row : request.rows()) all_times += row.contract().exercise_times_size();
  const int most_rows = std::clamp(kScenarioPricesPerCall / std::max(request.scenarios_size(), 1),
                                   1, kChainRowsPerCall);
  if ((request.rows_size() <= most_rows && all_times <= kChainTimesPerCall) ||
      request.calibrate() != v1::SMILE_MODEL_UNSPECIFIED) {
    return client.PriceChain(request);
  }
  v1::PriceChainRequest common = request;
  common.clear_rows();
  common.clear_markets();
  v1::PriceChainResponse joined;
  ChainTotals totals;
  for (auto row = request.rows().begin(); row != request.rows().end();) {
    v1::PriceChainRequest batch = common;
    for (size_t times = 0;
         row != request.rows().end() && times < kChainTimesPerCall && batch.rows_size() < most_rows;
         ++row) {
      times += row->contract().exercise_times_size();
      *batch.add_rows() = *row;
      const auto market = request.markets().find(row->market());
      if (market != request.markets().end()) batch.mutable_markets()->insert(*market);
    }
    KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse part, client.PriceChain(batch));
    joined.mutable_rows()->MergeFrom(part.rows());
    for (const v1::Total& total : part.totals()) totals.Add(total);
  }
  totals.WriteTo(joined);
  return joined;
}

}  // namespace kerneltd
