#ifndef CLIENT_CLI_COMMANDS_PRICE_TIMES_H_
#define CLIENT_CLI_COMMANDS_PRICE_TIMES_H_

#include <cstddef>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// Like PriceInBatches, but each row is priced at its own time, or at that of `request` if it has
// none. `request` names a version. The fields of the reply that describe one time are left empty.
absl::StatusOr<v1::PriceResponse> PriceAtTimes(const Client& client,
                                               const v1::PriceRequest& request,
                                               std::span<const double> spots,
                                               std::span<const std::optional<YearsOrDate>> times);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMANDS_PRICE_TIMES_H_
