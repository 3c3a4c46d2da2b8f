#ifndef SERVER_MESSAGES_EXPANSION_MESSAGES_H_
#define SERVER_MESSAGES_EXPANSION_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "kerneltd/storage/expansion.pb.h"

namespace kerneltd {

storage::Expansion ToMessage(const KernelExpansion& expansion);

// Gives back what ToMessage was given, bit for bit. INVALID_ARGUMENT if the message does not spell
// an expansion. Whether its numbers make sense is for Model::Create to say.
absl::StatusOr<KernelExpansion> FromMessage(const storage::Expansion& message);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_EXPANSION_MESSAGES_H_
