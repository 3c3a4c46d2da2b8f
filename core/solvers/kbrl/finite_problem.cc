#include "core/solvers/kbrl/finite_problem.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Relative to the values. The first is far below what averaging itself costs.
constexpr double kTolerance = 2e-6;
constexpr double kResamplingTolerance = 1e-4;
// Links this light are not worth following.
constexpr double kLeastWeight = 1e-4;
// A stay this long is taken to be for ever.
constexpr double kLongestStay = 1e12;
// Two rounds' changes count as one slow mode if the square of their cosine exceeds this.
constexpr double kParallel = 0.9995;
// Values get this many links followed, some seconds' worth, to settle in.
constexpr double kEffort = 3e9;
constexpr double kFewestRounds = 300;
constexpr double kMostRounds = 5000;

}  // namespace

FiniteProblem::FiniteProblem(size_t state_count, int action_count, double discount)
    : stop_values_(state_count, -kInfinity),
      action_count_(action_count),
      discount_(discount),
      choices_(state_count * action_count),
      weights_(state_count) {}

void FiniteProblem::AddEndingDraw(double reward) {
  ++ending_draws_;
  AddDraw(reward, {}, 0);
}

void FiniteProblem::AddDraw(double reward, const Links& links, size_t point, size_t first_state) {
  ++draws_;
  reward_sum_ += reward;
  reward_squares_ += reward * reward;
  for (size_t link = point * links.per_point; link < (point + 1) * links.per_point; ++link) {
    if (links.weights[link] < kLeastWeight) continue;
    const size_t state = first_state + links.centres[link];
    if (weights_[state] == 0) reached_.push_back(static_cast<uint32_t>(state));
    weights_[state] += links.weights[link];
  }
}

void FiniteProblem::Close(size_t state, int action, double known_reward) {
  const double ending = static_cast<double>(ending_draws_) / static_cast<double>(draws_);
  double total = 0;
  for (const uint32_t next : reached_) total += weights_[next];
  const double scale = discount_ * (1 - ending) / total;
  Choice& choice = choices_[state * action_count_ + action];
  choice.first_link = links_.size();
  // Summing the rounded probabilities keeps their rounding from acting as a discount.
  double leaving = 1 - discount_ + discount_ * ending;
  for (const uint32_t next : reached_) {
    const double weight = std::exchange(weights_[next], 0);
    if (next == state) continue;
    links_.push_back({next, static_cast<float>(weight * scale)});
    leaving += links_.back().probability;
  }
  choice.end_link = links_.size();
  choice.known_reward = known_reward;
  choice.drawn_reward = reward_sum_ / static_cast<double>(draws_);
  choice.stay_length = std::min(1 / leaving, kLongestStay);
  choice.draws = static_cast<double>(draws_);
  const double scatter = std::max(reward_squares_ - reward_sum_ * choice.drawn_reward, 0.0);
  choice.reward_deviation = std::sqrt(scatter / choice.draws);
  reached_.clear();
  reward_sum_ = reward_squares_ = 0;
  draws_ = ending_draws_ = 0;
}

double FiniteProblem::Onward(const Choice& choice, const std::vector<double>& values) const {
  // Two sums, since the additions' latency is what takes the time.
  double even = choice.drawn_reward;
  double odd = 0;
  size_t link = choice.first_link;
  for (; link + 1 < choice.end_link; link += 2) {
    even += links_[link].probability * values[links_[link].state];
    odd += links_[link + 1].probability * values[links_[link + 1].state];
  }
  if (link < choice.end_link) even += links_[link].probability * values[links_[link].state];
  return even + odd;
}

std::vector<double> FiniteProblem::Continuations(const std::vector<double>& values,
                                                 size_t centres) const {
  std::vector<double> weights(choices_.size(), std::numeric_limits<double>::quiet_NaN());
  for (size_t state = 0; state < values.size(); ++state) {
    for (size_t action = 0; action < action_count_; ++action) {
      const Choice& choice = choices_[state * action_count_ + action];
      if (choice.known_reward == -kInfinity) continue;
      weights[(state / centres * action_count_ + action) * centres + state % centres] =
          Onward(choice, values) + (1 - 1 / choice.stay_length) * values[state];
    }
  }
  return weights;
}

void FiniteProblem::Sweep(bool backward, std::vector<double>& values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t state = backward ? values.size() - 1 - i : i;
    double best = stop_values_[state];
    for (size_t action = 0; action < action_count_; ++action) {
      const Choice& choice = choices_[state * action_count_ + action];
      best = std::max(best, (choice.known_reward + Onward(choice, values)) * choice.stay_length);
    }
    values[state] = best;
  }
}

absl::StatusOr<bool> FiniteProblem::Solve(Pacer& pacer, std::vector<double>& values) const {
  return Iterate(pacer, kTolerance, values);
}

// Takes a draw's reward and next value to be independent.
double FiniteProblem::StandardError(const Choice& choice, double value,
                                    const std::vector<double>& values) const {
  // From `value`, which is also where a stay leads. What is left of the probability ends.
  double ending = discount_ - (1 - 1 / choice.stay_length);
  double mean = 0;
  double square = 0;
  for (size_t i = choice.first_link; i < choice.end_link; ++i) {
    const double gap = values[links_[i].state] - value;
    ending -= links_[i].probability;
    mean += links_[i].probability * gap;
    square += links_[i].probability * gap * gap;
  }
  mean -= ending * value;
  square += ending * value * value;
  const double variance = std::max(discount_ * square - mean * mean, 0.0) +
                          choice.reward_deviation * choice.reward_deviation;
  return std::sqrt(variance / std::max(choice.draws - 1.0, 1.0));
}

absl::StatusOr<std::vector<double>> FiniteProblem::SolveResampled(Pacer& pacer,
                                                                  std::vector<double> values,
                                                                  const RandomStream& random) {
  Columns normals(1, choices_.size());
  random.Normals(0, normals);
  std::vector<Choice> observed = choices_;
  for (size_t i = 0; i < choices_.size(); ++i) {
    choices_[i].drawn_reward +=
        normals[0][i] * StandardError(observed[i], values[i / action_count_], values);
  }
  const absl::Status status = Iterate(pacer, kResamplingTolerance, values).status();
  choices_ = std::move(observed);
  KTD_RETURN_IF_ERROR(status);
  return values;
}

// Gauss-Seidel sweeps, there and back so that values travel far whichever way the process goes.
absl::StatusOr<bool> FiniteProblem::Iterate(Pacer& pacer, double tolerance,
                                            std::vector<double>& values) const {
  const double round_effort = 2.0 * static_cast<double>(links_.size() + choices_.size());
  const double rounds = std::clamp(kEffort / round_effort, kFewestRounds, kMostRounds);
  double largest_reward = 0;
  for (const Choice& choice : choices_) {
    if (choice.known_reward == -kInfinity) continue;
    largest_reward = std::max(largest_reward, std::abs(choice.known_reward + choice.drawn_reward));
  }
  const double for_ever = largest_reward > 0 ? largest_reward * kLongestStay / 1e3 : kInfinity;
  std::vector<double> before;
  std::vector<double> changes(values.size());
  double last_square = 0;
  double last_rate = 0;
  double slowest_rate = 0;
  for (int round = 0; round < rounds; ++round) {
    before = values;
    for (const bool backward : {true, false}) {
      KTD_RETURN_IF_ERROR(pacer.Check());
      Sweep(backward, values);
    }
    double square = 0;
    double product = 0;
    double size = 0;
    for (size_t state = 0; state < values.size(); ++state) {
      const double change = values[state] - before[state];
      product += change * std::exchange(changes[state], change);
      square += change * change;
      size += values[state] * values[state];
    }
    if (size > for_ever * for_ever) return false;
    if (square == 0) return true;
    // If the changes shrink by this rate for ever, they sum to change * rate / (1 - rate).
    const double rate = std::sqrt(square / last_square);
    const bool one_mode = product > 0 && product * product > kParallel * square * last_square;
    last_square = square;
    if (!(rate < 1 - 1 / kLongestStay)) continue;
    const double left = std::sqrt(square / size) / (1 - std::max(rate, slowest_rate));
    if (left < tolerance) return true;
    if (!one_mode || std::abs(rate - std::exchange(last_rate, rate)) > (1 - rate) / 10) continue;
    for (size_t state = 0; state < values.size(); ++state) {
      values[state] += changes[state] * (rate / (1 - rate));
    }
    slowest_rate = std::max(slowest_rate, rate);
    last_square = 0;
  }
  return false;
}

absl::Status NeverEnds() {
  return absl::FailedPreconditionError(
      "training diverged: the values keep growing. With a discount of 1, the process must be able "
      "to end from every state, and must gain nothing by going on for ever");
}

}  // namespace kerneltd
