#ifndef CORE_MARKOV_LATTICE_NODES_MESH_H_
#define CORE_MARKOV_LATTICE_NODES_MESH_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/tents/tent_centres.h"

namespace kerneltd::lattice {

// How many cells each stretch of a line deserves: a rising function, straight between its points.
struct Density {
  double At(double point) const;
  double PointAt(double count) const;
  double total() const { return counts.back(); }

  std::vector<double> points;
  // From the first point to each.
  std::vector<double> counts;
};

// The density over the cells between `nodes` that gives half of `cells` by `even`, and half where
// `errors`, one for each cell, are large. No cell deserves parts narrower than `narrowest`.
Density Adapted(std::span<const double> nodes, const Density& even, std::span<const double> errors,
                double cells, double narrowest);

// Fills each cell of `frame`, except those between twins, with smooth nodes by `density`, so that
// it has at least `least` parts. With `whole`, they are rounded.
TentAxis Fill(const TentAxis& frame, const Density& density, size_t least, bool whole);

// Cuts each such cell at the same `shares` of its width, which run from 0 to 1.
TentAxis FillAlike(const TentAxis& frame, std::span<const double> shares);

// `inner`, with the nodes of `outer` that lie beyond it, or in an end cell that is far too wide.
TentAxis Splice(const TentAxis& inner, const TentAxis& outer);

// With no curvature anywhere.
TentAxis StraightAxis(std::vector<double> nodes);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_MESH_H_
