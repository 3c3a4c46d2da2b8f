#include "tests/support/postgres/test_postgres.h"

#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace kerneltd {
namespace {

// PostgreSQL refuses to run as root.
const passwd* Substitute() { return geteuid() == 0 ? getpwnam("nobody") : nullptr; }

std::string MustRun(const std::vector<std::string>& command) {
  const CommandResult result = RunCommand(command);
  if (result.exit_code != 0) throw std::runtime_error(command.front() + " failed: " + result.err);
  return result.out;
}

}  // namespace

std::string PostgresProgram(const std::string& name) {
  const std::filesystem::path initdb = KTD_INITDB;
  if (!std::filesystem::exists(initdb)) {
    throw std::runtime_error("install the package postgresql, then configure the build again");
  }
  return initdb.parent_path() / name;
}

TestPostgres::TestPostgres(bool syncs) : syncs_(syncs) {
  HandOverDirectory();
  MustRun(AsOwner("initdb", {"--auth=trust", "--no-sync", "--username=ktd", "--encoding=UTF8",
                             "--no-locale", "--pgdata", directory_.path() / "data"}));
  Start();
}

TestPostgres::TestPostgres(const TestPostgres* primary) : syncs_(false) {
  HandOverDirectory();
  MustRun(AsOwner("pg_basebackup",
                  {"--dbname=" + primary->Url("postgres"), "--write-recovery-conf",
                   "--checkpoint=fast", "--no-sync", "--pgdata", directory_.path() / "data"}));
  Start();
}

TestPostgres::~TestPostgres() { Stop(); }

void TestPostgres::HandOverDirectory() const {
  const passwd* owner = Substitute();
  if (owner != nullptr && chown(directory_.path().c_str(), owner->pw_uid, owner->pw_gid) != 0) {
    throw std::runtime_error("cannot hand over " + directory_.path().string());
  }
}

std::string TestPostgres::Administer(const std::string& sql) const {
  return MustRun({PostgresProgram("psql"), "--no-psqlrc", "--tuples-only", "--no-align", "-c", sql,
                  Url("postgres")});
}

std::string TestPostgres::NewDatabase() {
  const std::string name = "test" + std::to_string(++databases_);
  MustRun({PostgresProgram("createdb"), "--maintenance-db=" + Url("postgres"), name});
  return Url(name);
}

std::string TestPostgres::NewSchema() {
  const std::string name = "test" + std::to_string(++databases_);
  Administer("CREATE SCHEMA " + name);
  return Url("postgres") + "&options=-csearch_path%3D" + name;
}

void TestPostgres::Stop() {
  if (server_ == nullptr) return;
  Resume();
  server_->Signal(SIGQUIT);
  server_->Wait();
  server_ = nullptr;
}

void TestPostgres::Start() {
  server_ = std::make_unique<ChildProcess>(
      AsOwner("postgres", {"-D", directory_.path() / "data", "-k", directory_.path(), "--port=5432",
                           "--listen_addresses=", syncs_ ? "--fsync=on" : "--fsync=off"}));
  Eventually([&] {
    return server_->err().find("ready to accept") != std::string::npos || !server_->running();
  });
  if (!server_->running()) throw std::runtime_error("PostgreSQL did not start:\n" + server_->err());
}

void TestPostgres::Pause() { SignalAll(SIGSTOP); }
void TestPostgres::Resume() { SignalAll(SIGCONT); }

void TestPostgres::SignalAll(int signal) {
  if (!server_->running()) return;
  server_->Signal(signal);
  std::istringstream children(RunCommand({"pgrep", "-P", std::to_string(server_->pid())}).out);
  for (pid_t child = 0; children >> child;) kill(child, signal);
}

std::vector<std::string> TestPostgres::AsOwner(const std::string& program,
                                               const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {"setpriv", "--pdeathsig=QUIT"};
  if (const passwd* owner = Substitute()) {
    command.insert(command.end(), {"--reuid=" + std::to_string(owner->pw_uid),
                                   "--regid=" + std::to_string(owner->pw_gid), "--clear-groups"});
  }
  command.push_back(PostgresProgram(program));
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::string TestPostgres::Url(const std::string& database) const {
  return std::string("postgresql://ktd:") + kPassword + "@/" + database +
         "?port=5432&host=" + directory_.path().string();
}

TestPostgres& SharedPostgres() {
  static TestPostgres postgres;
  return postgres;
}

}  // namespace kerneltd
