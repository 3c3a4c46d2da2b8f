#ifndef SERVER_API_TRAINING_SERVICE_H_
#define SERVER_API_TRAINING_SERVICE_H_

#include <memory>

#include "server/api/gate.h"
#include "server/jobs/model_host.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace kerneltd {

// TrainingService, on the callback API: a waiting call holds no thread, and calls that need the
// database run on the service's own threads. The references must outlive it. Large requests that
// wait for a thread may hold `max_waiting_bytes` between them.
std::unique_ptr<grpc::Service> MakeTrainingService(const Gate& gate, ModelHost& host);

}  // namespace kerneltd

#endif  // SERVER_API_TRAINING_SERVICE_H_
