#include "tests/support/server/process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

namespace kerneltd {
namespace {

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ScratchDirectory::ScratchDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "ktd-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDirectory::Write(const std::string& name, const std::string& content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

std::string ReadWholeFile(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

bool Eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  return true;
}

int FreePort() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error("no free loopback port");
  return ntohs(address.sin_port);
}

ChildProcess::ChildProcess(std::vector<std::string> command,
                           const std::vector<std::string>& environment) {
  std::vector<std::string> variables = environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    const auto replaces = [name = entry.substr(0, entry.find('=') + 1)](const std::string& given) {
      return given.starts_with(name);
    };
    if (!entry.starts_with("KTD_") && std::ranges::none_of(environment, replaces)) {
      variables.emplace_back(entry);
    }
  }
  // The caller has threads, so the child may not allocate between fork and exec.
  const std::vector<char*> argv = NullTerminated(command);
  const std::vector<char*> envp = NullTerminated(variables);
  const std::string out_path = output_.path() / "out";
  const std::string err_path = output_.path() / "err";
  const std::string failure = "cannot run " + command.front() + "\n";
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error(failure);
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(creat(out_path.c_str(), 0600), STDOUT_FILENO);
  dup2(creat(err_path.c_str(), 0600), STDERR_FILENO);
  execvpe(argv.front(), argv.data(), envp.data());
  write(STDERR_FILENO, failure.data(), failure.size());
  _exit(127);
}

ChildProcess::~ChildProcess() {
  Signal(SIGKILL);
  Reap(0);
}

void ChildProcess::Reap(int flags) {
  int status = 0;
  if (exit_code_ || waitpid(pid_, &status, flags) != pid_) return;
  exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool ChildProcess::running() {
  Reap(WNOHANG);
  return !exit_code_;
}

void ChildProcess::Signal(int signal) {
  if (!running()) return;
  kill(pid_, signal);
  // Other threads of the process may run on for a moment after the signal is sent.
  siginfo_t stopped;
  if (signal == SIGSTOP) waitid(P_PID, pid_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
}

int ChildProcess::Wait() {
  Reap(0);
  return exit_code_.value();
}

std::string ChildProcess::out() const { return ReadWholeFile(output_.path() / "out"); }
std::string ChildProcess::err() const { return ReadWholeFile(output_.path() / "err"); }

CommandResult RunCommand(std::vector<std::string> command,
                         const std::vector<std::string>& environment) {
  ChildProcess child(std::move(command), environment);
  return {.exit_code = child.Wait(), .out = child.out(), .err = child.err()};
}

}  // namespace kerneltd
