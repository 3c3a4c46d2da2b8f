#ifndef SERVER_ACCESS_TOKENS_H_
#define SERVER_ACCESS_TOKENS_H_

#include <array>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kerneltd {

// In ascending order: a role may do all that a lower one may.
enum class Role { kNone, kRead, kFull };

// The bearer tokens that the server accepts. Only their digests are kept, and no error holds a
// token. Safe to share between threads once filled.
class Tokens {
 public:
  // Adds a list separated by commas or lines; a line that starts with '#' is a comment. `source`
  // names the list in errors. A list with no token is an error, since it would turn checks off.
  absl::Status Add(Role role, absl::string_view list, absl::string_view source);

  bool empty() const { return entries_.empty(); }

  // The time that this takes says nothing about how close `token` is to a real one.
  Role RoleOf(absl::string_view token) const;

  // Checks the value of an Authorization header, which is empty if there was none. OK if there are
  // no tokens; otherwise UNAUTHENTICATED or PERMISSION_DENIED unless it grants `needed`.
  absl::Status Authorize(absl::string_view authorization, Role needed) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  struct Entry {
    Digest digest;
    Role role;
  };

  static Digest DigestOf(absl::string_view token);

  std::vector<Entry> entries_;
};

}  // namespace kerneltd

#endif  // SERVER_ACCESS_TOKENS_H_
