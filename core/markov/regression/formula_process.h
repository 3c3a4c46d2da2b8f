#ifndef CORE_MARKOV_REGRESSION_FORMULA_PROCESS_H_
#define CORE_MARKOV_REGRESSION_FORMULA_PROCESS_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/markov/problem/markov_problem.h"
#include "core/markov/regression/noise_cuts.h"
#include "core/markov/regression/reachable_set.h"
#include "core/mdp/process.h"
#include "core/solvers/kernel_model.h"
#include "core/solvers/training.h"

namespace kerneltd {

// A formula problem as the solvers see it.
class FormulaProcess final : public Process {
 public:
  // Finds the reachable set and chooses its axes. Fails as FindReachableSet does.
  static absl::StatusOr<FormulaProcess> Create(const MarkovProblem& problem,
                                               const SolverOptions& options = {},
                                               const TrainingContext& context = {});

  // With a bandwidth among the options, features keep the state's own units.
  FormulaProcess(const MarkovProblem& problem, const ReachableSet& reachable,
                 const SolverOptions& options);
  FormulaProcess(MarkovProblem problem, ReachableSet reachable, std::vector<StateAxis> axes);

  const MarkovProblem& problem() const { return problem_; }
  const ReachableSet& reachable() const { return reachable_; }
  const std::vector<StateAxis>& axes() const { return axes_; }

  // Maps points of the unit cube evenly, in the features, onto `box`.
  void FillBox(const Box& box, const Columns& uniforms, Columns& states) const;

  // `count` states spread so, the same on every call.
  Columns StatesIn(const Box& box, size_t count) const;

  const Shape& shape() const override { return shape_; }
  double StepNanoseconds() const override { return step_nanoseconds_; }
  double Discount(int step) const override;
  void SpreadStates(int step, const Columns& uniforms, Columns& states) const override;
  void MoveToLevel(int level, Columns& states) const override;
  void StatesAt(const Columns& features, Columns& states) const override;
  std::optional<Box> FeatureBox() const override;
  void Place(const Columns& states, Observation& observation,
             std::vector<char>& beyond) const override;
  const NoiseStructure& noise_structure() const override { return noise_; }
  void FindEdges(int step, const Columns& states, int action, size_t cut, const Columns& normals,
                 Columns& edges) const override;
  absl::Status Observe(int step, const Columns& states, Observation& observation) const override;
  absl::Status Advance(int step, const Columns& states, int action, const Columns& normals,
                       Transition& transition) const override;

 private:
  // A part of a mixture of even distributions.
  struct Share {
    Interval side;
    double probability = 0;
  };
  // `shares` are nested, the innermost first.
  void Spread(size_t variable, std::span<const Share> shares, std::span<const double> uniforms,
              std::span<double> values) const;

  MarkovProblem problem_;
  ReachableSet reachable_;
  std::vector<StateAxis> axes_;
  Shape shape_;
  NoiseStructure noise_;
  double step_nanoseconds_ = 0;
  NoiseCuts cuts_;
};

// The draws that are more than a list of outcomes or cells, and so smooth the values.
size_t ContinuousDraws(const Process& process);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_FORMULA_PROCESS_H_
