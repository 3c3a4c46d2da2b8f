#ifndef SERVER_JOBS_PAGER_H_
#define SERVER_JOBS_PAGER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace kerneltd {

// Fills one page of a listing. A token holds the key of the last row sent, not a count, so rows
// that come and go between pages make no other row repeat or go missing.
class Pager {
 public:
  // A page of several rows holds no more, which is within the 4 MiB that gRPC clients accept by
  // default.
  static constexpr size_t kMaxBytes = 3'000'000;

  // `listing` names the call and its filters: a token from another is INVALID_ARGUMENT.
  static absl::StatusOr<Pager> Create(std::string listing, uint32_t page_size,
                                      absl::string_view token);

  // The key of the last row of the page before; empty for the first.
  const std::string& cursor() const { return cursor_; }
  // The same for a listing by descending number, where the first page starts above them all.
  int64_t numeric_cursor() const;
  // One more than fits, which shows whether another page follows.
  int64_t rows_to_read() const { return size_ + 1; }

  // Whether the next row belongs on this page.
  bool Takes(absl::string_view key, size_t bytes);
  // Empty if every row was taken.
  std::string NextToken() const;

 private:
  std::string listing_;
  std::string cursor_;
  int64_t size_ = 0;
  int64_t rows_ = 0;
  size_t bytes_ = 0;
  bool full_ = false;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_PAGER_H_
