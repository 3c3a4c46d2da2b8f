#ifndef SERVER_STORE_STORED_MODEL_H_
#define SERVER_STORE_STORED_MODEL_H_

#include <memory>

#include "core/model.h"
#include "kerneltd/v1/models.pb.h"

namespace kerneltd {

// A published version, ready to answer queries.
struct StoredModel {
  v1::Model description;
  std::shared_ptr<const Model> model;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_STORED_MODEL_H_
