#ifndef CORE_OPTIONS_ENGINES_SAMPLED_OPTION_ACCURACY_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_OPTION_ACCURACY_H_

#include <span>

#include "absl/status/statusor.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/solvers/accuracy/accuracy.h"

namespace kerneltd {

// `count` log prices that are spread over the region at `time`, mostly where paths go.
Columns StatesInRegion(const OptionProcess& process, double time, size_t count,
                       const RandomStream& random);

// Measures a model on fresh samples in the region that it answers for: along paths from a few
// dates, and by the largest Bellman residual of any date, since one poor fit can hide between them.
absl::StatusOr<Accuracy> MeasureOption(const OptionProcess& process,
                                       std::span<const KernelExpansion> continuation,
                                       const AccuracyEffort& effort, const RandomStream& random,
                                       ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_OPTION_ACCURACY_H_
