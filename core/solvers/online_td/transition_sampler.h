#ifndef CORE_SOLVERS_ONLINE_TD_TRANSITION_SAMPLER_H_
#define CORE_SOLVERS_ONLINE_TD_TRANSITION_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/solvers/online_td/transition_batch.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Draws the transitions of one step that online TD learns from.
//
// Over the region, each state is a fresh Sobol point and takes every allowed action with the same
// noise. Along paths, each state takes one action and the next state takes its place.
class TransitionSampler {
 public:
  // Learns from a batch. It may set each row's `choices` to the best action in its next state,
  // which paths then mostly take. An error ends the draw, and the use of the sampler.
  using Learn =
      absl::FunctionRef<absl::Status(const TransitionBatch& batch, std::span<int> choices)>;

  // Features are clamped to `box`, and next features to `next_box` unless it is empty. `process`
  // must outlive this. If `paired`, each step is also taken with the opposite noise.
  TransitionSampler(const Process& process, int step, Box box, Box next_box, Sampling sampling,
                    bool paired, const RandomStream& random);

  // At most.
  size_t rows_per_state() const {
    return batch_.draws * (sampling_ == Sampling::kRegion ? process_.shape().action_count : 1);
  }

  // Takes `state_count` states one step on, in a batch for each action.
  absl::Status Draw(size_t state_count, Learn learn);

  // The moves since the last call for each path that reached a terminal state, which counts the
  // unfinished paths fairly. Absent if none did.
  std::optional<double> TakeEpisodeSteps();

 private:
  absl::Status DrawFromRegion(size_t state_count, Learn learn);
  absl::Status DrawFromPaths(size_t state_count, Learn learn);
  // Tops the paths up to `count`, with new ones that start at `step`.
  void StartPaths(int step, size_t count);
  absl::Status MovePaths(int step, Learn learn);
  RowsByAction ChooseActions() const;
  // Fills `batch_` from these rows of `states_`, `now_` and `normals_`.
  absl::Status Step(int step, int action, std::span<const size_t> rows);

  const Process& process_;
  int step_;
  Box box_;
  Box next_box_;
  Sampling sampling_;
  RandomStream random_;
  SobolPoints sobol_;
  uint64_t points_used_ = 0;
  uint64_t moves_made_ = 0;

  Columns states_;
  // Along paths, the best action in each of `states_`, or kStop if it is not known.
  std::vector<int> preferred_;
  uint64_t moves_reported_ = 0;
  uint64_t arrivals_ = 0;

  std::vector<size_t> paired_rows_;
  Columns uniforms_;
  Columns normals_;
  Columns selected_states_;
  Columns selected_normals_;
  Observation now_;
  TransitionBatch batch_;
  std::vector<int> choices_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_TRANSITION_SAMPLER_H_
