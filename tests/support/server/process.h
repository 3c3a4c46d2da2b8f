#ifndef TESTS_SUPPORT_SERVER_PROCESS_H_
#define TESTS_SUPPORT_SERVER_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace kerneltd {

// These helpers throw std::runtime_error when they fail, which ends the test or benchmark.

// A new, empty directory that is removed with its contents.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

std::string ReadWholeFile(const std::filesystem::path& path);

// Polls until `condition` holds. False if it still does not after `limit`.
bool Eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds limit = std::chrono::seconds(30));

// A loopback port that was free a moment ago, for programs that cannot listen on port 0.
int FreePort();

// A running program. It is killed when this object is destroyed or the starting thread ends.
class ChildProcess {
 public:
  // `environment` holds NAME=VALUE entries. The caller's own KTD_* variables are not passed on.
  explicit ChildProcess(std::vector<std::string> command,
                        const std::vector<std::string>& environment = {});
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  bool running();
  void Signal(int signal);
  // The exit code, or 128 plus the signal that ended it.
  int Wait();

  // What it has written so far.
  std::string out() const;
  std::string err() const;

 private:
  void Reap(int flags);

  ScratchDirectory output_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

struct CommandResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

CommandResult RunCommand(std::vector<std::string> command,
                         const std::vector<std::string>& environment = {});

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_PROCESS_H_
