#ifndef CORE_MARKOV_LATTICE_NODES_FEATURE_AXIS_H_
#define CORE_MARKOV_LATTICE_NODES_FEATURE_AXIS_H_

#include <span>

#include "absl/status/statusor.h"
#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/analysis/analysis.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/state_axis.h"

namespace kerneltd::lattice {

// The axis for a post-decision feature, given each state variable's. It has the values that the
// state's nodes lead to, so that training interpolates nothing here, or a sample of them if they
// are many. If only controls make them many, `control_level` says how large a sample. `narrower` is
// null, or the feature's axis on a narrower domain, whose nodes are then kept.
absl::StatusOr<TentAxis> FeatureAxis(const Analysis& analysis, NodeId feature,
                                     std::span<const VariableAxis> variables, int control_level,
                                     const TentAxis* narrower, Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_FEATURE_AXIS_H_
