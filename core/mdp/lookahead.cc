#include "core/mdp/lookahead.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/mdp/bellman.h"
#include "core/mdp/noise_cells.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Next states are made in batches of about this many numbers, which keeps them in the nearest
// caches, but of enough rows to spread the cost of each call.
constexpr size_t kBatchNumbers = 4096;
constexpr size_t kLeastBatchRows = 256;
constexpr size_t kMostBatchRows = 1024;

void RepeatRows(const Columns& source, size_t times, Columns& repeated) {
  repeated.Resize(source.count(), source.rows() * times);
  double* next = repeated.data();
  for (const double value : source.all()) next = std::fill_n(next, times, value);
}

}  // namespace

absl::Status Lookahead::EvaluateGreedily(int step, const Columns& states,
                                         const ExpansionEvaluator* continuation,
                                         GreedyValues& greedy) const {
  KTD_RETURN_IF_ERROR(Value(step, states, continuation, greedy));
  greedy.choices.resize(states.rows());
  Backup(greedy.observation, greedy.continuation, greedy.values, greedy.choices);
  return absl::OkStatus();
}

absl::Status Lookahead::Value(int step, const Columns& states,
                              const ExpansionEvaluator* continuation, GreedyValues& greedy) const {
  const Process::Shape& shape = process_.shape();
  Observation& observation = greedy.observation;
  KTD_RETURN_IF_ERROR(process_.Observe(step, states, observation));
  if (continuation == nullptr) {
    greedy.continuation.Resize(shape.action_count, states.rows());
    std::fill_n(greedy.continuation.data(), shape.action_count * states.rows(), 0.0);
  } else if (shape.level_count == 1) {
    continuation->Evaluate(observation.features, greedy.continuation);
  } else {
    continuation->EvaluateLevels(observation.features, observation.levels, shape.action_count,
                                 greedy.continuation);
  }
  greedy.values.resize(states.rows());
  Backup(observation, greedy.continuation, greedy.values);
  return absl::OkStatus();
}

absl::Status Lookahead::Branch(int step, const Columns& states, int action,
                               const NoiseQuadrature& quadrature, size_t first_rule,
                               Branches& branches) {
  process_.SteepestNoise(step, states, directions_);
  quadrature.Nodes(first_rule, states.rows(), directions_, normals_);
  RepeatRows(states, quadrature.size(), repeated_);
  branches.weights.resize(repeated_.rows());
  for (size_t row = 0; row < states.rows(); ++row) {
    std::ranges::copy(quadrature.Weights(first_rule + row),
                      &branches.weights[row * quadrature.size()]);
  }
  PlaceInCells(process_, step, repeated_, action, quadrature, normals_, branches.weights);
  return process_.Advance(step, repeated_, action, normals_, branches.transition);
}

absl::Status Lookahead::Expect(int step, const Columns& states, int action,
                               const ExpansionEvaluator* next, const NoiseQuadrature& quadrature,
                               size_t first_rule, std::span<double> expectations,
                               std::span<double> curvatures) {
  const size_t nodes = quadrature.size();
  const size_t batch_rows =
      std::clamp(kBatchNumbers / process_.shape().state_size, kLeastBatchRows, kMostBatchRows);
  const size_t block_rows = (batch_rows + nodes - 1) / nodes;
  const double discount = process_.Discount(step);
  for (size_t first = 0; first < states.rows(); first += block_rows) {
    const size_t rows = std::min(block_rows, states.rows() - first);
    SliceRows(states, first, rows, block_);
    KTD_RETURN_IF_ERROR(Branch(step, block_, action, quadrature, first_rule + first, branches_));
    const Transition& transition = branches_.transition;
    KTD_RETURN_IF_ERROR(Value(step + 1, transition.next_states, next, next_));
    std::vector<double>& outcomes = next_.values;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      outcomes[i] = transition.drawn_rewards[i] + discount * outcomes[i];
    }
    for (size_t row = 0; row < rows; ++row) {
      const double* weights = &branches_.weights[row * nodes];
      const double* outcome = &outcomes[row * nodes];
      const double mean = std::transform_reduce(weights, weights + nodes, outcome, 0.0);
      expectations[first + row] = mean;
      if (curvatures.empty()) continue;
      curvatures[first + row] = quadrature.centred() ? std::abs(mean - outcome[0]) : 0;
    }
  }
  return absl::OkStatus();
}

absl::Status Lookahead::ExpectWhereAllowed(int step, const Columns& states,
                                           const Observation& observation, int action,
                                           const ExpansionEvaluator* next,
                                           const NoiseQuadrature& quadrature, size_t first_rule,
                                           std::span<double> expectations,
                                           std::span<double> curvatures) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < states.rows(); ++row) {
    if (observation.known_rewards[action][row] > -kInfinity) rows.push_back(row);
  }
  Columns allowed;
  SelectRows(states, rows, allowed);
  Columns results(2, rows.size());
  KTD_RETURN_IF_ERROR(
      Expect(step, allowed, action, next, quadrature, first_rule, results[0], results[1]));
  std::ranges::fill(expectations, std::numeric_limits<double>::quiet_NaN());
  for (size_t i = 0; i < rows.size(); ++i) {
    expectations[rows[i]] = results[0][i];
    if (!curvatures.empty()) curvatures[rows[i]] = results[1][i];
  }
  return absl::OkStatus();
}

void SelectRows(const Columns& source, std::span<const size_t> rows, Columns& selected) {
  selected.Resize(source.count(), rows.size());
  for (size_t column = 0; column < source.count(); ++column) {
    for (size_t i = 0; i < rows.size(); ++i) selected[column][i] = source[column][rows[i]];
  }
}

void SliceRows(const Columns& source, size_t first, size_t count, Columns& slice) {
  slice.Resize(source.count(), count);
  for (size_t column = 0; column < source.count(); ++column) {
    std::ranges::copy(source[column].subspan(first, count), slice[column].begin());
  }
}

}  // namespace kerneltd
