#include "client/cli/tables/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

absl::Status FileError(const char* verb, const std::string& path) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot ", verb, " ", path, ": ", std::strerror(errno)));
}

// A file that this creates is for its owner alone.
File OpenForWriting(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | flags, S_IRUSR | S_IWUSR);
  return {descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose};
}

bool WriteAll(const File& file, std::string_view bytes) {
  return file != nullptr &&
         std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const File file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return FileError("read", path);
  std::string bytes;
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) return FileError("read", path);
  return bytes;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  KTD_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  if (text.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError(
        path + " is not UTF-8 text (is it UTF-16, or a workbook?); save it as UTF-8");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-") {
    std::cout << bytes;
    return absl::OkStatus();
  }
  std::error_code absent;
  const std::filesystem::file_status existing = std::filesystem::symlink_status(path, absent);
  // Renaming would replace a device or a link, and not write to it.
  if (exists(existing) && !is_regular_file(existing)) {
    const File file = OpenForWriting(path, O_TRUNC);
    return WriteAll(file, bytes) ? absl::OkStatus() : FileError("write", path);
  }
  const std::string draft = absl::StrCat(path, ".", getpid(), ".part");
  const File file = OpenForWriting(draft, O_EXCL);
  if (file == nullptr) return FileError("write", path);
  if (exists(existing)) std::filesystem::permissions(draft, existing.permissions(), absent);
  if (WriteAll(file, bytes) && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status error = FileError("write", path);
  std::remove(draft.c_str());
  return error;
}

}  // namespace kerneltd::cli
