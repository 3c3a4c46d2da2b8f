#include "core/solvers/online_td/td_learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/mdp/bellman.h"
#include "core/solvers/sample_schedule.h"

namespace kerneltd {
namespace {

// Blending the iterate into the average touches every weight, so it waits for an update per this
// many weights. The iterate takes far longer than that to move.
constexpr size_t kWeightsPerUpdate = 8;
// No undiscounted process that is worth learning lasts longer.
constexpr double kLongestLife = 1e6;

// Leaves out minus infinity, which marks what is not allowed. With nothing else, low exceeds high.
Interval RangeOf(std::span<const double> values) {
  Interval range{kInfinity, -kInfinity};
  for (const double value : values) {
    range.low = std::min(range.low, value == -kInfinity ? kInfinity : value);
    range.high = std::max(range.high, value);
  }
  return range;
}

double Size(const Interval& range) { return std::max({-range.low, range.high, 0.0}); }

}  // namespace

TdLearner::TdLearner(std::unique_ptr<GrowingSum> sum, int action_count, double discount,
                     const Schedule& schedule)
    : sum_(std::move(sum)),
      discount_(discount),
      schedule_(schedule),
      action_values_(action_count) {}

template <typename NextValue>
void TdLearner::Learn(const TransitionBatch& batch, double self_discount, NextValue next_value) {
  bandwidths_.resize(sum_->exact_bandwidths() ? batch.rows() : 1);
  for (size_t row = 0; row < bandwidths_.size(); ++row) {
    bandwidths_[row] = At(schedule_.bandwidth, updates_ + row + 1);
  }
  sum_->Begin(batch, bandwidths_);
  const double inverse_patience = 1 / schedule_.patience;
  largest_read_ = 0;
  const double draw_share = 1 / static_cast<double>(batch.draws);
  for (size_t row = batch.draws - 1; row < batch.rows(); row += batch.draws) {
    updates_ += batch.draws;
    double target = 0;
    for (size_t draw = row + 1 - batch.draws; draw <= row; ++draw) {
      target += draw_share * (batch.transition.drawn_rewards[draw] + discount_ * next_value(draw));
    }
    const auto [value, visits] = sum_->Read(row);
    largest_read_ = std::max(largest_read_, std::isnan(value) ? kInfinity : std::abs(value));
    double difference = target - value - constant_;
    if (schedule_.centred) {
      // A constant returns `self_discount` of itself to the target, so kernels alone would learn it
      // that much more slowly. Here it gets the mean difference, with weights k, in one move.
      const double share = 2 / (static_cast<double>(updates_) + 1);
      constant_ += difference * (share / (1 - self_discount));
      difference *= 1 - share;
    }
    // Remark 2.4 divides the step by the density. (1 + visits / patience) ^ -3/4 does it softly.
    const double crowding = 1 + std::max(visits, 0.0) * inverse_patience;
    const double step = schedule_.step_size ? At(*schedule_.step_size, updates_)
                                            : 1 / std::sqrt(crowding * std::sqrt(crowding));
    sum_->Add(row, step, difference);
  }
  sum_->End();
  if ((updates_ - blended_updates_) * kWeightsPerUpdate >= sum_->iterate().weights.size()) {
    BlendIterate();
  }
}

void TdLearner::Bootstrap(const TransitionBatch& batch, std::span<int> choices) {
  const Observation& next = batch.next;
  const std::span known(next.known_rewards.data(), action_values_.size() * batch.rows());
  const Interval rewards = RangeOf(known);
  const Interval drawn = RangeOf(batch.transition.drawn_rewards);
  const double life = std::min(1 / (1 - discount_), kLongestLife);
  stop_values_ = Hull(stop_values_, RangeOf(next.stop_values));
  rewards_ = Hull(rewards_, {rewards.low + drawn.low, rewards.high + drawn.high});
  const double ceiling = Ceiling();
  largest_sound_ = Size(stop_values_) + life * Size(rewards_) + Size(drawn);
  Learn(batch, discount_, [&](size_t row) {
    sum_->ReadNext(row, action_values_);
    double best = -kInfinity;
    int choice = kStop;
    for (size_t action = 0; action < action_values_.size(); ++action) {
      const double value = next.known_rewards[action][row] + action_values_[action];
      choice = value > best ? static_cast<int>(action) : choice;
      best = std::max(value, best);
    }
    choices[row] = choice;
    return std::max(std::min(best + constant_, ceiling), next.stop_values[row]);
  });
}

// Kernels overshoot at a peak, and a policy that can choose to stay there would feed that back. No
// value is above both the best stop value and the best reward earned for ever.
double TdLearner::Ceiling() const {
  if (schedule_.step_size || action_values_.size() == 1) return kInfinity;
  const double for_ever = discount_ < 1       ? rewards_.high / (1 - discount_)
                          : rewards_.high > 0 ? kInfinity
                                              : 0;
  return std::max(for_ever, stop_values_.high);
}

void TdLearner::Fit(const TransitionBatch& batch, std::span<const double> next_values) {
  largest_sound_ = std::max(
      largest_sound_, Size(RangeOf(batch.transition.drawn_rewards)) + Size(RangeOf(next_values)));
  Learn(batch, 0, [&](size_t row) { return next_values[row]; });
}

void TdLearner::BlendIterate() {
  const double before = static_cast<double>(std::exchange(blended_updates_, updates_)) / updates_;
  const double share = 1 - std::pow(before, schedule_.recency + 1);
  sum_->Blend(share);
  average_constant_ += share * (constant_ - average_constant_);
}

KernelExpansion TdLearner::Result() {
  if (updates_ == 0) {
    return {.feature_count = sum_->iterate().feature_count,
            .output_count = sum_->iterate().output_count};
  }
  sum_->Settle();
  if (schedule_.step_size) return sum_->iterate();
  BlendIterate();
  KernelExpansion average = sum_->Average();
  average.trend.coefficients.assign(average.output_count, average_constant_);
  return average;
}

}  // namespace kerneltd
