#ifndef SERVER_API_MODEL_SERVICE_H_
#define SERVER_API_MODEL_SERVICE_H_

#include <memory>

#include "server/jobs/backend.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

// ModelService, on the callback API, with threads of its own for the database. `backend` must
// outlive it. Large requests that wait for a thread may hold `max_waiting_bytes` between them.
std::unique_ptr<grpc::Service> MakeModelService(Backend& backend, size_t max_waiting_bytes);

}  // namespace kerneltd

#endif  // SERVER_API_MODEL_SERVICE_H_
