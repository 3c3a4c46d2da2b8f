#include "core/solvers/kbrl/finite_problem.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/linalg/anderson.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Links this light are not worth following.
constexpr double kLeastWeight = 1e-4;
// A stay this long is taken to be for ever.
constexpr double kLongestStay = 1e12;
// Plain sweeps carry a goal's value outward faster than any extrapolation. What is left after this
// many rounds is slow modes, which Anderson's method removes.
constexpr int kPlainRounds = 40;
// With no discount, choices are no guide until that value has arrived, and extrapolating over them
// goes wild. It is still on its way while a round moves the values by this share of their size.
constexpr double kTravellingChange = 1e-3;
// About how far ahead a round looks in a process that never ends.
constexpr int kStepsPerRound = 8;
// Doubles that it may keep, and the most rounds that it remembers.
constexpr size_t kAndersonDoubles = 1 << 23;
constexpr size_t kAndersonDepth = 100;
// Choices that keep changing can make it cycle. So with a discount, from this round on it solves
// for one policy at a time, until the changes have shrunk to this share.
constexpr int kFirstHeldRound = 100;
constexpr double kHeldShrinking = 1e-3;
constexpr size_t kStopping = std::numeric_limits<size_t>::max();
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

void FiniteProblem::AddEndingDraw(double reward, double weight) {
  ending_draws_ += weight;
  AddDraw(reward, {}, 0, 0, weight);
}

void FiniteProblem::AddDraw(double reward, const Links& links, size_t point, size_t first_state,
                            double weight) {
  draws_ += weight;
  reward_sum_ += weight * reward;
  for (size_t link = point * links.per_point; link < (point + 1) * links.per_point; ++link) {
    if (links.weights[link] < kLeastWeight) continue;
    const size_t state = first_state + links.centres[link];
    if (weights_[state] == 0) reached_.push_back(static_cast<uint32_t>(state));
    weights_[state] += weight * links.weights[link];
  }
}

void FiniteProblem::Close(size_t state, int action, double known_reward) {
  const double ending = ending_draws_ / draws_;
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
  choice.drawn_reward = reward_sum_ / draws_;
  choice.stay_length = std::min(1 / leaving, kLongestStay);
  reached_.clear();
  reward_sum_ = 0;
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

inline double FiniteProblem::Worth(size_t index, const std::vector<double>& values) const {
  const Choice& choice = choices_[index];
  return (choice.known_reward + Onward(choice, values)) * choice.stay_length;
}

std::vector<size_t> FiniteProblem::BestChoices(const std::vector<double>& values) const {
  std::vector<size_t> choices(values.size(), kStopping);
  std::vector<double> best = stop_values_;
  for (size_t index = 0; index < choices_.size(); ++index) {
    const size_t state = index / action_count_;
    const double worth = Worth(index, values);
    if (worth <= best[state]) continue;
    best[state] = worth;
    choices[state] = index;
  }
  return choices;
}

void FiniteProblem::Sweep(bool backward, std::span<const size_t> held,
                          std::vector<double>& values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t state = backward ? values.size() - 1 - i : i;
    double best = stop_values_[state];
    if (held.empty()) {
      for (size_t action = 0; action < action_count_; ++action) {
        best = std::max(best, Worth(state * action_count_ + action, values));
      }
    } else if (held[state] != kStopping) {
      best = Worth(held[state], values);
    }
    values[state] = best;
  }
}

double FiniteProblem::EndlessSize() const {
  double largest = 0;
  for (const Choice& choice : choices_) {
    if (choice.known_reward == -kInfinity) continue;
    largest = std::max(largest, std::abs(choice.known_reward + choice.drawn_reward));
  }
  return largest > 0 && discount_ == 1 ? largest * kLongestStay / 10 : kInfinity;
}

// A round is two Gauss-Seidel sweeps, there and back, so that values travel far whichever way the
// process goes.
absl::StatusOr<bool> FiniteProblem::Solve(ProgressMonitor& monitor, std::vector<double>& values,

                                          double tolerance) const {
  const double round_effort = 2.0 * static_cast<double>(links_.size() + choices_.size());
  const double rounds = std::clamp(kEffort / round_effort, kFewestRounds, kMostRounds);
  const double endless = EndlessSize();
  Anderson anderson(std::clamp<size_t>(kAndersonDoubles / (2 * values.size()), 4, kAndersonDepth));
  std::vector<double> before;
  std::vector<double> changes(values.size());
  double last_change = 0;
  double rate = 1;
  // The values' common level settles only as the discount lets it, which faster changes can hide.
  const double least_rate = discount_ < 1 ? std::pow(discount_, kStepsPerRound) : 0;
  std::vector<size_t> held;
  double hold_until = 0;
  int plain_rounds = kPlainRounds;
  for (int round = 0; round < rounds; ++round) {
    before = values;
    for (const bool backward : {true, false}) {
      KTD_RETURN_IF_ERROR(monitor.Check());
      Sweep(backward, held, values);
    }
    std::ranges::transform(values, before, changes.begin(), std::minus());
    const double change = Length(changes);
    const double size = Length(values);
    if (!(size < endless)) return false;
    const bool travelling =
        discount_ == 1 && action_count_ > 1 && change > kTravellingChange * size;
    if (round == plain_rounds && travelling && 2 * round < rounds) ++plain_rounds;
    // If the changes shrink at this rate for ever, they sum to change / (1 - rate).
    if (round <= plain_rounds) {
      rate = std::max(change / std::exchange(last_change, change), least_rate);
    }
    const double settling = round <= plain_rounds ? 1 - rate : std::max(1 - rate, 1e-4) / 8;
    const bool settled = change == 0 || change < tolerance * size * settling;
    if (held.empty() && settled) return true;
    if (held.empty() && round >= kFirstHeldRound && discount_ < 1) {
      held = BestChoices(values);
      hold_until = kHeldShrinking * change;
      anderson.Restart();
    } else if (!held.empty() && (settled || change < hold_until)) {
      held.clear();
    } else if (round >= plain_rounds) {
      values = before;
      anderson.Advance(values, changes);
    }
  }
  return false;
}

absl::Status NeverEnds() {
  return absl::FailedPreconditionError(
      "training diverged: the values keep growing. With a discount of 1, the process must be able "
      "to end from every state, and must gain nothing by going on for ever");
}

}  // namespace kerneltd
