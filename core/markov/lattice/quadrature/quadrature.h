#ifndef CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_H_
#define CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/quadrature/draw_rules.h"
#include "core/markov/lattice/quadrature/quadrature_plan.h"
#include "core/markov/problem/noise_law.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// What some formulas may come to, for each of a batch of rows, row after row.
struct Outcomes {
  std::vector<uint32_t> rows;
  std::vector<double> chances;
  // A column for each formula.
  Columns values;
  // Whether a finer level would give the same.
  bool exact = true;
};

// Carries out a plan. Discrete draws are listed. A continuous one is cut wherever a formula
// switches or is steep, and each cell has its exact chance. What the members refer to must outlive
// this.
struct Quadrature {
  // RESOURCE_EXHAUSTED if the outcomes would not fit in memory.
  absl::StatusOr<Outcomes> Run(int step, const Columns& features) const;

  const QuadraturePlan& plan;
  std::span<const NoiseLaw> laws;
  // For each draw, the normal scores to follow it to.
  std::span<const Interval> reaches;
  int level = 0;
  // Empty, or for each output the axis on which it will be interpolated. Panels then end at its
  // nodes too, so that they integrate one cubic each.
  std::span<const TentAxis> axes;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_H_
