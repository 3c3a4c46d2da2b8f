#ifndef CORE_SOLVERS_KBRL_FINITE_PROBLEM_H_
#define CORE_SOLVERS_KBRL_FINITE_PROBLEM_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// The decision process on finitely many states that kernel averages turn transitions into.
class FiniteProblem {
 public:
  // Far below what averaging itself costs.
  static constexpr double kTolerance = 2e-6;

  FiniteProblem(size_t state_count, int action_count, double discount);

  // Spares growing the links, which takes too long between two reports.
  void Reserve(size_t link_count) { links_.reserve(link_count); }

  void AllowStopping(size_t state, double value) { stop_values_[state] = value; }

  // An action in a state is described by its draws, and then closed. A draw that goes on leads to
  // the centres of `links` at `point`, counted from `first_state`.
  void AddEndingDraw(double reward, double weight = 1);
  void AddDraw(double reward, const Links& links, size_t point, size_t first_state = 0,
               double weight = 1);
  // An action is not allowed in the states where it is never closed, or is closed with a known
  // reward of minus infinity.
  void Close(size_t state, int action, double known_reward = 0);

  // Improves `values`, which has one per state, by value iteration, to within `tolerance` of their
  // size. Returns whether they settled.
  absl::StatusOr<bool> Solve(ProgressMonitor& monitor, std::vector<double>& values,
                             double tolerance) const;

  // What follows each known reward, given `values`, laid out as an expansion's weights with the
  // states in levels of `centres`. NaN where the action is not allowed.
  std::vector<double> Continuations(const std::vector<double>& values, size_t centres) const;

 private:
  struct Link {
    uint32_t state;
    // Times the discount.
    float probability;
  };
  // A link to the state itself is left out and solved for, which saves most of the sweeps where
  // steps are short.
  struct Choice {
    size_t first_link = 0;
    size_t end_link = 0;
    double known_reward = -kInfinity;
    double drawn_reward = 0;
    // 1 / (1 - discount * the probability of staying).
    double stay_length = 1;
  };

  double Onward(const Choice& choice, const std::vector<double>& values) const;
  // Of the choice at `index`, made for as long as the process stays in its state.
  double Worth(size_t index, const std::vector<double>& values) const;
  // For each state, the index of its best choice, or kStopping.
  std::vector<size_t> BestChoices(const std::vector<double>& values) const;
  // Makes the `held` choices, or the best if that is empty.
  void Sweep(bool backward, std::span<const size_t> held, std::vector<double>& values) const;
  // A length that the vector of values exceeds only if some stay lasts for ever.
  double EndlessSize() const;

  std::vector<double> stop_values_;
  size_t action_count_;
  double discount_;
  // State after state.
  std::vector<Choice> choices_;
  std::vector<Link> links_;

  // Of the choice being described.
  double draws_ = 0;
  double ending_draws_ = 0;
  double reward_sum_ = 0;
  std::vector<double> weights_;
  std::vector<uint32_t> reached_;
};

// The failure of an undiscounted problem whose values do not settle.
absl::Status NeverEnds();

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KBRL_FINITE_PROBLEM_H_
