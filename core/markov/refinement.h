#ifndef CORE_MARKOV_REFINEMENT_H_
#define CORE_MARKOV_REFINEMENT_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/markov/dictionary_family.h"
#include "core/markov/formula_process.h"
#include "core/markov/round_budget.h"
#include "core/markov/trained_region.h"
#include "core/solvers/pacer.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The share of the samples that a rough solution may take.
inline constexpr double kPilotShare = 0.06;
// Beyond this error, as a share of the values, a model's policy is no guide and its method is in
// doubt.
inline constexpr double kPoorError = 0.02;

// Does no training. INVALID_ARGUMENT, naming the field, if a Refinement cannot honour one of the
// options.
absl::StatusOr<TrainingCost> PlanRefinement(const FormulaProcess& process, DictionaryKind kind,
                                            const SolverOptions& options);

// Least-squares TD in rounds. Each finds the fixed point on a dictionary and measures its error;
// the next has more kernels, more quadrature nodes or both, whichever that showed to be lacking.
class Refinement {
 public:
  // Requires options that PlanRefinement accepts. `spent` is as for a RoundBudget.
  Refinement(FormulaProcess process, DictionaryKind kind, const SolverOptions& options,
             double& spent);
  Refinement(const Refinement&) = delete;

  const FormulaProcess& process() const { return process_; }
  const RoundBudget& budget() const { return budget_; }

  // Runs a first round if there has been none, and then more until the error is within the
  // tolerance or they would take more than `share` of the samples. Fails as `pacer` does.
  absl::Status Run(double share, Pacer& pacer);
  // The same, but until `enough` holds after a round.
  absl::Status Run(double share, Pacer& pacer, absl::FunctionRef<absl::StatusOr<bool>()> enough);

  bool has_run() const { return best_.has_value(); }

  // The rest need a round to have ended.
  // In the box, as a share of the values there.
  double RelativeError() const;
  bool converged() const { return best_->excess <= 1; }
  const std::vector<KernelExpansion>& continuation() const {
    return best_->fixed_point.continuation;
  }
  // The last round's, if it was finite, even if its error looked larger than an earlier one's.
  const std::vector<KernelExpansion>& latest() const {
    return last_ ? last_->continuation : continuation();
  }
  const RegionAccuracy& accuracy() const { return best_->accuracy; }
  // With the model's `continuation` and the summary filled.
  Solution Finish(bool out_of_time) &&;

 private:
  struct Round {
    FixedPoint fixed_point;
    RegionAccuracy accuracy;
    // The larger of the two errors over their tolerances, and the accuracy that it belongs to.
    double excess = kInfinity;
    Accuracy limiting;
  };

  // Samples that are asked for with no tolerance are all used.
  bool UsesAllSamples() const { return options_.samples && !options_.tolerance; }
  double Tolerance(const Accuracy& accuracy) const;
  absl::Status RunRound(Resolution size, double share, Pacer& pacer);
  FixedPointOptions SearchOptions(Resolution size, double share) const;
  absl::StatusOr<Round> Solve(const FixedPointOptions& search, Resolution size,
                              const RandomStream& random, Pacer& pacer);

  FormulaProcess process_;
  SolverOptions options_;
  std::unique_ptr<DictionaryFamily> family_;
  RoundBudget budget_;
  // The size of the values in the box if the rewards there were all. Infinite if that says nothing.
  double plausible_size_;
  uint64_t rounds_ = 0;

  std::optional<Round> best_;
  // Absent if the last round's values were not finite.
  std::optional<FixedPoint> last_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_REFINEMENT_H_
