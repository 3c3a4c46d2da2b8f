#ifndef CORE_MARKOV_LATTICE_NODES_LATTICE_H_
#define CORE_MARKOV_LATTICE_NODES_LATTICE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/analysis/analysis.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/domain.h"
#include "core/markov/lattice/nodes/state_axis.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// How large a lattice may be.
struct SizeLimits {
  // Integer variables are tables at first only while a solution visits fewer pairs of a node and an
  // action than this. Otherwise the widest are interpolated, until refinement fills them in.
  double first_pairs = 0;
  // In a model, over all steps.
  double weights = 0;
};

// Roughly the choices that a backup tries at a node.
double ChoiceCount(const MarkovSpec& spec);

// The variables that a first lattice over `range` interpolates, with a bit for each.
uint64_t InterpolatedVariables(const MarkovSpec& spec, const Box& range, const SizeLimits& limits);
// Roughly its nodes.
double FirstNodeCount(const Box& range, uint64_t interpolated);
inline constexpr double kMostNodes = 1 << 22;

// One discretisation of a problem. Making one fails as `meter` does, or with RESOURCE_EXHAUSTED if
// it is too large.
struct Lattice {
  // The coarsest on `domain`. `narrower` is null, or one on a smaller domain, whose nodes it keeps.
  static absl::StatusOr<Lattice> Coarsest(const Analysis& analysis, Domain domain,
                                          const Lattice* narrower, const SizeLimits& limits,
                                          Meter& meter);
  // With a finer axis for one variable. `errors` is as for VariableAxis::Finer.
  absl::StatusOr<Lattice> Finer(const Analysis& analysis, size_t variable,
                                std::span<const double> errors, const SizeLimits& limits,
                                Meter& meter) const;

  // With a finer search for the controls, and finer axes for the features that only they move.
  absl::StatusOr<Lattice> WithFinerControls(const Analysis& analysis, const SizeLimits& limits,
                                            Meter& meter) const;

  // A column for each variable.
  Columns States(const Analysis& analysis, size_t first, size_t count) const;

  Domain domain;
  std::vector<VariableAxis> variables;
  // The variables' axes, in the order of the decomposition.
  TentCentres states;
  // For each of the analysis's terms.
  std::vector<TentCentres> features;
  int quadrature_level = 0;
  int control_level = 0;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_LATTICE_H_
