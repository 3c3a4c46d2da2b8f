#ifndef SERVER_API_QUERY_SERVICE_H_
#define SERVER_API_QUERY_SERVICE_H_

#include <memory>

#include "server/api/gate.h"
#include "server/queries/query_handler.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

// QueryService, on the callback API. The arguments must outlive every call.
std::unique_ptr<grpc::Service> MakeQueryService(const Gate& gate, QueryHandler& queries);

}  // namespace kerneltd

#endif  // SERVER_API_QUERY_SERVICE_H_
