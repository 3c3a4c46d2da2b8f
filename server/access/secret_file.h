#ifndef SERVER_ACCESS_SECRET_FILE_H_
#define SERVER_ACCESS_SECRET_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kerneltd {

// Reads a file of tokens or keys, without any byte-order mark. An error names `flag` but not the
// path, in case the secret itself was given in its place.
absl::StatusOr<std::string> ReadSecretFile(absl::string_view flag, const std::string& path);

}  // namespace kerneltd

#endif  // SERVER_ACCESS_SECRET_FILE_H_
