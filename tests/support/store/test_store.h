#ifndef TESTS_SUPPORT_STORE_TEST_STORE_H_
#define TESTS_SUPPORT_STORE_TEST_STORE_H_

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "tests/support/postgres/test_postgres.h"
#include "tests/support/server/process.h"

namespace kerneltd {

enum class Engine { kSqlite, kPostgres };

// Gives each test an empty store, once on each database.
class TestOnBothStores : public testing::TestWithParam<Engine> {
 protected:
  // What --store takes.
  const std::string& location() const { return location_; }

  // Another, and on PostgreSQL a whole database, as dumps need.
  std::string NewLocation() {
    if (GetParam() == Engine::kPostgres) return SharedPostgres().NewDatabase();
    return scratch_.path() / std::to_string(++directories_);
  }

 private:
  ScratchDirectory scratch_;
  int directories_ = 0;
  const std::string location_ =
      GetParam() == Engine::kPostgres ? SharedPostgres().NewSchema() : NewLocation();
};

inline std::string EngineName(const testing::TestParamInfo<Engine>& info) {
  return info.param == Engine::kSqlite ? "Sqlite" : "Postgres";
}

#define KTD_RUN_ON_BOTH_STORES(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Engine::kSqlite, Engine::kPostgres), EngineName)

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_TEST_STORE_H_
