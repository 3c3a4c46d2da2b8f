#include "server/store/job_table.h"

#include "core/support/status_macros.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/test_store.h"

namespace kerneltd {
namespace {

constexpr absl::Duration kLapsed = absl::Seconds(-1);
constexpr absl::Duration kLong = absl::Hours(1);

class JobTableTest : public TestOnBothStores {
 protected:
  // Calls one of the table's functions in a transaction of its own.
  template <typename Result, typename... Parameters, typename... Arguments>
  Result Do(absl::StatusOr<Result> (*function)(Session&, Parameters...), Arguments... arguments) {
    Result result{};
    Must(database_->Transact([&](Session& transaction) {
      KTD_ASSIGN_OR_RETURN(result, function(transaction, arguments...));
      return absl::OkStatus();
    }));
    return result;
  }

  int64_t Insert(JobLength length = JobLength::kShort) {
    return Do(InsertJob, NewJob{.model = "m", .demand = {length}})->attempt.job_id;
  }
  QueuedJob Head() { return Do(PeekQueue, 1).at(0); }
  Attempt Claim(absl::Duration lease) {
    return Do(ClaimJob, Head().last_attempt, lease).value().attempt;
  }
  void Renew(Attempt attempt, absl::Duration lease) {
    v1::Progress progress;
    progress.set_samples(attempt.number);
    Must(database_->Transact(
        [&](Session& transaction) { return RenewLease(transaction, attempt, lease, progress); }));
  }

  const std::unique_ptr<Database> database_ = Must(OpenDatabase(location(), kLong));
  const v1::Job failure_ = FailedOutcome(absl::InternalError("no"));
};
KTD_RUN_ON_BOTH_STORES(JobTableTest);

TEST_P(JobTableTest, RejectsEveryWriteOfAnAttemptThatWasTakenOver) {
  const int64_t id = Insert();
  const Attempt stalled = Claim(kLapsed);
  ASSERT_EQ(Do(RecoverJobs, false).size(), 1);
  EXPECT_FALSE(Do(EndAttempt, stalled, failure_));
  const Attempt current = Claim(kLong);
  Renew(current, kLong);

  Renew(stalled, kLapsed);
  EXPECT_FALSE(Do(HandJobBack, stalled));
  EXPECT_FALSE(Do(EndAttempt, stalled, failure_));
  EXPECT_TRUE(Do(RecoverJobs, false).empty());
  EXPECT_EQ(Do(ReadJob, id)->job.progress().samples(), current.number);
  EXPECT_TRUE(Do(EndAttempt, current, failure_));
}

TEST_P(JobTableTest, OnlyOneClaimWins) {
  Insert();
  const QueuedJob seen = Head();
  EXPECT_TRUE(Do(ClaimJob, seen.last_attempt, kLapsed));
  EXPECT_FALSE(Do(ClaimJob, seen.last_attempt, kLong));
  Do(RecoverJobs, false);
  EXPECT_FALSE(Do(ClaimJob, seen.last_attempt, kLong));
}

TEST_P(JobTableTest, TheSecondStrikeIsolatesAJobAndTheThirdFailsIt) {
  Insert();
  for (int handed_back = 0; handed_back < 5; ++handed_back) Do(HandJobBack, Claim(kLong));
  for (int strikes = 0; strikes < 3; ++strikes) {
    EXPECT_EQ(Head().demand.suspect, strikes == 2);
    Claim(kLong);
    EXPECT_EQ(Do(RecoverJobs, true).at(0).job.state(),
              strikes < 2 ? v1::JOB_STATE_QUEUED : v1::JOB_STATE_FAILED);
  }
}

TEST_P(JobTableTest, ACancelledJobCannotEndAnotherWayAndKeepsNoRequest) {
  const int64_t id = Insert();
  const Attempt attempt = Claim(kLapsed);
  EXPECT_TRUE(Do(CancelJob, id));
  EXPECT_FALSE(Do(EndAttempt, attempt, failure_));
  EXPECT_TRUE(Do(RecoverJobs, true).empty());
  EXPECT_EQ(Must(database_->QueryInteger("SELECT count(*) FROM ktd_requests")), 0);
}

TEST_P(JobTableTest, APeekSeesShortJobsBehindManyLongOnes) {
  for (int job = 0; job < 10; ++job) Insert(JobLength::kLong);
  const int64_t short_job = Insert();
  const std::vector<QueuedJob> heads = Do(PeekQueue, 2);
  ASSERT_EQ(heads.size(), 3);
  EXPECT_EQ(heads.front().last_attempt.job_id, 1);
  EXPECT_EQ(heads.back().last_attempt.job_id, short_job);
}

TEST_P(JobTableTest, OnlyEndedJobsExpireAndTheirIdsAreNotReused) {
  const int64_t queued = Insert();
  const int64_t ended = Insert();
  Do(CancelJob, ended);
  EXPECT_EQ(Do(ExpireJobs, kLong, 10), 0);
  EXPECT_EQ(Do(ExpireJobs, absl::InfiniteDuration(), 10), 0);
  EXPECT_EQ(Do(ExpireJobs, kLapsed, 10), 1);
  EXPECT_TRUE(Do(ReadJob, queued));
  EXPECT_GT(Insert(), ended);
}

}  // namespace
}  // namespace kerneltd
