#ifndef SERVER_HTTP_ROUTES_H_
#define SERVER_HTTP_ROUTES_H_

#include <memory>

#include "server/access/access_rules.h"
#include "server/http/http_message.h"
#include "server/metrics/metrics.h"
#include "server/queries/query_handler.h"

namespace kerneltd {

// /metrics and /healthz, which are open, and the query routes under /v1, which follow `access` for
// a server that listens on `bound`. Nothing here changes the store. The arguments must outlive
// every request.
std::unique_ptr<HttpHandler> MakeRoutes(const AccessRules& access, const ListenAddress& bound,
                                        QueryHandler& queries, Scheduler& scheduler,
                                        Metrics& metrics);

}  // namespace kerneltd

#endif  // SERVER_HTTP_ROUTES_H_
