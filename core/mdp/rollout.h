#ifndef CORE_MDP_ROLLOUT_H_
#define CORE_MDP_ROLLOUT_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/mdp/path_step.h"
#include "core/support/columns.h"

namespace kerneltd {

// Paths that follow a policy, and the discounted sum of what each earns: rewards in a simulation,
// and Bellman residuals in the error estimate. Those still going have a row each, in an order that
// every move changes.
class Rollout {
 public:
  // Path i starts from row `rows[i]` of `states`.
  void Start(const Columns& states, std::span<const size_t> rows);

  // Of the paths still going.
  size_t size() const { return paths_.size(); }
  const Columns& states() const { return states_; }
  size_t path(size_t row) const { return paths_[row]; }
  // The product of the factors that the path has met.
  double discount(size_t row) const { return discounts_[paths_[row]]; }

  void Earn(size_t row, double amount) { sums_[paths_[row]] += discount(row) * amount; }
  // Applies to all that the path earns from now on.
  void Discount(size_t row, double factor) { discounts_[paths_[row]] *= factor; }

  // As StepPaths: the paths in no action's rows end. Rows keep their meaning within `advance`.
  absl::Status Move(const RowsByAction& rows, PathAdvance advance) {
    return StepPaths(rows, advance, states_, paths_);
  }

  // For every path, whether it has ended or not.
  std::span<const double> sums() const { return sums_; }

 private:
  Columns states_;
  std::vector<size_t> paths_;
  std::vector<double> discounts_;
  std::vector<double> sums_;
};

}  // namespace kerneltd

#endif  // CORE_MDP_ROLLOUT_H_
