#ifndef SERVER_API_MODEL_SERVICE_H_
#define SERVER_API_MODEL_SERVICE_H_

#include <memory>

#include "server/api/gate.h"
#include "server/jobs/model_host.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

// ModelService, on the callback API, with threads of its own for the database. The references must
// outlive it. Large requests that wait for a thread may hold `max_waiting_bytes` between them.
std::unique_ptr<grpc::Service> MakeModelService(const Gate& gate, ModelHost& host);

}  // namespace kerneltd

#endif  // SERVER_API_MODEL_SERVICE_H_
