#include <algorithm>
#include <atomic>
#include <thread>

#include "server/store/model_file.h"
#include "server/store/model_table.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_backend.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

class ModelCatalogTest : public TestOnBothStores {
 protected:
  static std::string PutFile(TestBackend& backend, int exercise_count = 12) {
    backend.Train(PutRequest("source", 100, exercise_count));
    return Must(backend.models().Export(NameVersion("source")));
  }
};
KTD_RUN_ON_BOTH_STORES(ModelCatalogTest);

TEST_P(ModelCatalogTest, DeletingRollsBackAndNeverFreesANumber) {
  TestBackend backend(location());
  for (int version = 1; version <= 5; ++version) backend.Train(PutRequest("put"));
  EXPECT_THAT(Must(backend.Delete("put", "version: 5")), ElementsAre(5));
  EXPECT_EQ(Must(backend->LoadModel("put", 0))->description.version(), 4);
  EXPECT_THAT(backend->LoadModel("put", 5), FailsWith(StatusCode::kNotFound, "version 5"));
  EXPECT_THAT(backend.Delete("put", "version: 5"), FailsWith(StatusCode::kNotFound, "version 5"));
  EXPECT_THAT(Must(backend.Delete("put", "keep_newest: 2")), ElementsAre(1, 2));
  EXPECT_THAT(Must(backend.Delete("put", "keep_newest: 2")), IsEmpty());
  for (const char* vague : {"", "version: 0", "keep_newest: 0", "all_versions: false"}) {
    EXPECT_THAT(backend.Delete("put", vague), FailsWith(StatusCode::kInvalidArgument, ""));
  }

  const v1::Job unfinished = backend.Submit(EndlessRequest("put"));
  EXPECT_THAT(Must(backend.Delete("put", "all_versions: true")), ElementsAre(3, 4));
  EXPECT_EQ(backend.Get(unfinished).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(backend->FindModel("put", 0), nullptr);
  EXPECT_THAT(backend.models().Get(NameVersion("put")), FailsWith(StatusCode::kNotFound, "put"));
  EXPECT_EQ(Must(backend.database().QueryInteger("SELECT count(*) FROM ktd_chunks")), 0);
  EXPECT_EQ(backend.Train(PutRequest("put")).version(), 7);
}

TEST_P(ModelCatalogTest, AFileOfManyPartsMovesBetweenStoresUnchanged) {
  TestBackend source(location());
  const std::string file = PutFile(source, 1000);
  ASSERT_GT(Must(source.database().QueryInteger("SELECT count(*) FROM ktd_chunks")), 1);
  TestBackend target(NewLocation());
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
    TestBackend backend(location());
    for (int version = 1; version <= 5; ++version) backend.Train(PutRequest("put"));
    std::string flipped = Must(backend.models().Export(NameVersion("put", 2)));
    flipped[flipped.size() / 2] ^= 1;
    Must(backend.database().Transact([&](Session& transaction) {
      Must(transaction.Execute(
          "UPDATE ktd_chunks SET data = substr(data, 1, 99) WHERE version = 1"));
      Must(transaction.Execute("UPDATE ktd_chunks SET data = $1 WHERE version = 2",
                               {Blob{flipped}}));
      Must(transaction.Execute("DELETE FROM ktd_chunks WHERE version = 3"));
      return transaction.Execute("UPDATE ktd_versions SET description = $1 WHERE version = 4",
                                 {Blob{"damage"}});
    }));
  }
  TestBackend backend(location());
  for (uint32_t version = 1; version <= 4; ++version) {
    const auto is_lost = FailsWith(StatusCode::kDataLoss, "version " + std::to_string(version));
    EXPECT_THAT(backend->LoadModel("put", version), is_lost);
    EXPECT_THAT(backend.models().Export(NameVersion("put", version)), is_lost);
  }
  EXPECT_TRUE(backend->LoadModel("put", 0).ok());
  EXPECT_THAT(backend.Versions("put"), ElementsAre(5, 4, 3, 2, 1));
  EXPECT_THAT(Must(backend.Delete("put", "keep_newest: 1")), ElementsAre(1, 2, 3, 4));
}

TEST_P(ModelCatalogTest, PagesGiveEachUnchangedModelOnceDuringInsertsAndDeletes) {
  TestBackend backend(location());
  const std::string file = PutFile(backend);
  std::vector<std::string> stable = {"source"};
  for (const char* name : {"a", "B", "_c", "-d", "e.1", "e", "E", "z", "0"}) {
    stable.emplace_back(name);
    for (int version = 1; version <= 2; ++version) Must(backend.models().Import(name, file));
    Must(backend.models().Import(name + std::string("-doomed"), file));
  }
  auto request = ParseText<v1::ListModelsRequest>("page_size: 3");
  std::vector<std::string> listed;
  size_t round = 0;
  do {
    const v1::ListModelsResponse page = Must(backend.models().List(request));
    for (const v1::Model& model : page.models()) {
      if (std::ranges::count(stable, model.name()) > 0) listed.push_back(model.name());
    }
    request.set_page_token(page.next_page_token());
    const std::string& neighbour = stable.at(++round);
    Must(backend.Delete(neighbour + "-doomed", "all_versions: true"));
    Must(backend.models().Import(neighbour + "-new", file));
  } while (!request.page_token().empty());
  std::ranges::sort(stable);
  EXPECT_EQ(listed, stable);

  request = ParseText<v1::ListModelsRequest>("model: 'a' page_size: 1");
  request.set_page_token(Must(backend.models().List(request)).next_page_token());
  const v1::ListModelsResponse last = Must(backend.models().List(request));
  EXPECT_EQ(last.models(0).version(), 1);
  EXPECT_EQ(last.next_page_token(), "");
}

TEST_P(ModelCatalogTest, LargeDescriptionsFillAPageAndTheRestStayInTheDatabase) {
  TestBackend backend(location());
  const StoredModel put = Must(DecodeModelFile(PutFile(backend)));
  Must(backend.Delete("source", "all_versions: true"));
  v1::Model large = put.description;
  // 1.1 MB, so that two fit a page.
  for (int point = 0; point < 100'000; ++point) {
    large.mutable_summary()->add_learning_curve()->set_seconds(1);
  }
  const std::string file = Must(EncodeModelFile(large, put.model->kernels()));
  for (const char* name : {"a", "a", "a", "b", "c", "d", "e"}) {
    Must(backend.models().Import(name, file));
  }
  for (const auto& [filter, expected] : {std::pair("", std::vector{2, 2, 1}), {"a", {2, 1}}}) {
    v1::ListModelsRequest request;
    request.set_model(filter);
    std::vector<int> sizes;
    do {
      const v1::ListModelsResponse page = Must(backend.models().List(request));
      for (const v1::Model& model : page.models()) EXPECT_TRUE(model.has_summary());
      sizes.push_back(page.models_size());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    EXPECT_EQ(sizes, expected);
  }
  std::vector<bool> read;
  Must(ListNewestVersions(backend.database(), "", {.rows = 10, .bytes = 2'000'000},
                          [&](v1::Model model, size_t) { read.push_back(model.has_summary()); }));
  EXPECT_THAT(read, testing::ElementsAre(true, true, false, false, false));
}

TEST_P(ModelCatalogTest, TheCacheKeepsItsBoundAndTheModelsInUse) {
  constexpr uint64_t kBound = 2'000'000;
  TestBackend backend(location(), {.cache_bytes = kBound});
  const std::string file = PutFile(backend);
  const auto hot = Must(backend->LoadModel("source", 0));
  for (int model = 0; model < 300; ++model) {
    Must(backend.models().Import("m" + std::to_string(model), file));
    ASSERT_LE(backend->Statistics().cache_bytes, kBound / 4) << "nobody has asked for these";
  }
  EXPECT_EQ(backend->FindModel("source", 0), hot);
  for (int model = 0; model < 300; ++model) {
    Must(backend->LoadModel("m" + std::to_string(model), 0));
    ASSERT_LE(backend->Statistics().cache_bytes, kBound);
    ASSERT_EQ(backend->FindModel("source", 0), hot);
  }
  EXPECT_EQ(backend->FindModel("m0", 0), nullptr);
  backend.Train(PutRequest("source"));
  ASSERT_NE(backend->FindModel("source", 0), nullptr);
  EXPECT_EQ(backend->FindModel("source", 0)->description.version(), 2);
}

TEST_P(ModelCatalogTest, AModelLargerThanTheCacheIsKeptAlone) {
  TestBackend backend(location(), {.cache_bytes = 1});
  for (const char* name : {"first", "second"}) {
    backend.Train(PutRequest(name));
    const auto loaded = Must(backend->LoadModel(name, 0));
    EXPECT_EQ(backend->FindModel(name, 0), loaded);
    EXPECT_EQ(backend->Statistics().cache_models, 1);
  }
}

TEST_P(ModelCatalogTest, ReadersSeeOnlyWholeCurrentVersionsWhileTheyComeAndGo) {
  for (const uint64_t cache_bytes : {1, 1 << 30}) {
    TestBackend backend(NewLocation(), {.cache_bytes = cache_bytes});
    backend.Train(PutRequest("other"));
    std::atomic<uint32_t> published = backend.Train(PutRequest("put", 101)).version();
    const auto read = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const uint32_t at_least = published;
        const auto stored = backend->LoadModel("put", 0);
        ASSERT_TRUE(stored.ok()) << stored.status();
        const uint32_t version = (*stored)->description.version();
        ASSERT_GE(version, at_least);
        ASSERT_EQ(std::get<OptionProblem>((*stored)->model->problem()).contract.strike,
                  100 + version);
        ASSERT_TRUE(backend->LoadModel("other", 0).ok());
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    };
    const std::jthread readers[] = {std::jthread(read), std::jthread(read), std::jthread(read)};
    for (uint32_t version = 2; version <= 40; ++version) {
      published = backend.Train(PutRequest("put", 100 + version)).version();
      Must(backend.Delete("put", "keep_newest: 1"));
      EXPECT_THAT(backend->LoadModel("put", version - 1), FailsWith(StatusCode::kNotFound, ""));
    }
  }
}

}  // namespace
}  // namespace kerneltd
