// Two ways of writing one problem must agree to within their estimates.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/support/markov/known_problem.h"

namespace kerneltd {
namespace {

// A machine that wears at random, pays less past a threshold, and may be mended or replaced. The
// formulas say `wear`, `worn` and `shock` for the parts that the tests rewrite.
struct Machine {
  explicit Machine(int seed) : random(seed) {
    const auto number = [&](double low, double high) {
      return std::round(1000 * std::uniform_real_distribution(low, high)(random)) / 1000;
    };
    threshold = number(1, 4);
    deviation = number(0.1, 0.6);
    discount = number(0.8, 0.97);
    horizon = seed % 2 == 0 ? 0 : 5 + seed;
    next = absl::StrCat("action * wear + ", number(0.1, 0.5), " + ", number(0, 0.3),
                        " * worn + shock");
    terms = {absl::StrCat(number(0.1, 1), " * abs(wear)"), absl::StrCat(number(1, 3), " * worn"),
             absl::StrCat(number(2, 8), " * (1 - action)"), "max(wear + shock - 4, 0)"};
    worn = absl::StrCat("wear > ", threshold);
    shock = absl::StrCat(deviation, " * z");
  }

  std::string Text() const {
    std::string text = absl::StrCat(
        "state { name: 'x' min: 0 max: ", 5 * unit, " next: '", unit, " * (", next, ")' } ",
        "noise { name: 'z' normal {} } noise { name: 'w' normal {} } noise { name: 'u' uniform {} "
        "} ",
        "definitions { name: 'wear' formula: 'x / ", unit, "' } ", unused,
        "definitions { name: 'worn' formula: '", worn, "' } ",
        "definitions { name: 'shock' formula: '", shock, "' } ", "cost: '",
        absl::StrJoin(terms, " + "), "' discount: ", discount, " horizon: ", horizon);
    for (double kept : actions)
      absl::StrAppend(&text, " actions { name: 'keep_", 10 * kept, "' value: ", kept, " }");
    return text;
  }

  std::mt19937 random;
  double threshold = 0;
  double deviation = 0;
  double discount = 0;
  int horizon = 0;
  double unit = 1;
  std::string next;
  std::vector<std::string> terms;
  std::vector<double> actions = {1, 0.5, 0};
  std::string worn;
  std::string shock;
  std::string unused;
};

class Rewriting : public testing::TestWithParam<int> {
 protected:
  void ExpectNoChange() {
    const TrainedModel first = Trained(Machine(GetParam()).Text());
    const TrainedModel second = Trained(machine_.Text());
    EXPECT_EQ(second.summary.termination, Termination::kConverged);
    const double estimate = std::max(first.summary.error_estimate, second.summary.error_estimate);
    std::vector<double> wears = {0, 5, machine_.threshold - 1e-6, machine_.threshold + 1e-6};
    while (wears.size() < 100)
      wears.push_back(std::uniform_real_distribution(0.0, 5.0)(machine_.random));
    for (double wear : wears) {
      EXPECT_NEAR(second.Values({wear * machine_.unit})[0], first.Values({wear})[0], estimate)
          << wear;
    }
  }

  Machine machine_{GetParam()};
};

TEST_P(Rewriting, TheOrderOfTermsAndActions) {
  std::ranges::shuffle(machine_.terms, machine_.random);
  std::ranges::reverse(machine_.actions);
  ExpectNoChange();
}

TEST_P(Rewriting, WithUnusedDefinitions) {
  for (int i = 0; i < 50; ++i) {
    absl::StrAppend(&machine_.unused, "definitions { name: 'idle", i, "' formula: 'x + u > ",
                    i / 9.0, "' } ");
  }
  ExpectNoChange();
}

TEST_P(Rewriting, AThreshold) {
  for (const char* spelling : {"max(sign(wear - T), 0)", "!(T >= wear)", "exp(wear - T) > 1",
                               "clamp(ceil((wear - T) / 1e3), 0, 1)", "(wear - T)^3 > 0 ? 1 : 0"}) {
    SCOPED_TRACE(spelling);
    machine_.worn = absl::StrReplaceAll(spelling, {{"T", absl::StrCat(machine_.threshold)}});
    ExpectNoChange();
  }
}

TEST_P(Rewriting, TheUnitOfAVariable) {
  for (double unit : {1e-4, 2.5e5}) {
    machine_.unit = unit;
    ExpectNoChange();
  }
}

TEST_P(Rewriting, ADrawAsTwo) {
  for (const char* halves : {"0.6 * z - 0.8 * w", "u < 0.3 ? z : -z", "abs(z) * sign(w)"}) {
    SCOPED_TRACE(halves);
    machine_.shock = absl::StrCat(machine_.deviation, " * (", halves, ")");
    ExpectNoChange();
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Rewriting, testing::Range(0, 4));

}  // namespace
}  // namespace kerneltd
