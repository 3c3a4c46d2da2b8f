#include "client/cli/commands/price_times.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "client/batches.h"
#include "client/cli/option_flags.h"
#include "client/cli/tables/query_rows.h"
#include "core/support/error_details.h"

namespace kerneltd::cli {
namespace {

using Response = v1::PriceResponse;

}  // namespace

absl::StatusOr<Response> PriceAtTimes(const Client& client, const v1::PriceRequest& request,
                                      std::span<const double> spots,
                                      std::span<const std::optional<YearsOrDate>> times) {
  const size_t assets = spots.size() / times.size();
  std::map<std::optional<YearsOrDate>, std::vector<size_t>> rows_by_time;
  for (size_t row = 0; row < times.size(); ++row) rows_by_time[times[row]].push_back(row);

  Response whole;
  for (const auto& [time, rows] : rows_by_time) {
    v1::PriceRequest timed = request;
    if (time) SetTime(*time, *timed.mutable_at());
    timed.clear_variances();
    std::vector<double> their_spots;
    for (const size_t row : rows) {
      if (!request.variances().empty())
        timed.add_variances(request.variances(static_cast<int>(row)));
      std::ranges::copy(spots.subspan(row * assets, assets), std::back_inserter(their_spots));
    }
    absl::StatusOr<Response> part = PriceInBatches(client, std::move(timed), their_spots, assets);
    if (!part.ok()) {
      // A bad time is the fault of all its rows.
      const bool is_input =
          absl::IsInvalidArgument(part.status()) || absl::IsOutOfRange(part.status());
      if (!is_input) return part;
      return WithRow(part.status(),
                     rows[std::min(RowOf(part.status()).value_or(0), rows.size() - 1)]);
    }
    whole.set_version(part->version());
    whole.set_error_estimate(std::max(whole.error_estimate(), part->error_estimate()));
    Place(part->exercise(), rows, times.size(), *whole.mutable_exercise());
    for (const auto column :
         {&Response::mutable_price, &Response::mutable_continuation, &Response::mutable_intrinsic,
          &Response::mutable_delta, &Response::mutable_gamma, &Response::mutable_theta_per_year,
          &Response::mutable_vega, &Response::mutable_rho, &Response::mutable_cross_gamma,
          &Response::mutable_correlation}) {
      Place(*((*part).*column)(), rows, times.size(), *(whole.*column)());
    }
  }
  return whole;
}

}  // namespace kerneltd::cli
