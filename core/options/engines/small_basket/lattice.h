#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_H_

#include <array>
#include <cstddef>
#include <vector>

#include "core/options/engines/small_basket/small_matrix.h"

namespace kerneltd::small_basket {

using Index = std::array<int, kMostAssets>;

// The nodes of one date: node j is at the log prices origin + basis * j, before the date's
// dividends. The basis is lower triangular. The last axis runs fastest in memory.
struct Lattice {
  size_t size() const { return strides[0] * counts[0]; }
  int last_axis() const { return axes - 1; }
  double LogPrice(int asset, const Index& node) const {
    double log_price = origin[asset];
    for (int axis = 0; axis <= asset; ++axis) log_price += basis[asset][axis] * node[axis];
    return log_price;
  }
  // The same nodes from `first` up to `end`, as far as it has them. Clips both to that.
  Lattice Window(Index& first, Index& end) const;

  int axes = 0;
  Vector origin = {};
  Matrix basis = {};
  Matrix inverse = {};
  Index counts = {};
  std::array<size_t, kMostAssets> strides = {};
};

// A kernel expansion: a weight for each node, which is zero where none was computed.
struct Layer {
  // A copy of the nodes from `first` up to `end`.
  Layer Window(Index first, Index end) const;

  Lattice lattice;
  std::vector<double> weights;
};

// A run of nodes along the last axis.
struct Line {
  // With a last entry of zero, and that node's place in memory.
  Index node = {};
  size_t offset = 0;
  int begin = 0;
  int end = 0;
  // The part that is clear of the domain's rim. It may be empty.
  int inner_begin = 0;
  int inner_end = 0;
};

// Where log prices may be: a box, widened by `reach` deviations of a Gaussian.
struct Domain {
  // The box of nodes that holds it, in the coordinates of `inverse` * log prices.
  void Bounds(const Matrix& inverse, Vector& least, Vector& most) const;
  // The most nodes that Cover may have. It may be more than any integer holds.
  double CountNodes(const Matrix& basis, int axes) const;
  Lattice Cover(const Matrix& basis, int axes) const;
  // The nodes of `lattice` that it holds, and a few more, in the order of memory.
  std::vector<Line> Lines(const Lattice& lattice) const;

  Vector low = {};
  Vector high = {};
  Matrix covariance = {};
  double reach = 0;
  // Whether it takes in the whole of its box of nodes.
  bool has_corners = false;
};

// Steps `node` through a box over its first `axes` axes, the last fastest. False after the last.
inline bool Advance(Index& node, const Index& counts, int axes) {
  for (int axis = axes - 1; axis >= 0; --axis) {
    if (++node[axis] < counts[axis]) return true;
    node[axis] = 0;
  }
  return false;
}

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_H_
