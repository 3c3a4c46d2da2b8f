#include "server/queries/waiting_room.h"

#include <gtest/gtest.h>

#include <latch>

#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

TEST(WaitingRoom, BoundsBytesAndCountAndMakesRoomAgain) {
  constexpr size_t kLarge = 600'000;
  const auto is_refused = FailsWith(absl::StatusCode::kResourceExhausted, "too many calls");
  WaitingRoom room("calls", 3, 1'000'000);
  std::latch busy(1);
  std::latch released(1);
  std::latch drained(1);
  ThreadPool pool({.threads = 1});
  pool.Post([&] {
    busy.count_down();
    released.wait();
  });
  busy.wait();

  EXPECT_TRUE(room.Post(pool, kLarge, [] {}).ok());
  EXPECT_THAT(room.Post(pool, kLarge, [] { FAIL(); }), is_refused);
  EXPECT_TRUE(room.Post(pool, 400'000, [] {}).ok());
  EXPECT_TRUE(room.Post(pool, 100, [&] { drained.count_down(); }).ok());
  EXPECT_THAT(room.Post(pool, 100, [] { FAIL(); }), is_refused);

  released.count_down();
  drained.wait();
  EXPECT_TRUE(room.Post(pool, 1'000'000, [] {}).ok());
}

}  // namespace
}  // namespace kerneltd
