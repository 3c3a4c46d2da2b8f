#ifndef CORE_SOLVERS_ONLINE_TD_SCHEDULE_H_
#define CORE_SOLVERS_ONLINE_TD_SCHEDULE_H_

#include "absl/status/statusor.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/online_td/td_learner.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// The steps that an undiscounted chain takes to end on half of its paths, up to 10,000. Zero for a
// process with a discount, a horizon, a choice or no noise. Fails as the process or `monitor` does.
absl::StatusOr<int> ChainLife(const Process& process, const RandomStream& random,
                              ProgressMonitor& monitor);

// Whether values then sum the noise of so many steps that it should be drawn in opposite pairs.
bool LivesLong(int chain_life);

// For when the options name none.
Sampling ChooseSampling(const Process::Shape& shape, int chain_life);

// The bandwidths and steps that the options give or, where they give none, those that suit the
// process.
TdLearner::Schedule ChooseSchedule(const Process& process, const SolverOptions& options,
                                   const FeatureSpace& space, int chain_life);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_SCHEDULE_H_
