#include <filesystem>
#include <map>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "server/store/sqlite/sqlite_salvage.h"
#include "tests/support/server/process.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_host.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using Files = std::map<std::pair<std::string, uint32_t>, std::string>;

constexpr size_t kPageBytes = 4096;

Files TrainSeveral(const std::string& store) {
  TestHost host(store);
  Files files;
  for (int job = 0; job < 12; ++job) {
    const std::string name = absl::StrCat("put", job % 3);
    const uint32_t version = host.Train(PutRequest(name, 100 + job, 2 + 2 * job)).version();
    files[{name, version}] = Must(host.models().Export(NameVersion(name, version)));
  }
  return files;
}

// By page number, how many model files are read through that page, as SQLite itself reports it.
// Their table is small enough to have one interior page, which leads to them all.
std::map<size_t, int> FilesOnPages(const std::string& database) {
  std::istringstream rows(RunCommand({"sqlite3", "-separator", " ", database, R"sql(
      SELECT pageno, CASE WHEN name != 'ktd_chunks' THEN 0 WHEN pagetype = 'overflow' THEN 1
                          WHEN pagetype = 'leaf' THEN ncell
                          ELSE (SELECT count(*) FROM ktd_chunks) END
      FROM dbstat WHERE name NOT IN ('sqlite_schema', 'sqlite_master'))sql"})
                              .out);
  std::map<size_t, int> files;
  for (size_t page = 0; rows >> page;) rows >> files[page];
  return files;
}

TEST(Salvage, WhicheverPageIsZeroedKeepsEveryVersionThatDidNotNeedIt) {
  const ScratchDirectory original;
  const Files files = TrainSeveral(original.path());
  const std::string database = original.path() / "kerneltd.db";
  const std::map<size_t, int> files_on_pages = FilesOnPages(database);
  ASSERT_GT(files_on_pages.size(), 30);
  for (const auto& [page, files_on_page] : files_on_pages) {
    SCOPED_TRACE(page);
    const ScratchDirectory damaged;
    damaged.Write("kerneltd.db", ReadWholeFile(database).replace((page - 1) * kPageBytes,
                                                                 kPageBytes, kPageBytes, '\0'));
    const std::string fresh = damaged.path() / "fresh";
    const std::vector<std::string> losses = Must(SalvageSqlite(damaged.path(), fresh));

    TestHost host(fresh, {.workers = 0});
    int lost = 0;
    for (const auto& [key, file] : files) {
      const auto& [name, version] = key;
      const auto salvaged = host.models().Export(NameVersion(name, version));
      if (salvaged.ok()) {
        EXPECT_TRUE(*salvaged == file);
        EXPECT_TRUE(Must(host.models().Get(NameVersion(name, version))).has_summary());
        continue;
      }
      ++lost;
      EXPECT_THAT(salvaged, FailsWith(StatusCode::kDataLoss, ""));
      EXPECT_THAT(losses, testing::Contains(absl::StrCat("version ", version, " of model \"", name,
                                                         "\" is damaged")));
      Must(host.Delete(name, absl::StrCat("version: ", version)));
    }
    EXPECT_EQ(lost, files_on_page);
    const v1::Job next = host.Submit(PutRequest("put0"));
    EXPECT_EQ(next.version(), 5);
    EXPECT_EQ(next.id(), "13");
  }
}

}  // namespace
}  // namespace kerneltd
