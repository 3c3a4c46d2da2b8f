#ifndef CORE_SOLVERS_ONLINE_TD_STEP_RUN_H_
#define CORE_SOLVERS_ONLINE_TD_STEP_RUN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/solvers/online_td/td_learner.h"
#include "core/solvers/online_td/transition_sampler.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// A model's weights over all steps and outputs: 32 MiB.
inline constexpr double kMaxOnlineWeights = 1 << 22;
inline constexpr size_t kFewestDictionaryCentres = 32;

// Whether the kernels are folded onto a lattice, and not onto a dictionary.
bool UsesLattice(const Process::Shape& shape, const SolverOptions& options);
// Whether a dictionary may take its kernels in late and in single precision, which is far quicker.
bool DefersProjection(const SolverOptions& options);

// Learns one step's continuation value by online TD: from the finished step after it if there is a
// horizon, and otherwise from itself.
class StepRun {
 public:
  struct Later {
    ExpansionEvaluator continuation;
    // Where it was learned.
    Box box;
  };

  // `options` has its kernel and sampling set, and must outlive this, as must `process`.
  // `chain_life` is as ChainLife gives it.
  static absl::StatusOr<std::unique_ptr<StepRun>> Start(const Process& process,
                                                        const SolverOptions& options, int step,
                                                        uint64_t most_samples,
                                                        std::optional<Later> later,
                                                        int chain_life = 0);

  // Goes on until it has had `samples` in all. FAILED_PRECONDITION if it has diverged.
  absl::StatusOr<KernelExpansion> LearnUpTo(uint64_t samples, ProgressMonitor& monitor);

  const Box& box() const { return box_; }
  std::optional<double> episode_steps() const { return episode_steps_; }

 private:
  StepRun(const Process& process, const SolverOptions& options, int step, uint64_t most_samples,
          Box box, std::optional<Later> later, TdLearner learner, bool paired);

  uint64_t Done() const;
  std::span<const double> NextValues(const TransitionBatch& batch);

  const Process::Shape& shape_;
  const SolverOptions& options_;
  uint64_t most_samples_;
  Box box_;
  std::optional<Later> later_;
  TdLearner learner_;
  TransitionSampler sampler_;
  uint64_t states_drawn_ = 0;
  std::optional<double> episode_steps_;
  Columns next_continuation_;
  std::vector<double> next_values_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_STEP_RUN_H_
