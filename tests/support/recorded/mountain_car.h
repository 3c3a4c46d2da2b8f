#ifndef TESTS_SUPPORT_RECORDED_MOUNTAIN_CAR_H_
#define TESTS_SUPPORT_RECORDED_MOUNTAIN_CAR_H_

#include <functional>
#include <span>
#include <vector>

#include "core/model.h"

namespace kerneltd {

// The task of examples/mountain_car.json, written out by hand. Actions are 0, 1 and 2.
struct Car {
  bool arrived() const { return position >= 0.5; }
  void Drive(int action);

  double position = 0;
  double velocity = 0;
};

// Under the greedy policy of an 800 by 800 grid, from the starts of MeanStepsFromValley.
inline constexpr double kFewestCarSteps = 97.695;

// Sets an action for each car.
using CarPolicy = std::function<void(std::span<const Car> cars, std::span<int> actions)>;
CarPolicy PolicyOf(const Model& model);

// The steps that each car takes to the goal, up to 400.
std::vector<double> StepsToGoal(const CarPolicy& policy, std::vector<Car> cars);

// From 200 starts at rest between -0.6 and -0.4.
double MeanStepsFromValley(const CarPolicy& policy);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_RECORDED_MOUNTAIN_CAR_H_
