#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

#include "core/options/option_training.h"
#include "core/options/risk/quote.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr Heston kHeston = {0.04, 1.5, 0.05, 0.6, -0.7};

SincCentres& CentresOf(KernelExpansion& expansion) {
  return std::get<SincCentres>(expansion.centres);
}

TEST(StoredSweepsTest, AModelAnswersFromItsKernels) {
  const OptionProblem problem = WithSmile(FlatOption().Problem(), kHeston);
  // Loose enough that no query solves again.
  const TrainedOption trained(problem, {.tolerance = 0.05});
  KernelModel model = trained.solution().model;
  for (KernelExpansion& expansion : model.continuation) {
    CentresOf(expansion).left.constant += 0.01;
    CentresOf(expansion).right.constant += 0.01;
  }
  const auto pricer = Must(OpenPricer(problem, model));
  const double spot = 100;
  for (const auto& [time, years_to_date] : {std::pair(0.0, 0.0), std::pair(0.5, 1.0 / 12)}) {
    Quote quote;
    Must(pricer->Price(Must(Locate(problem.contract, time)), {&spot, 1}, quote.Columns({})));
    EXPECT_NEAR(quote.price - trained.At(spot, time).price, std::exp(-0.05 * years_to_date), 1e-9);
  }
}

TEST(StoredSweepsTest, ManyDatesKeepAFewAndAnswerBetweenThem) {
  const auto daily = [](int days) {
    return WithSmile(FlatOption{.times = EqualTimes(days / 365.0, days)}.Problem(), kHeston);
  };
  const TrainedOption trained(daily(200));
  EXPECT_LE(trained.solution().model.continuation.size(), 130);
  for (const int day : {49, 50, 51}) {
    EXPECT_NEAR(trained.At(100, day / 365.0).price, Must(QuoteOnce(daily(200 - day), {})).price,
                1e-3);
  }
}

TEST(StoredSweepsTest, RefusesKernelsThatAreNotTheOptions) {
  using Expansions = std::vector<KernelExpansion>;
  const OptionProblem problem = WithSmile(FlatOption().Problem(), kHeston);
  const KernelModel sound = Must(Train(problem, {})).model;
  const std::vector<std::function<void(Expansions&)>> damages = {
      [](Expansions& all) { all.clear(); },
      [](Expansions& all) { all.resize(3); },
      [](Expansions& all) { all.erase(all.begin() + 1); },
      [](Expansions& all) { std::swap(all[2], all[3]); },
      [](Expansions& all) { all[1].centres = PanelCentres(); },
      [](Expansions& all) { all[1].weights.pop_back(); },
      [](Expansions& all) { all[2].weights[5] = NAN; },
      [](Expansions& all) { CentresOf(all[0]).grid.prices.nodes = 1 << 20; },
      [](Expansions& all) { CentresOf(all[0]).grid.prices.crowding = -1; },
      [](Expansions& all) { CentresOf(all[0]).grid.variances.nodes = 1; },
      [](Expansions& all) { CentresOf(all[0]).grid.tick = 0; },
      [](Expansions& all) { CentresOf(all[2]).time += 0.01; },
      [](Expansions& all) {
        for (KernelExpansion& expansion : all) CentresOf(expansion).grid.variances.offset = -1;
      }};
  for (size_t index = 0; index < damages.size(); ++index) {
    KernelModel model = sound;
    damages[index](model.continuation);
    EXPECT_TRUE(absl::IsInvalidArgument(OpenPricer(problem, model).status())) << index;
  }
  for (const OptionProblem& other :
       {FlatOption().Problem(), WithSmile(FlatOption().American(), kHeston),
        WithSmile(FlatOption().Problem(), {}, Jumps{1, 0, 0.1})}) {
    EXPECT_TRUE(absl::IsInvalidArgument(OpenPricer(other, sound).status()));
  }
}

}  // namespace
}  // namespace kerneltd
