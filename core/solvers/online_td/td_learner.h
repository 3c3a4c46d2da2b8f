#ifndef CORE_SOLVERS_ONLINE_TD_TD_LEARNER_H_
#define CORE_SOLVERS_ONLINE_TD_TD_LEARNER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/kernels/kernel_expansion.h"
#include "core/solvers/online_td/growing_sum.h"
#include "core/solvers/online_td/transition_batch.h"
#include "core/solvers/training.h"
#include "core/support/interval.h"

namespace kerneltd {

// Algorithm 3.1. For the k-th transition, from x to w,
//
//   u <- u + step_k * (h(x, u(w)) - u(x)) * kernel_k(x, .).
//
// u is the continuation value, and h the drawn reward plus the discounted value of w. With one
// action and no stopping that is TD(0), with stopping it is the paper's option pricer, and with
// several actions it is Q-learning.
class TdLearner {
 public:
  struct Schedule {
    PowerLaw bandwidth;
    // If given, u starts at zero and its last iterate is the result, as in the paper. Otherwise
    // each step falls with the visits to its own neighbourhood, and the iterates are averaged.
    std::optional<PowerLaw> step_size;
    // The visits after which those steps begin to fall.
    double patience = 1;
    // In the average, iterate k has weight k to this power. At 1 that forgets the start and keeps
    // most of the averaging.
    double recency = 1;
    // Whether u has a constant term, which takes up the mean of the temporal differences.
    bool centred = false;
  };

  TdLearner(std::unique_ptr<GrowingSum> sum, int action_count, double discount,
            const Schedule& schedule);

  // Values the next states by u itself, and sets `choices` to the best action in each.
  void Bootstrap(const TransitionBatch& batch, std::span<int> choices);
  // Takes the next states' values as given, as those of a later step are.
  void Fit(const TransitionBatch& batch, std::span<const double> next_values);

  uint64_t updates() const { return updates_; }

  // The largest value in the last batch, over the largest that the rewards seen could sum to.
  double Excess() const { return largest_read_ == 0 ? 0 : largest_read_ / largest_sound_; }

  KernelExpansion Result();

 private:
  template <typename NextValue>
  void Learn(const TransitionBatch& batch, double self_discount, NextValue next_value);
  double Ceiling() const;
  void BlendIterate();

  std::unique_ptr<GrowingSum> sum_;
  double discount_;
  Schedule schedule_;
  uint64_t updates_ = 0;
  uint64_t blended_updates_ = 0;
  double constant_ = 0;
  double average_constant_ = 0;
  // Of all seen so far.
  Interval rewards_ = {kInfinity, -kInfinity};
  Interval stop_values_ = {kInfinity, -kInfinity};
  // The largest sizes of a value that could be right, and of one in the last batch.
  double largest_sound_ = 0;
  double largest_read_ = 0;
  std::vector<double> bandwidths_;
  std::vector<double> action_values_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_TD_LEARNER_H_
