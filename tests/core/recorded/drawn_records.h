#ifndef TESTS_CORE_RECORDED_DRAWN_RECORDS_H_
#define TESTS_CORE_RECORDED_DRAWN_RECORDS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numbers>
#include <string>
#include <vector>

#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {

struct DrawnRow {
  std::vector<double> state;
  std::vector<double> next_state;
  double reward;
  uint32_t action = 0;
  bool terminal = false;
};

// Each call gives a fresh draw.
class Draws {
 public:
  explicit Draws(uint64_t seed) : random_(seed) {}
  double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * UniformFromBits(random_.Bits(used_++));
  }
  uint32_t Below(uint32_t count) { return static_cast<uint32_t>(Uniform(0, count)); }
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(Uniform(0, 2 * std::numbers::pi));
  }

 private:
  RandomStream random_;
  uint64_t used_ = 0;
};

inline RecordedProblem Draw(size_t count, double discount, size_t action_count,
                            const std::function<DrawnRow(Draws&)>& draw, uint64_t seed = 0) {
  Draws draws(seed);
  const size_t size = draw(draws).state.size();
  auto rows =
      std::make_shared<RecordedRows>(RecordedRows{Columns(size, count), Columns(size, count)});
  for (size_t i = 0; i < count; ++i) {
    const DrawnRow row = draw(draws);
    for (size_t axis = 0; axis < size; ++axis) {
      rows->states[axis][i] = row.state[axis];
      rows->next_states[axis][i] = row.next_state[axis];
    }
    rows->actions.push_back(row.action);
    rows->rewards.push_back(row.reward);
    rows->terminal.push_back(row.terminal);
  }
  return {std::vector<std::string>(size, "x"), std::vector<std::string>(action_count, "a"),
          discount, rows};
}

inline TrainedModel Learn(size_t count, double discount, size_t action_count,
                          const std::function<DrawnRow(Draws&)>& draw, uint64_t seed = 0) {
  return Must(TrainModel(Draw(count, discount, action_count, draw, seed)));
}

// A store of 100 units under a log price that reverts. Any further variables do not matter.
inline DrawnRow GasStorage(size_t idle_variables, Draws& draws) {
  constexpr double kFlows[] = {-15, 0, 8};
  const double price = draws.Uniform(-0.6, 0.6);
  const double stock = draws.Uniform(0, 100);
  const uint32_t action = draws.Below(3);
  const double next = std::clamp(stock + kFlows[action], 0.0, 100.0);
  DrawnRow row{{price, stock},
               {0.9 * price + 0.1 * draws.Normal(), next},
               -3 * std::exp(price) * (next - stock) - 0.002 * stock,
               action};
  for (size_t i = 0; i < idle_variables; ++i) {
    row.state.push_back(draws.Normal());
    row.next_state.push_back(0.8 * row.state.back() + 0.6 * draws.Normal());
  }
  return row;
}

// The price, the stock, and the value that dynamic programming on a fine grid gives.
inline constexpr double kGasValues[][3] = {{-0.42, 10, 132.76},
                                           {0, 50, 233.42},
                                           {0.4, 90, 437.72},
                                           {0.32, 20, 157.03},
                                           {-0.28, 80, 297.15}};

}  // namespace kerneltd

#endif  // TESTS_CORE_RECORDED_DRAWN_RECORDS_H_
