#ifndef CORE_MARKOV_LATTICE_QUADRATURE_DRAW_RULES_H_
#define CORE_MARKOV_LATTICE_QUADRATURE_DRAW_RULES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/formula/level_crossings.h"
#include "core/formula/operation.h"
#include "core/markov/problem/noise_law.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// Points of one or more draws for each of a batch of rows, row after row. Each row's chances sum
// to 1. A finer `level` has more points.
struct DrawRule {
  std::vector<uint32_t> rows;
  std::vector<double> chances;
  // A column for each draw.
  Columns values;
};

// The same points for each of `rows` rows, from a rule for one.
DrawRule Repeated(const DrawRule& rule, size_t rows);

// The outcomes within `reach` of a discrete law.
DrawRule ListedRule(const NoiseLaw& law, Interval reach);

// The outcomes within `reach` of a CountLaw, for each row of its parameters. Absent if there are
// more than `most` in all.
std::optional<DrawRule> CountedRule(Operation count, const Columns& parameters,
                                    const Tables& tables, Interval reach, size_t most);

// Sobol points, half of them spread wide so that a rare event is met, and weighted to suit.
DrawRule SampledRule(std::span<const NoiseLaw* const> laws, int level);
size_t SampledPoints(int level);

// In normal scores, near the mean. No two levels share their edges, or so their errors.
double PanelWidth(int level);

// The normal scores at which one row's panels end, over about `reach`.
RowPoints PanelEdges(Interval reach, int level);

// These give each cell between two of a row's `edges` its exact chance, with the tails beyond them
// in the outermost: at its middle, or shared among Gauss points. A cell has three of
// those, or two if it is under `narrow` wide.
DrawRule MidpointRule(const NoiseLaw& law, const RowPoints& edges);
DrawRule GaussRule(const NoiseLaw& law, const RowPoints& edges, double narrow);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_QUADRATURE_DRAW_RULES_H_
