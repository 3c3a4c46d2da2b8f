#include "server/store/checksum.h"

#include <openssl/sha.h>
#include <zlib.h>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

namespace kerneltd {
namespace {

namespace io = google::protobuf::io;

const uint8_t* Unsigned(absl::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

std::string Checksum(absl::string_view bytes) {
  uint8_t checksum[kChecksumBytes];
  io::CodedOutputStream::WriteLittleEndian32ToArray(crc32_z(0, Unsigned(bytes), bytes.size()),
                                                    checksum);
  return {std::begin(checksum), std::end(checksum)};
}

}  // namespace

void AppendChecksum(std::string& bytes) { bytes += Checksum(bytes); }

std::optional<absl::string_view> StripChecksum(absl::string_view bytes) {
  if (bytes.size() < kChecksumBytes) return std::nullopt;
  const absl::string_view content = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (bytes.substr(content.size()) != Checksum(content)) return std::nullopt;
  return content;
}

std::string Seal(const google::protobuf::MessageLite& message) {
  std::string sealed;
  sealed.reserve(message.ByteSizeLong() + kChecksumBytes);
  {
    io::StringOutputStream stream(&sealed);
    io::CodedOutputStream output(&stream);
    output.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&output);
  }
  AppendChecksum(sealed);
  return sealed;
}

bool Unseal(absl::string_view sealed, google::protobuf::MessageLite& message) {
  const std::optional<absl::string_view> content = StripChecksum(sealed);
  return content && message.ParseFromArray(content->data(), static_cast<int>(content->size()));
}

std::string Digest(absl::string_view bytes) {
  uint8_t digest[SHA256_DIGEST_LENGTH];
  SHA256(Unsigned(bytes), bytes.size(), digest);
  return {std::begin(digest), std::end(digest)};
}

}  // namespace kerneltd
