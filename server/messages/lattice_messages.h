#ifndef SERVER_MESSAGES_LATTICE_MESSAGES_H_
#define SERVER_MESSAGES_LATTICE_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/solvers/kernel_model.h"
#include "kerneltd/storage/model_file.pb.h"

namespace kerneltd {

storage::LatticeFormulas ToMessage(const LatticeFormulas& formulas);

// INVALID_ARGUMENT if the sizes disagree or an operation is unknown. Whether the formulas make
// sense is for Model::Create to say.
absl::StatusOr<LatticeFormulas> FromMessage(const storage::LatticeFormulas& message);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_LATTICE_MESSAGES_H_
