#include "core/solvers/duality/stopping_bounds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/noise_quadrature.h"
#include "core/support/mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kPaths = StoppingBounds::kBatchPaths;
// Batches that advance together, a step a task. Each holds its own quadrature in memory.
constexpr size_t kBatchesAtOnce = 32;

// The standard error of the mean times Student's 97.5% quantile, to second order in 1 / freedom.
// Skewed values, such as a volatile call's, add the first Cornish-Fisher term. It is added whatever
// its sign, because a short sample may have seen only the lighter of two long tails.
double Margin(std::span<const double> values) {
  const double mean = Mean(values);
  double squares = 0;
  double cubes = 0;
  for (const double value : values) {
    const double gap = value - mean;
    squares += gap * gap;
    cubes += gap * gap * gap;
  }
  if (squares == 0) return 0;
  const auto freedom = static_cast<double>(values.size() - 1);
  const double student = 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom);
  const double skewness_of_mean = std::abs(cubes) / squares / std::sqrt(squares);
  const double quantile = student + skewness_of_mean * (2 * student * student + 1) / 6;
  return quantile * std::sqrt(squares / freedom / (freedom + 1));
}

class Batch {
 public:
  Batch(const Process& process, std::span<const double> start, const PathTilts& tilts, size_t nodes,
        const RandomStream& random)
      : process_(process),
        random_(random),
        // The rules are independent of the paths, so every step can share them.
        quadrature_(process, nodes, kPaths, random.Substream(0)),
        lookahead_(process),
        tilted_(tilts, kPaths, random.Substream(1 + *process.shape().horizon)),
        states_(start.size(), kPaths),
        normals_(process.shape().noise_size, kPaths) {
    for (size_t i = 0; i < start.size(); ++i) std::ranges::fill(states_[i], start[i]);
    upper_.fill(-kInfinity);
  }

  absl::Status Step(int step, const StepEvaluators& model) {
    if (step == 0) KTD_RETURN_IF_ERROR(process_.Observe(0, states_, now_.observation));
    std::array<double, kPaths> expected;
    KTD_RETURN_IF_ERROR(
        lookahead_.Expect(step, states_, 0, model.at(step + 1), quadrature_, step, expected));
    // All paths start in one state, so they can pool their rules.
    if (step == 0) expected.fill(Mean(expected));
    for (size_t path = 0; path < kPaths; ++path) {
      hedged_[path] += Weight(path) * (now_.observation.known_rewards[0][path] + expected[path]);
    }

    random_.Substream(1 + step).Normals(0, normals_);
    tilted_.Shift(step, normals_);
    KTD_RETURN_IF_ERROR(process_.Advance(step, states_, 0, normals_, transition_));
    std::swap(states_, transition_.next_states);
    discount_ *= process_.Discount(step);
    KTD_RETURN_IF_ERROR(lookahead_.EvaluateGreedily(step + 1, states_, model.at(step + 1), now_));
    for (size_t path = 0; path < kPaths; ++path) {
      hedged_[path] -= Weight(path) * now_.values[path];
      const double if_stopped = hedged_[path] + Weight(path) * now_.observation.stop_values[path];
      upper_[path] = std::max(upper_[path], if_stopped);
      if (stopped_[path] || now_.choices[path] != kStop) continue;
      stopped_[path] = true;
      lower_[path] = if_stopped;
    }
    return absl::OkStatus();
  }

  double lower() const { return Mean(lower_); }
  double upper() const { return Mean(upper_); }

 private:
  double Weight(size_t path) const { return discount_ * tilted_.likelihood(path); }

  const Process& process_;
  RandomStream random_;
  NoiseQuadrature quadrature_;
  Lookahead lookahead_;
  TiltedPaths tilted_;
  Columns states_;
  Columns normals_;
  Transition transition_;
  GreedyValues now_;
  double discount_ = 1;
  // The discounted rewards so far, less the martingale.
  std::array<double, kPaths> hedged_ = {};
  std::array<double, kPaths> lower_ = {};
  std::array<double, kPaths> upper_;
  std::array<bool, kPaths> stopped_ = {};
};

}  // namespace

StoppingBounds::StoppingBounds(const Process& process, const StepEvaluators& model,
                               std::vector<double> start, const PathTilts& tilts, size_t nodes,
                               const RandomStream& random)
    : process_(process),
      model_(model),
      start_(std::move(start)),
      tilts_(tilts),
      nodes_(nodes),
      random_(random) {}

absl::Status StoppingBounds::AddBatches(size_t count, ProgressMonitor& monitor) {
  const size_t target = batches() + count;
  while (batches() < target) {
    std::vector<std::optional<Batch>> round(std::min(kBatchesAtOnce, target - batches()));
    for (int step = 0; step < *process_.shape().horizon; ++step) {
      KTD_RETURN_IF_ERROR(monitor.ForEach(round.size(), [&](size_t i) {
        if (step == 0) {
          round[i].emplace(process_, start_, tilts_, nodes_, random_.Substream(batches() + i));
        }
        monitor.Count(kPaths * nodes_);
        return round[i]->Step(step, model_);
      }));
    }
    for (const std::optional<Batch>& batch : round) {
      lower_.push_back(batch->lower());
      upper_.push_back(batch->upper());
    }
  }
  return absl::OkStatus();
}

BoundsEstimate StoppingBounds::estimate() const {
  return {Mean(lower_), Mean(upper_), Margin(lower_), Margin(upper_)};
}

}  // namespace kerneltd
