#ifndef CORE_MARKOV_RARE_EVENTS_H_
#define CORE_MARKOV_RARE_EVENTS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/markov/markov_problem.h"
#include "core/markov/noise_law.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// Quadrature in several draws does not reach an event such as `u < 1e-5 * wear`. This cuts the
// noise into cells: the tails in which a comparison changes, and the rest. One more draw, a
// discrete one, picks the cell, and the problem's own draws pick the place in it. The noise keeps
// its law, but a rule that enumerates the new draw has nodes in every cell. Immutable.
class RareEvents {
 public:
  // Absent if no comparison is rare at `states`. Leaves alone the draws that have `outcomes`, which
  // are as in a Process::Shape.
  static std::optional<RareEvents> Find(const MarkovProblem& problem, const Columns& states,
                                        std::span<const std::vector<double>> outcomes);

  // Of each cell.
  const std::vector<double>& probabilities() const { return cell_law_.probabilities(); }

  // The problem's own normal draws, from columns that start with the one that picks the cell.
  Columns OwnNormals(const Columns& normals) const;

 private:
  RareEvents(std::vector<size_t> draws, std::vector<Box> cells);

  // The draws that are cut. Each cell has a side for each, in cumulative probability.
  std::vector<size_t> draws_;
  std::vector<Box> cells_;
  NoiseLaw cell_law_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_RARE_EVENTS_H_
