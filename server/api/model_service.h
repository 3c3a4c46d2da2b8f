#ifndef SERVER_API_MODEL_SERVICE_H_
#define SERVER_API_MODEL_SERVICE_H_

#include <memory>

#include "server/jobs/backend.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

// ModelService, on the callback API, with threads of its own for the database. `backend` must
// outlive it.
std::unique_ptr<grpc::Service> MakeModelService(Backend& backend);

}  // namespace kerneltd

#endif  // SERVER_API_MODEL_SERVICE_H_
