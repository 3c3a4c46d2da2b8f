#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_BASKET_ENGINE_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_BASKET_ENGINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/engines/solved_option.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Expected TD for two to four assets: Gaussian kernels on a lattice in decorrelated log prices. A
// model holds its region and its lattices' density, and is swept again when it is first asked.

// Whether the basket's lattices have few enough nodes. They are endless if an asset stands still.
bool FitsLattice(const OptionProblem& problem);

// These keep the contracts of PlanTraining, Train and OpenPricer.
absl::StatusOr<TrainingCost> PlanSmallBasket(const OptionProblem& problem,
                                             const SolverOptions& options);
absl::StatusOr<Solution> TrainSmallBasket(const OptionProblem& problem,
                                          const SolverOptions& options,
                                          const TrainingContext& context);
absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenSmallBasket(const OptionProblem& problem,
                                                                    const KernelModel& model);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_BASKET_ENGINE_H_
