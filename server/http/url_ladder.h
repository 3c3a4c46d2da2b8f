#ifndef SERVER_HTTP_URL_LADDER_H_
#define SERVER_HTTP_URL_LADDER_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/http/url_parameters.h"

namespace kerneltd {

// One asset's spot in equal steps, while any others stay where they are.
struct SteppedLadder {
  double from = 0;
  double step = 0;
  int rungs = 0;
  // Counted from 1.
  std::optional<uint32_t> asset;
};

// From the parameters from, to, step and asset. Absent if there are none of them.
absl::StatusOr<std::optional<SteppedLadder>> ReadSteppedLadder(UrlParameters& parameters);

// Gives `request` a row for each rung, and the version of `model`. A basket's other assets stay at
// the request's one row of spots, or else at those that the model was trained at.
absl::Status SetRungs(const SteppedLadder& ladder, const v1::Model& model,
                      v1::PriceRequest& request);

}  // namespace kerneltd

#endif  // SERVER_HTTP_URL_LADDER_H_
