#include "server/access/secret_file.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kerneltd {

absl::StatusOr<std::string> ReadSecretFile(absl::string_view flag, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read the file given as ", flag, ": ", std::strerror(errno)));
  }
  std::ostringstream content;
  content << file.rdbuf();
  return std::string(absl::StripPrefix(content.str(), "\xEF\xBB\xBF"));
}

}  // namespace kerneltd
