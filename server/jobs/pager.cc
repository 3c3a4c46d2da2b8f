#include "server/jobs/pager.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr uint32_t kDefaultPageSize = 100;
constexpr uint32_t kMaxPageSize = 1000;

}  // namespace

absl::StatusOr<Pager> Pager::Create(std::string listing, uint32_t page_size,
                                    absl::string_view token) {
  Pager pager;
  pager.listing_ = std::move(listing) + "/";
  pager.size_ = page_size == 0 ? kDefaultPageSize : std::min(page_size, kMaxPageSize);
  if (token.empty()) return pager;
  std::string decoded;
  const bool readable = absl::WebSafeBase64Unescape(token, &decoded);
  absl::string_view cursor = decoded;
  if (!readable || !absl::ConsumePrefix(&cursor, pager.listing_) || cursor.empty() ||
      !std::ranges::all_of(cursor, absl::ascii_isgraph)) {
    return InvalidField("page_token", Quoted(token),
                        "must be the next_page_token of a listing with the same filters");
  }
  pager.cursor_ = std::string(cursor);
  return pager;
}

int64_t Pager::numeric_cursor() const {
  if (cursor_.empty()) return std::numeric_limits<int64_t>::max();
  int64_t number = 0;
  return absl::SimpleAtoi(cursor_, &number) ? number : 0;
}

bool Pager::Takes(absl::string_view key, size_t bytes) {
  full_ |= rows_ == size_ || (rows_ > 0 && bytes_ + bytes > kMaxBytes);
  if (full_) return false;
  ++rows_;
  bytes_ += bytes;
  cursor_ = std::string(key);
  return true;
}

std::string Pager::NextToken() const {
  return full_ ? absl::WebSafeBase64Escape(listing_ + cursor_) : "";
}

}  // namespace kerneltd
