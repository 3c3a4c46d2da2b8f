#include "core/solvers/online_td/schedule.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/mdp/lookahead.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/solvers/accuracy/free_paths.h"
#include "core/support/mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The automatic schedules, tuned on the problems whose answers the tests know.
struct Pace {
  // In standard deviations of the states. It falls as k ^ -1 / (features + smoothness).
  double first_bandwidth;
  double smoothness;
  // Steps stay long for as many visits as a value looks steps ahead, within these limits.
  Interval patience;
};
constexpr Pace kNoisyPace = {1, 5, {8, 300}};

// Without noise values may jump, and there is nothing for short steps to average out.
constexpr Pace kDeterministicPace = {2, 1, {1e4, 1e4}};
// Of the rewards' mean size to their median size.
constexpr double kEvenRewardRatio = 4;

// Values travel one transition at a time, so a long life needs long steps for many lives, and an
// average that forgets all that time.
constexpr double kPatientLives = 8;
constexpr double kLongLifeRecency = 4;

// The longest life that is measured, and the paths that it is measured on.
constexpr int kMostMeasuredSteps = 10'000;
constexpr size_t kLifePaths = 64;

// A constant term pays when values are large beside their variation. If they span orders of
// magnitude it follows the largest, and the kernels must then cancel it everywhere else.
bool ValuesShareALevel(const Process& process, const Observation& pilot) {
  if (process.Discount(0) == 1 || process.shape().level_count > 1 ||
      std::ranges::max(pilot.stop_values) > -kInfinity) {
    return false;
  }
  std::vector<double> sizes;
  for (size_t action = 0; action < pilot.known_rewards.count(); ++action) {
    for (const double reward : pilot.known_rewards[action]) {
      if (reward > -kInfinity) sizes.push_back(std::abs(reward));
    }
  }
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  return Mean(sizes) <= kEvenRewardRatio * *median;
}

bool HasChoices(const Observation& observation) {
  if (observation.known_rewards.count() > 1) return true;
  for (size_t row = 0; row < observation.stop_values.size(); ++row) {
    if (observation.stop_values[row] > -kInfinity && !IsTerminal(observation, row)) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<int> ChainLife(const Process& process, const RandomStream& random,
                              ProgressMonitor& monitor) {
  const Process::Shape& shape = process.shape();
  if (shape.horizon || shape.noise_size == 0 || process.Discount(0) < 1) return 0;
  Transition transition{SpreadEvenly(process, 0, kLifePaths, random)};
  Observation observation;
  Columns states;
  Columns normals;
  for (int step = 0; step < kMostMeasuredSteps; ++step) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    KTD_RETURN_IF_ERROR(process.Observe(0, transition.next_states, observation));
    if (HasChoices(observation)) return 0;
    SelectRows(transition.next_states, AllowedRows(observation).front(), states);
    if (states.rows() < kLifePaths / 2) return step;
    normals.Resize(shape.noise_size, states.rows());
    random.Substream(step).Normals(0, normals);
    KTD_RETURN_IF_ERROR(process.Advance(0, states, 0, normals, transition));
  }
  return kMostMeasuredSteps;
}

bool LivesLong(int chain_life) { return chain_life > kNoisyPace.patience.high; }

// Remark 3.4: under a law far from the process's own, TD may diverge. The region gives more even
// errors, but is safe only where the noise spreads a state wider than the kernels are. And under
// the long steps that a long life needs, the pattern of its points does not average out.
Sampling ChooseSampling(const Process::Shape& shape, int chain_life) {
  const bool exposed = shape.noise_size == 0 || shape.feature_count > kMaxOnlineLatticeFeatures ||
                       LivesLong(chain_life);
  return exposed && !shape.horizon ? Sampling::kPaths : Sampling::kRegion;
}

TdLearner::Schedule ChooseSchedule(const Process& process, const SolverOptions& options,
                                   const FeatureSpace& space, int chain_life) {
  const Process::Shape& shape = process.shape();
  const bool noisy = shape.noise_size > 0;
  const Pace& pace = noisy ? kNoisyPace : kDeterministicPace;
  const double decay = 1 / (static_cast<double>(shape.feature_count) + pace.smoothness);
  // Each output has only its share of the samples.
  const double first = pace.first_bandwidth * std::pow(shape.output_count(), decay);
  const double life = shape.horizon ? 1 : 1 / (1 - process.Discount(0));
  // With no choices the recursion is linear, so the noise of long steps does not bias the average.
  const bool lives_long = LivesLong(chain_life);
  const double patience = std::max<double>(std::clamp(life, pace.patience.low, pace.patience.high),
                                           chain_life * (lives_long ? kPatientLives : 1));
  return {.bandwidth = options.bandwidth.value_or(PowerLaw{first, decay}),
          .step_size = options.step_size,
          .patience = patience,
          .recency = lives_long ? kLongLifeRecency : 1,
          .centred = !options.step_size &&
                     (shape.horizon || (noisy && ValuesShareALevel(process, space.pilot)))};
}

}  // namespace kerneltd
