#ifndef SERVER_HTTP_URL_OPTION_H_
#define SERVER_HTTP_URL_OPTION_H_

#include <string>

#include "absl/status/status.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/http/url_parameters.h"

namespace kerneltd {

// Years, a tenor, or else a date for the handler to judge.
v1::Time TimeOf(const std::string& text);

// Builds a chain of one row from an option's terms and market, which go by the names of the flags
// of `ktd train`. Only the syntax is checked here.
absl::Status ReadOption(UrlParameters& parameters, v1::PriceChainRequest& request);

}  // namespace kerneltd

#endif  // SERVER_HTTP_URL_OPTION_H_
