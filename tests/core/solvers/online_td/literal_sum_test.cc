// The solver against the paper's own recursion, which keeps every kernel.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/markov/regression/formula_process.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/online_td/online_td.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

struct Draw {
  int step = 0;
  int action = 0;
  Columns states;
  Transition transition;
};

// Passes everything on, and keeps the transitions that it is asked for.
class Recorder final : public Process {
 public:
  Recorder(const Process& inner, std::vector<Draw>& draws) : inner_(inner), draws_(draws) {}

  const Shape& shape() const override { return inner_.shape(); }
  double Discount(int step) const override { return inner_.Discount(step); }
  void SpreadStates(int step, const Columns& uniforms, Columns& states) const override {
    inner_.SpreadStates(step, uniforms, states);
  }
  absl::Status Observe(int step, const Columns& states, Observation& observation) const override {
    return inner_.Observe(step, states, observation);
  }
  absl::Status Advance(int step, const Columns& states, int action, const Columns& normals,
                       Transition& transition) const override {
    Must(inner_.Advance(step, states, action, normals, transition));
    draws_.push_back({step, action, states, transition});
    return absl::OkStatus();
  }

 private:
  const Process& inner_;
  std::vector<Draw>& draws_;
};

// Up to two features.
struct Point {
  double x = 0;
  double y = 0;
};

class LiteralSum {
 public:
  LiteralSum(const Process& process, const SolverOptions& options)
      : process_(process),
        options_(options),
        horizon_(process.shape().horizon.value_or(0)),
        kernels_(std::max(horizon_, 1)) {}

  void Learn(const Draw& draw) {
    const int next_step = horizon_ > 0 ? draw.step + 1 : 0;
    Observation now;
    Observation next;
    Must(process_.Observe(draw.step, draw.states, now));
    Must(process_.Observe(next_step, draw.transition.next_states, next));
    const std::vector<Point> starts = Points(draw.step, now.features);
    const std::vector<Point> ends = Points(next_step, next.features);
    for (size_t row = 0; row < starts.size(); ++row) {
      double next_value = next.stop_values[row];
      for (int action = 0; action < process_.shape().action_count; ++action) {
        if (next.known_rewards[action][row] == -kInfinity) continue;
        next_value = std::max(next_value,
                              next.known_rewards[action][row] + At(next_step, action, ends[row]));
      }
      const double difference = draw.transition.drawn_rewards[row] +
                                process_.Discount(draw.step) * next_value -
                                At(draw.step, draw.action, starts[row]);
      const double k = static_cast<double>(kernels_[draw.step].size()) + 1;
      kernels_[draw.step].push_back(
          {starts[row], options_.bandwidth->initial * std::pow(k, -options_.bandwidth->decay),
           options_.step_size->initial * std::pow(k, -options_.step_size->decay) * difference,
           draw.action});
    }
  }

  double At(int step, int action, Point point) const {
    double sum = 0;
    for (const Kernel& kernel : kernels_[step]) {
      if (kernel.action != action) continue;
      const double x = (point.x - kernel.centre.x) / kernel.bandwidth;
      const double y = (point.y - kernel.centre.y) / kernel.bandwidth;
      sum += kernel.weight * std::exp(-(x * x + y * y) / 2);
    }
    return sum;
  }

  // Like the solver's, the function is level beyond where states are drawn.
  std::vector<Point> Points(int step, const Columns& features) const {
    const Box box = Must(FeatureSpace::Explore(process_, step, RandomStream(0))).box;
    std::vector<Point> points(features.rows());
    for (size_t row = 0; row < points.size(); ++row) {
      points[row].x = std::clamp(features[0][row], box[0].low, box[0].high);
      if (box.size() > 1) points[row].y = std::clamp(features[1][row], box[1].low, box[1].high);
    }
    return points;
  }

 private:
  struct Kernel {
    Point centre;
    double bandwidth;
    double weight;
    int action;
  };

  const Process& process_;
  SolverOptions options_;
  int horizon_;
  std::vector<std::vector<Kernel>> kernels_;
};

// The largest difference at step 0, over the largest value.
double RelativeDifference(const std::string& name, uint64_t samples, PowerLaw bandwidth,
                          Sampling sampling = Sampling::kRegion) {
  const SolverOptions options{.samples = samples,
                              .step_size = PowerLaw{1, 0.5},
                              .bandwidth = bandwidth,
                              .sampling = sampling};
  const FormulaProcess process =
      Must(FormulaProcess::Create(KnownProblem::Named(name).problem, options));
  std::vector<Draw> draws;
  const auto draw_nothing = [](auto&&...) { return Accuracy{.error = 1}; };
  const Solution solution =
      Must(SolveByOnlineTd(Recorder(process, draws), options, {}, draw_nothing));
  LiteralSum literal(process, options);
  for (const Draw& draw : draws) literal.Learn(draw);

  const Columns probes = Must(FeatureSpace::Explore(process, 0, RandomStream(1))).pilot.features;
  const std::vector<Point> points = literal.Points(0, probes);
  Columns outputs;
  ExpansionEvaluator(solution.model.continuation[0]).Evaluate(probes, outputs);
  double difference = 0;
  double size = 0;
  for (int action = 0; action < process.shape().action_count; ++action) {
    for (size_t row = 0; row < 128; ++row) {
      const double expected = literal.At(0, action, points[row]);
      difference = std::max(difference, std::abs(outputs[action][row] - expected));
      size = std::max(size, std::abs(expected));
    }
  }
  return difference / size;
}

// With steps k^-1/2 and bandwidths k^-0.3 (k^-0.15 on each of two axes), the paper's conditions
// (2.8) hold.
TEST(LiteralSumTest, TdZeroOnTheAutoregression) {
  EXPECT_LT(RelativeDifference("ar1", 4000, {3, 0.3}), 1e-7);
  EXPECT_LT(RelativeDifference("ar1", 2000, {3, 0.3}, Sampling::kPaths), 1e-7);
}

TEST(LiteralSumTest, StoppingOnThePut) {
  EXPECT_LT(RelativeDifference("put", 1000, {3, 0.3}), 1e-7);
}

TEST(LiteralSumTest, QLearningOnTheInventory) {
  EXPECT_LT(RelativeDifference("inventory", 2000, {8, 0.3}), 1e-7);
}

TEST(LiteralSumTest, StoppingInTwoDimensions) {
  EXPECT_LT(RelativeDifference("timing_2", 2000, {1, 0.15}), 1e-7);
}

TEST(LiteralSumTest, TheSlidesRecursionWithAFixedKernel) {
  EXPECT_LT(RelativeDifference("ar1", 2000, {1, 0}), 1e-7);
}

}  // namespace
}  // namespace kerneltd
