#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iterator>

#include "absl/strings/str_split.h"
#include "server/store/model_file.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"
#include "tests/support/store/test_host.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

namespace fs = std::filesystem;

// A folder for each format that was ever released, and is never changed afterwards. Each holds
// model files with their answers, and a store of each kind in which job 1 has published version 1
// of "put" and job 2 is queued. Where only the model file's format rose, it holds only the models
// that use it.
const fs::path kFormats = "tests/server/store/formats";

// Some kernels are summed in single precision, whose rounding differs between CPUs.
constexpr double kRounding = 2e-5;

void ExpectRecordedAnswers(const StoredModel& model, const fs::path& path) {
  std::ifstream file(path);
  const std::vector<double> recorded{std::istream_iterator<double>(file), {}};
  const std::vector<PromisedAnswer> answers =
      PromisedAnswers(model, path.parent_path().filename() == "1");
  ASSERT_EQ(answers.size(), recorded.size()) << path;
  for (size_t index = 0; index < answers.size(); ++index) {
    const auto [value, leeway] = answers[index];
    EXPECT_NEAR(value, recorded[index], leeway + kRounding * (1 + std::abs(recorded[index])))
        << path << ", line " << index + 1;
  }
}

v1::TrainRequest QueuedRequest() {
  v1::TrainRequest request = SampleRequests().front();
  request.set_request_id("queued");
  return request;
}

TEST(ModelFileUpgrade, EveryCommittedFileGivesItsRecordedAnswers) {
  size_t files = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(kFormats)) {
    if (path.extension() != ".ktd") continue;
    ++files;
    const StoredModel stored = Must(DecodeModelFile(ReadWholeFile(path)));
    ExpectRecordedAnswers(stored, fs::path(path).replace_extension(".txt"));
    // Written again, in today's format, it still does.
    const std::string again = Must(EncodeModelFile(stored.description, stored.model->kernels()));
    ExpectRecordedAnswers(Must(DecodeModelFile(again)), fs::path(path).replace_extension(".txt"));
  }
  EXPECT_GE(files, 34);
}

class UpgradeTest : public TestOnBothStores {};
KTD_RUN_ON_BOTH_STORES(UpgradeTest);

TEST_P(UpgradeTest, EveryCommittedStoreServesItsModelAndRunsItsJob) {
  for (const fs::path& format : fs::directory_iterator(kFormats)) {
    if (!fs::exists(format / "kerneltd.db")) continue;
    const std::string store = NewLocation();
    if (GetParam() == Engine::kSqlite) {
      fs::create_directories(store);
      fs::copy(format / "kerneltd.db", store);
    } else {
      const CommandResult restored = RunCommand(
          {PostgresProgram("psql"), "--set=ON_ERROR_STOP=1", "-f", format / "postgres.sql", store});
      ASSERT_EQ(restored.exit_code, 0) << restored.err;
    }
    // The stored job ended long ago.
    TestHost host(store, {.job_expiry = absl::InfiniteDuration()});
    ExpectRecordedAnswers(*Must(host->LoadModel("put", 1)), format / "put.txt");
    EXPECT_GT(Must(host.jobs().Get(JobId("1"))).summary().price(), 0);
    EXPECT_EQ(host.Train(QueuedRequest()).id(), "2");
    ExpectRecordedAnswers(*Must(host->LoadModel("put", 2)), format / "put.txt");
    EXPECT_EQ(host.Train(SampleRequests().front()).version(), 3);
  }
}

// Writes formats/new, to be renamed when a format is added. See CONTRIBUTING.md.
TEST_P(UpgradeTest, DISABLED_RecordsTheCurrentFormat) {
  const fs::path folder = kFormats / "new";
  fs::create_directories(folder);
  const std::string store = NewLocation();
  TestHost(store).Train(SampleRequests().front());
  TestHost(store, {.workers = 0}).Submit(QueuedRequest());
  if (GetParam() == Engine::kPostgres) {
    const std::string dump =
        RunCommand({PostgresProgram("pg_dump"), "--no-owner", "--inserts", store}).out;
    std::ofstream file(folder / "postgres.sql");
    for (const absl::string_view line : absl::StrSplit(dump, '\n', absl::SkipEmpty())) {
      // Comments, and commands that older releases of psql do not know.
      if (line[0] != '-' && line[0] != '\\') file << line << "\n";
    }
    return;
  }
  fs::copy(fs::path(store) / "kerneltd.db", folder);
  TestHost host(NewLocation());
  for (const v1::TrainRequest& request : SampleRequests()) {
    const std::string name = host.Train(request).model();
    std::ofstream(folder / (name + ".ktd")) << Must(host.models().Export(NameVersion(name)));
    std::ofstream answers(folder / (name + ".txt"));
    for (const PromisedAnswer& answer : PromisedAnswers(*Must(host->LoadModel(name, 0)))) {
      answers << std::setprecision(17) << answer.value << "\n";
    }
  }
}

}  // namespace
}  // namespace kerneltd
