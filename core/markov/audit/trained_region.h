#ifndef CORE_MARKOV_AUDIT_TRAINED_REGION_H_
#define CORE_MARKOV_AUDIT_TRAINED_REGION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/regression/formula_process.h"
#include "core/solvers/accuracy/accuracy.h"
#include "core/solvers/sample_schedule.h"

namespace kerneltd {

// Gives a model of `process` its regions and axes.
void SetRegions(const FormulaProcess& process, KernelModel& model);

// Values may grow by orders of magnitude beyond the problem's own box, where their errors would
// hide those inside it, so the two are measured apart.
struct RegionAccuracy {
  Accuracy box;
  // The worst of the box and the whole trained region.
  Accuracy whole;
};

absl::StatusOr<RegionAccuracy> MeasureRegions(const FormulaProcess& process,
                                              std::span<const KernelExpansion> continuation,
                                              const AccuracyEffort& effort,
                                              const RandomStream& random, ProgressMonitor& monitor);

// The whole region's accuracy, for the solvers that take a measure. `process` must outlive it.
AccuracyMeasure RegionMeasure(const FormulaProcess& process);

}  // namespace kerneltd

#endif  // CORE_MARKOV_AUDIT_TRAINED_REGION_H_
