#include "server/store/model_file.h"

#include <cmath>
#include <random>

#include "server/jobs/training_job.h"
#include "server/store/checksum.h"
#include "server/store/model_layout.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"

namespace kerneltd {
namespace {

using absl::StatusCode;

constexpr size_t kFormatOffset = 8;

std::string WithChecksum(std::string content) {
  AppendChecksum(content);
  return content;
}

class ModelFileTest : public testing::Test {
 protected:
  TrainingMonitor monitor_;
  const TrainedModel put_ = Must(
      TrainJob(Must(PlanJob(PutRequest("put", 100, 2), UINT64_MAX)), 1, kSerialExecutor, monitor_));
  const std::string content_ = std::string(StripChecksum(put_.file).value());
  v1::Model description_ = put_.stored->description;
  KernelModel kernels_ = put_.stored->model->kernels();

  absl::StatusOr<StoredModel> Reread() const {
    return DecodeModelFile(Must(EncodeModelFile(description_, kernels_)));
  }
};

TEST_F(ModelFileTest, EveryCutAndEveryFlipIsDataLoss) {
  for (size_t position = 0; position < put_.file.size(); ++position) {
    std::string flipped = put_.file;
    flipped[position] ^= static_cast<char>(1 << position % 8);
    for (const std::string& damaged :
         {flipped, put_.file.substr(0, position),
          WithChecksum(content_.substr(0, position % content_.size()))}) {
      ASSERT_EQ(DecodeModelFile(damaged).status().code(), StatusCode::kDataLoss) << position;
    }
  }
  EXPECT_THAT(DecodeModelFile(WithChecksum(content_ + "x")),
              FailsWith(StatusCode::kDataLoss, "goes on after"));
}

TEST_F(ModelFileTest, ANewerFormatIsNotMistakenForDamage) {
  std::string newer = content_;
  newer[kFormatOffset] = 4;
  EXPECT_THAT(DecodeModelFile(WithChecksum(newer)),
              FailsWith(StatusCode::kFailedPrecondition, "format 4"));
}

TEST_F(ModelFileTest, ADivergedModelIsNoModel) {
  kernels_.continuation.front().weights.at(0) = NAN;
  EXPECT_FALSE(AssembleModel(description_, kernels_).ok());
  EXPECT_THAT(Reread(), FailsWith(StatusCode::kDataLoss, "no sound model"));
}

TEST_F(ModelFileTest, ASummaryMayHoldNoNaN) {
  description_.mutable_summary()->set_error_estimate(NAN);
  EXPECT_THAT(Reread(), FailsWith(StatusCode::kDataLoss, "not finite"));
}

TEST_F(ModelFileTest, TheCoverageComesFromTheModelAndNotFromItsDescription) {
  description_.clear_exercise_years();
  EXPECT_THAT(Must(Reread()).description.exercise_years(), testing::ElementsAre(0.5, 1));
}

TEST_F(ModelFileTest, KernelsOfAnotherProblemAreRefused) {
  description_.mutable_option()->mutable_contract()->set_exercise_count(3);
  EXPECT_THAT(Reread(), FailsWith(StatusCode::kDataLoss, "no sound model"));
}

TEST_F(ModelFileTest, SizesInTheFileAllocateNothing) {
  for (const char* layout : {"expansion_count: 4000000000", "region_sizes: 4000000000",
                             "axis_lows: 1", "region_sizes: 1 region_bounds: 1"}) {
    EXPECT_FALSE(FromLayout(ParseText<storage::ModelLayout>(layout)).ok()) << layout;
  }
  const std::string start = content_.substr(0, kFormatOffset + 4);
  EXPECT_THAT(DecodeModelFile(WithChecksum(start + "\xff\xff\xff\xff\x07")),
              FailsWith(StatusCode::kDataLoss, "description"));
  // An empty description, then a layout that holds only field 15.
  EXPECT_THAT(DecodeModelFile(WithChecksum(start + std::string("\0\2\x7a\0", 4))),
              FailsWith(StatusCode::kDataLoss, "layout"));
}

TEST_F(ModelFileTest, ChangesUnderARightChecksumGiveAnErrorOrNumbers) {
  std::mt19937 random(1);
  int answered = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string changed = content_;
    for (int change = 0; change <= trial % 3; ++change) {
      changed[random() % changed.size()] = static_cast<char>(random());
    }
    const absl::StatusOr<StoredModel> model = DecodeModelFile(WithChecksum(changed));
    const auto answers = model.ok() ? SampleAnswers(*model) : model.status();
    if (!answers.ok()) continue;
    ++answered;
    for (const double answer : *answers) ASSERT_TRUE(std::isfinite(answer)) << trial;
  }
  EXPECT_GT(answered, 100);
}

}  // namespace
}  // namespace kerneltd
