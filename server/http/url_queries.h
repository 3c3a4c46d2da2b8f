#ifndef SERVER_HTTP_URL_QUERIES_H_
#define SERVER_HTTP_URL_QUERIES_H_

#include "absl/status/statusor.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/http/url_parameters.h"

namespace kerneltd {

// These build the query calls' requests from a URL. Only the syntax is checked here: the handlers
// check the values, as they do for gRPC.

// From model, version, spot, and at or exercise_index.
absl::Status ReadPricePoint(UrlParameters& parameters, v1::PriceRequest& request);

// The same with `greeks`.
absl::Status ReadQuery(UrlParameters& parameters, v1::PriceRequest& request);
absl::Status ReadQuery(UrlParameters& parameters, v1::ExerciseRegionsRequest& request);
absl::Status ReadQuery(UrlParameters& parameters, v1::EvaluateRequest& request);
absl::Status ReadQuery(UrlParameters& parameters, v1::SimulateRequest& request);
// What ReadOption takes, and `greeks`.
absl::Status ReadQuery(UrlParameters& parameters, v1::PriceChainRequest& request);

}  // namespace kerneltd

#endif  // SERVER_HTTP_URL_QUERIES_H_
