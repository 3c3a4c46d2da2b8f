#ifndef CORE_MDP_NOISE_CELLS_H_
#define CORE_MDP_NOISE_CELLS_H_

#include <span>

#include "core/mdp/noise_quadrature.h"
#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// Moves the nodes of some of `quadrature`'s rules into the cells of the process's cuts, and weights
// them so that the rules stay unbiased. `states`, `normals` and `weights` have a row for each node.
//
// Where the rules list a draw's cells, each cell gets its own nodes and its exact chance. Otherwise
// the draw is sampled from a law under which no cell is rare.
void PlaceInCells(const Process& process, int step, const Columns& states, int action,
                  const NoiseQuadrature& quadrature, Columns& normals, std::span<double> weights);

}  // namespace kerneltd

#endif  // CORE_MDP_NOISE_CELLS_H_
