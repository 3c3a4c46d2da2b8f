#ifndef SERVER_STORE_TIMESTAMP_H_
#define SERVER_STORE_TIMESTAMP_H_

#include <cstdint>

#include "google/protobuf/timestamp.pb.h"

namespace kerneltd {

// Converts a time as the database keeps it: microseconds since 1970.
inline google::protobuf::Timestamp ToTimestamp(int64_t microseconds) {
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(microseconds / 1'000'000);
  timestamp.set_nanos(static_cast<int32_t>(microseconds % 1'000'000 * 1000));
  return timestamp;
}

}  // namespace kerneltd

#endif  // SERVER_STORE_TIMESTAMP_H_
