#ifndef SERVER_STORE_MODEL_FILE_H_
#define SERVER_STORE_MODEL_FILE_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/stored_model.h"

namespace kerneltd {

inline constexpr size_t kMaxModelFileBytes = size_t{1} << 30;
// A description must fit the 4 MiB that gRPC clients accept by default.
inline constexpr size_t kMaxDescriptionBytes = 4'000'000;

// Joins what was learned to the problem in `description`, and fills in the fields that follow from
// the two. INVALID_ARGUMENT if they do not make a sound model.
absl::StatusOr<StoredModel> AssembleModel(v1::Model description, KernelModel kernels);

// The format is in docs/storage.md. RESOURCE_EXHAUSTED past the limits that the reader keeps.
absl::StatusOr<std::string> EncodeModelFile(const v1::Model& description,
                                            const KernelModel& kernels);

// Safe on any bytes, and takes memory in proportion to them. DATA_LOSS, with the cause, if they are
// not a sound model; FAILED_PRECONDITION if they are in a newer format.
absl::StatusOr<StoredModel> DecodeModelFile(absl::string_view file);

// Only checks that the file is whole, which is much quicker.
absl::Status CheckModelFile(absl::string_view file);

}  // namespace kerneltd

#endif  // SERVER_STORE_MODEL_FILE_H_
