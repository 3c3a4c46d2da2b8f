#include "tests/support/recorded/records.h"

#include <cmath>
#include <memory>

#include "absl/strings/str_cat.h"
#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "tests/support/recorded/mountain_car.h"

namespace kerneltd {
namespace {

std::shared_ptr<RecordedRows> CostRows(size_t rows, size_t dimensions) {
  return std::make_shared<RecordedRows>(RecordedRows{.states = Columns(dimensions, rows),
                                                     .next_states = Columns(dimensions, rows),
                                                     .actions = std::vector<uint32_t>(rows),
                                                     .rewards = std::vector<double>(rows),
                                                     .terminal = std::vector<bool>(rows),
                                                     .negated = true});
}

}  // namespace

RecordedProblem RecordAutoregression(size_t rows, size_t dimensions, uint64_t seed, double scale) {
  Columns noise(dimensions, rows);
  RandomStream(seed).Normals(0, noise);
  const auto recorded = CostRows(rows, dimensions);
  RecordedProblem problem{.discount = 0.9, .rows = recorded};
  for (size_t axis = 0; axis < dimensions; ++axis) {
    problem.state_names.push_back(absl::StrCat("x", axis));
    const double unit = std::pow(scale, axis + 1);
    double x = 0;
    for (size_t row = 0; row < rows; ++row) {
      recorded->states[axis][row] = unit * x;
      recorded->rewards[row] -= x * x;
      x = 0.8 * x + noise[axis][row];
      recorded->next_states[axis][row] = unit * x;
    }
  }
  return problem;
}

double AutoregressionValue(std::span<const double> state) {
  double value = 0;
  for (const double x : state) value += (x * x + 9) / (1 - 0.64 * 0.9);
  return value;
}

RecordedProblem RecordMountainCar(size_t rows, uint64_t seed) {
  Columns draws(3, rows);
  RandomStream(seed).Uniforms(0, draws);
  const auto recorded = CostRows(rows, 2);
  for (size_t row = 0; row < rows; ++row) {
    Car car{-1.2 + 1.7 * draws[0][row], -0.07 + 0.14 * draws[1][row]};
    const int action = static_cast<int>(3 * draws[2][row]);
    recorded->states[0][row] = car.position;
    recorded->states[1][row] = car.velocity;
    car.Drive(action);
    recorded->next_states[0][row] = car.position;
    recorded->next_states[1][row] = car.velocity;
    recorded->actions[row] = action;
    recorded->rewards[row] = -1;
    recorded->terminal[row] = car.arrived();
  }
  return {{"position", "velocity"}, {"left", "coast", "right"}, 1, recorded};
}

}  // namespace kerneltd
