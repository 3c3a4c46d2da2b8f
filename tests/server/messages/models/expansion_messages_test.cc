#include "server/messages/expansion_messages.h"

#include <cmath>

#include "core/support/interval.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using Centres = decltype(KernelExpansion::centres);

KernelExpansion With(Centres centres) {
  return {2, 3, KernelShape::kLaplace, {{1, 2}, {3}}, std::move(centres), {4, 5}, {1, {6}}};
}

PanelCentres Panels() {
  return {{{-kInfinity, 0, {1, 2}}, {3, 4, {5, 6}}}, {7, 8}, -0.0, 9, 10, true};
}

KernelExpansion RoundTrip(const KernelExpansion& expansion) {
  storage::Expansion stored;
  EXPECT_TRUE(stored.ParseFromString(ToMessage(expansion).SerializeAsString()));
  return Must(FromMessage(stored));
}

TEST(ExpansionMessagesTest, KeepsEveryLayoutBitForBit) {
  for (const Centres& centres : {Centres(ScatteredCentres{{0.1, 1e-310}, {0.3}, 4}),
                                 Centres(LatticeCentres{{3, 8}, 0.45, true}), Centres(Panels())}) {
    const KernelExpansion read = RoundTrip(With(centres));
    EXPECT_EQ(read.centres.index(), centres.index());
    EXPECT_EQ(ToMessage(read).SerializeAsString(), ToMessage(With(centres)).SerializeAsString());
  }
  const auto panels = std::get<PanelCentres>(RoundTrip(With(Panels())).centres);
  EXPECT_TRUE(std::signbit(panels.drift));
  EXPECT_EQ(panels.pieces[1].line.slope, 6);
}

TEST(ExpansionMessagesTest, RefusesDamagedMessages) {
  const auto invalid = [](const char* text) {
    return FailsWith(absl::StatusCode::kInvalidArgument, text);
  };
  storage::Expansion message = ToMessage(With(Panels()));
  message.mutable_panels()->add_lows(0);
  EXPECT_THAT(FromMessage(message), invalid("unequal lengths"));
  message.clear_panels();
  EXPECT_THAT(FromMessage(message), invalid("layout"));
  message.clear_shape();
  EXPECT_THAT(FromMessage(message), invalid("shape"));
}

}  // namespace
}  // namespace kerneltd
