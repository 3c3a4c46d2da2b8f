#include "tests/support/recorded/mountain_car.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/status_testing.h"

namespace kerneltd {

void Car::Drive(int action) {
  velocity =
      std::clamp(velocity + 0.001 * (action - 1) - 0.0025 * std::cos(3 * position), -0.07, 0.07);
  position = std::clamp(position + velocity, -1.2, 0.5);
  if (position == -1.2) velocity = 0;
}

CarPolicy PolicyOf(const Model& model) {
  return [&model](std::span<const Car> cars, std::span<int> actions) {
    std::vector<double> states;
    for (const Car& car : cars) states.insert(states.end(), {car.position, car.velocity});
    std::vector<double> values(cars.size());
    Must(model.evaluator()->Evaluate(0, states, {values, actions}));
  };
}

std::vector<double> StepsToGoal(const CarPolicy& policy, std::vector<Car> cars) {
  std::vector<double> steps(cars.size());
  std::vector<int> actions(cars.size());
  for (int step = 0; step < 400 && !std::ranges::all_of(cars, &Car::arrived); ++step) {
    policy(cars, actions);
    for (size_t i = 0; i < cars.size(); ++i) {
      if (cars[i].arrived()) continue;
      cars[i].Drive(actions[i]);
      ++steps[i];
    }
  }
  return steps;
}

double MeanStepsFromValley(const CarPolicy& policy) {
  constexpr int kCars = 200;
  std::vector<Car> cars;
  for (int i = 0; i < kCars; ++i) cars.push_back({-0.6 + 0.2 * (i + 0.5) / kCars, 0});
  const std::vector<double> steps = StepsToGoal(policy, cars);
  return std::reduce(steps.begin(), steps.end()) / kCars;
}

}  // namespace kerneltd
