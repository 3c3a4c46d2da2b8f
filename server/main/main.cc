#include <malloc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "server/main/flags.h"
#include "server/main/server.h"
#include "server/store/sqlite/sqlite_salvage.h"

namespace kerneltd {
namespace {

// Docker sends SIGKILL ten seconds after SIGTERM.
constexpr timespec kShutdownLimit = {.tv_sec = 9};

void TuneProcess() {
  // Debian builds Abseil with a deadlock detector that slows every gRPC call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Reuse the memory of large replies, rather than fault it in from the kernel for each one.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  // The usual soft limit allows only about a thousand connections.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A closed log pipe or a file at its size limit must be an error, not the end of the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void StartLogging(const std::string& level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("ktd-server"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
}

// The future is ready at the first SIGINT or SIGTERM. A further Ctrl-C, or the time limit, then
// ends the process wherever it is, which the store survives. Call it before any other thread
// starts.
std::future<void> WatchForStopSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::promise<void> stop;
  std::future<void> stopping = stop.get_future();
  std::thread([signals, stop = std::move(stop), log = spdlog::default_logger()]() mutable {
    int signal = 0;
    sigwait(&signals, &signal);
    log->info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
    stop.set_value();
    // Supervisors often send SIGTERM twice, to the process and to its group.
    sigdelset(&signals, SIGTERM);
    // The wait is interrupted whenever the process is paused and continued.
    const bool asked_again =
        TEMP_FAILURE_RETRY(sigtimedwait(&signals, nullptr, &kShutdownLimit)) > 0;
    log->warn("stopped with work in progress, {}", asked_again ? "as asked" : "out of time");
    std::_Exit(EXIT_FAILURE);
  }).detach();
  return stopping;
}

int Fail(const absl::Status& error) {
  std::cerr << "ktd-server: " << error.message() << "\n";
  return EXIT_FAILURE;
}

int Salvage(const Flags& flags) {
  const auto losses = SalvageSqlite(flags.host.store, flags.salvage_to);
  if (!losses.ok()) return Fail(losses.status());
  for (const std::string& loss : *losses) std::cout << loss << "\n";
  std::cout << "Everything" << (losses->empty() ? "" : " else") << " is now in " << flags.salvage_to
            << ".\n";
  return EXIT_SUCCESS;
}

int Serve(const Flags& flags) {
  const std::future<void> stopping = WatchForStopSignal();
  absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(flags);
  if (!server.ok()) return Fail(server.status());
  stopping.wait();
  server->reset();
  spdlog::info("stopped");
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace kerneltd

int main(int argc, char** argv) {
  const auto parsed = kerneltd::ParseFlags(argc, argv, kerneltd::AvailableResources());
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& flags = std::get<kerneltd::Flags>(parsed);
  kerneltd::TuneProcess();
  kerneltd::StartLogging(flags.log_level);
  return flags.salvage_to.empty() ? kerneltd::Serve(flags) : kerneltd::Salvage(flags);
}
