#ifndef SERVER_STORE_CHECKSUM_H_
#define SERVER_STORE_CHECKSUM_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message_lite.h"

namespace kerneltd {

inline constexpr size_t kChecksumBytes = 4;

// Appends the CRC-32 of `bytes`, little-endian.
void AppendChecksum(std::string& bytes);

// What AppendChecksum was given, or nothing if the bytes have changed since.
std::optional<absl::string_view> StripChecksum(absl::string_view bytes);

// A message with its checksum, as the database keeps it. Equal messages give equal bytes.
std::string Seal(const google::protobuf::MessageLite& message);
[[nodiscard]] bool Unseal(absl::string_view sealed, google::protobuf::MessageLite& message);

// SHA-256.
std::string Digest(absl::string_view bytes);

}  // namespace kerneltd

#endif  // SERVER_STORE_CHECKSUM_H_
