#include <algorithm>
#include <atomic>
#include <thread>

#include "server/store/model_file.h"
#include "server/store/model_table.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_host.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

class ModelCatalogTest : public TestOnBothStores {
 protected:
  static std::string PutFile(TestHost& host, int exercise_count = 12) {
    host.Train(PutRequest("source", 100, exercise_count));
    return Must(host.models().Export(NameVersion("source")));
  }
};
KTD_RUN_ON_BOTH_STORES(ModelCatalogTest);

TEST_P(ModelCatalogTest, DeletingRollsBackAndNeverFreesANumber) {
  TestHost host(location());
  for (int version = 1; version <= 5; ++version) host.Train(PutRequest("put"));
  EXPECT_THAT(Must(host.Delete("put", "version: 5")), ElementsAre(5));
  EXPECT_EQ(Must(host->LoadModel("put", 0))->description.version(), 4);
  EXPECT_THAT(host->LoadModel("put", 5), FailsWith(StatusCode::kNotFound, "version 5"));
  EXPECT_THAT(host.Delete("put", "version: 5"), FailsWith(StatusCode::kNotFound, "version 5"));
  EXPECT_THAT(Must(host.Delete("put", "keep_newest: 2")), ElementsAre(1, 2));
  EXPECT_THAT(Must(host.Delete("put", "keep_newest: 2")), IsEmpty());
  for (const char* vague : {"", "version: 0", "keep_newest: 0", "all_versions: false"}) {
    EXPECT_THAT(host.Delete("put", vague), FailsWith(StatusCode::kInvalidArgument, ""));
  }

  const v1::Job unfinished = host.Submit(EndlessRequest("put"));
  EXPECT_THAT(Must(host.Delete("put", "all_versions: true")), ElementsAre(3, 4));
  EXPECT_EQ(host.Get(unfinished).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(host->FindModel("put", 0), nullptr);
  EXPECT_THAT(host.models().Get(NameVersion("put")), FailsWith(StatusCode::kNotFound, "put"));
  EXPECT_EQ(Must(host.database().QueryInteger("SELECT count(*) FROM ktd_chunks")), 0);
  EXPECT_EQ(host.Train(PutRequest("put")).version(), 7);
}

TEST_P(ModelCatalogTest, AFileOfManyPartsMovesBetweenStoresUnchanged) {
  TestHost source(location());
  const std::string file = PutFile(source, 1000);
  ASSERT_GT(Must(source.database().QueryInteger("SELECT count(*) FROM ktd_chunks")), 1);
  TestHost target(NewLocation());
  target.Train(PutRequest("copy"));
  const v1::Model imported = Must(target.models().Import("copy", file));
  EXPECT_EQ(imported.name(), "copy");
  EXPECT_EQ(imported.version(), 2);
  EXPECT_EQ(Must(target->LoadModel("copy", 0))->description.exercise_years_size(), 1000);
  EXPECT_TRUE(Must(target.models().Export(NameVersion("copy"))) == file);

  EXPECT_THAT(target.models().Import("copy", file.substr(0, file.size() - 1)),
              FailsWith(StatusCode::kInvalidArgument, "cut short"));
  EXPECT_THAT(target.models().Import("copy", "strike,spot\n"),
              FailsWith(StatusCode::kInvalidArgument, "not a KernelTD model file"));
  EXPECT_THAT(target.Versions("copy"), ElementsAre(2, 1));
}

TEST_P(ModelCatalogTest, DamageIsDataLossForThatVersionAlone) {
  {
    TestHost host(location());
    for (int version = 1; version <= 5; ++version) host.Train(PutRequest("put"));
    std::string flipped = Must(host.models().Export(NameVersion("put", 2)));
    flipped[flipped.size() / 2] ^= 1;
    Must(host.database().Transact([&](Session& transaction) {
      Must(transaction.Execute(
          "UPDATE ktd_chunks SET data = substr(data, 1, 99) WHERE version = 1"));
      Must(transaction.Execute("UPDATE ktd_chunks SET data = $1 WHERE version = 2",
                               {Blob{flipped}}));
      Must(transaction.Execute("DELETE FROM ktd_chunks WHERE version = 3"));
      return transaction.Execute("UPDATE ktd_versions SET description = $1 WHERE version = 4",
                                 {Blob{"damage"}});
    }));
  }
  TestHost host(location());
  for (uint32_t version = 1; version <= 4; ++version) {
    const auto is_lost = FailsWith(StatusCode::kDataLoss, "version " + std::to_string(version));
    EXPECT_THAT(host->LoadModel("put", version), is_lost);
    EXPECT_THAT(host.models().Export(NameVersion("put", version)), is_lost);
  }
  EXPECT_TRUE(host->LoadModel("put", 0).ok());
  EXPECT_THAT(host.Versions("put"), ElementsAre(5, 4, 3, 2, 1));
  EXPECT_THAT(Must(host.Delete("put", "keep_newest: 1")), ElementsAre(1, 2, 3, 4));
}

TEST_P(ModelCatalogTest, PagesGiveEachUnchangedModelOnceDuringInsertsAndDeletes) {
  TestHost host(location());
  const std::string file = PutFile(host);
  std::vector<std::string> stable = {"source"};
  for (const char* name : {"a", "B", "_c", "-d", "e.1", "e", "E", "z", "0"}) {
    stable.emplace_back(name);
    for (int version = 1; version <= 2; ++version) Must(host.models().Import(name, file));
    Must(host.models().Import(name + std::string("-doomed"), file));
  }
  auto request = ParseText<v1::ListModelsRequest>("page_size: 3");
  std::vector<std::string> listed;
  size_t round = 0;
  do {
    const v1::ListModelsResponse page = Must(host.models().List(request));
    for (const v1::Model& model : page.models()) {
      if (std::ranges::count(stable, model.name()) > 0) listed.push_back(model.name());
    }
    request.set_page_token(page.next_page_token());
    const std::string& neighbour = stable.at(++round);
    Must(host.Delete(neighbour + "-doomed", "all_versions: true"));
    Must(host.models().Import(neighbour + "-new", file));
  } while (!request.page_token().empty());
  std::ranges::sort(stable);
  EXPECT_EQ(listed, stable);

  request = ParseText<v1::ListModelsRequest>("model: 'a' page_size: 1");
  request.set_page_token(Must(host.models().List(request)).next_page_token());
  const v1::ListModelsResponse last = Must(host.models().List(request));
  EXPECT_EQ(last.models(0).version(), 1);
  EXPECT_EQ(last.next_page_token(), "");
}

TEST_P(ModelCatalogTest, LargeDescriptionsFillAPageAndTheRestStayInTheDatabase) {
  TestHost host(location());
  const StoredModel put = Must(DecodeModelFile(PutFile(host)));
  Must(host.Delete("source", "all_versions: true"));
  v1::Model large = put.description;
  // 1.1 MB, so that two fit a page.
  for (int point = 0; point < 100'000; ++point) {
    large.mutable_summary()->add_learning_curve()->set_seconds(1);
  }
  const std::string file = Must(EncodeModelFile(large, put.model->kernels()));
  for (const char* name : {"a", "a", "a", "b", "c", "d", "e"}) {
    Must(host.models().Import(name, file));
  }
  for (const auto& [filter, expected] : {std::pair("", std::vector{2, 2, 1}), {"a", {2, 1}}}) {
    v1::ListModelsRequest request;
    request.set_model(filter);
    std::vector<int> sizes;
    do {
      const v1::ListModelsResponse page = Must(host.models().List(request));
      for (const v1::Model& model : page.models()) EXPECT_TRUE(model.has_summary());
      sizes.push_back(page.models_size());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    EXPECT_EQ(sizes, expected);
  }
  std::vector<bool> read;
  Must(ListNewestVersions(host.database(), "", {.rows = 10, .bytes = 2'000'000},
                          [&](v1::Model model, size_t) { read.push_back(model.has_summary()); }));
  EXPECT_THAT(read, testing::ElementsAre(true, true, false, false, false));
}

TEST_P(ModelCatalogTest, TheCacheKeepsItsBoundAndTheModelsInUse) {
  constexpr uint64_t kBound = 2'000'000;
  TestHost host(location(), {.cache_bytes = kBound});
  const std::string file = PutFile(host);
  const auto hot = Must(host->LoadModel("source", 0));
  for (int model = 0; model < 300; ++model) {
    Must(host.models().Import("m" + std::to_string(model), file));
    ASSERT_LE(host->Statistics().cache_bytes, kBound / 4) << "nobody has asked for these";
  }
  EXPECT_EQ(host->FindModel("source", 0), hot);
  for (int model = 0; model < 300; ++model) {
    Must(host->LoadModel("m" + std::to_string(model), 0));
    ASSERT_LE(host->Statistics().cache_bytes, kBound);
    ASSERT_EQ(host->FindModel("source", 0), hot);
  }
  EXPECT_EQ(host->FindModel("m0", 0), nullptr);
  host.Train(PutRequest("source"));
  ASSERT_NE(host->FindModel("source", 0), nullptr);
  EXPECT_EQ(host->FindModel("source", 0)->description.version(), 2);
}

TEST_P(ModelCatalogTest, AModelLargerThanTheCacheIsKeptAlone) {
  TestHost host(location(), {.cache_bytes = 1});
  for (const char* name : {"first", "second"}) {
    host.Train(PutRequest(name));
    const auto loaded = Must(host->LoadModel(name, 0));
    EXPECT_EQ(host->FindModel(name, 0), loaded);
    EXPECT_EQ(host->Statistics().cache_models, 1);
  }
}

TEST_P(ModelCatalogTest, ReadersSeeOnlyWholeCurrentVersionsWhileTheyComeAndGo) {
  for (const uint64_t cache_bytes : {1, 1 << 30}) {
    TestHost host(NewLocation(), {.cache_bytes = cache_bytes});
    host.Train(PutRequest("other"));
    std::atomic<uint32_t> published = host.Train(PutRequest("put", 101)).version();
    const auto read = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const uint32_t at_least = published;
        const auto stored = host->LoadModel("put", 0);
        ASSERT_TRUE(stored.ok()) << stored.status();
        const uint32_t version = (*stored)->description.version();
        ASSERT_GE(version, at_least);
        ASSERT_EQ(std::get<OptionProblem>((*stored)->model->problem()).contract.strike,
                  100 + version);
        ASSERT_TRUE(host->LoadModel("other", 0).ok());
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    };
    const std::jthread readers[] = {std::jthread(read), std::jthread(read), std::jthread(read)};
    for (uint32_t version = 2; version <= 40; ++version) {
      published = host.Train(PutRequest("put", 100 + version)).version();
      Must(host.Delete("put", "keep_newest: 1"));
      EXPECT_THAT(host->LoadModel("put", version - 1), FailsWith(StatusCode::kNotFound, ""));
    }
  }
}

}  // namespace
}  // namespace kerneltd
