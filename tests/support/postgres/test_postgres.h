#ifndef TESTS_SUPPORT_POSTGRES_TEST_POSTGRES_H_
#define TESTS_SUPPORT_POSTGRES_TEST_POSTGRES_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/support/server/process.h"

namespace kerneltd {

// The path of one of PostgreSQL's programs, such as "pg_dump".
std::string PostgresProgram(const std::string& name);

// A real PostgreSQL server of its own, on a Unix socket only. Run by root, it runs as nobody.
// Failures throw. It dies with the thread that started it.
class TestPostgres {
 public:
  // Without `syncs` it is much quicker, and as durable against anything but a power cut.
  explicit TestPostgres(bool syncs = false);
  // A hot standby that follows `primary`.
  explicit TestPostgres(const TestPostgres* primary);
  ~TestPostgres();

  // The URLs of NewDatabase end with this, so that another host can follow a comma.
  std::string host() const { return directory_.path(); }
  // Runs a statement outside the tests' databases, and returns its rows as text.
  std::string Administer(const std::string& sql) const;

  // Creates an empty database and returns its URL. The URL holds a password, which the server
  // ignores, so that tests can check that it is never shown.
  std::string NewDatabase();
  // The same for an empty schema in a shared database, which is much quicker to make.
  std::string NewSchema();
  static constexpr char kPassword[] = "never-show-this-password";

  // Stops it as a crash would, dropping every connection.
  void Stop();
  // Returns once it answers.
  void Start();

  // Freezes all its processes, so that connections stay open but nothing answers; and lets go.
  void Pause();
  void Resume();

 private:
  void HandOverDirectory() const;
  std::vector<std::string> AsOwner(const std::string& program,
                                   const std::vector<std::string>& arguments) const;
  std::string Url(const std::string& database) const;
  void SignalAll(int signal);

  const bool syncs_;
  ScratchDirectory directory_;
  std::unique_ptr<ChildProcess> server_;
  int databases_ = 0;
};

// One for the whole program, started on first use, which must be on the main thread.
TestPostgres& SharedPostgres();

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_POSTGRES_TEST_POSTGRES_H_
