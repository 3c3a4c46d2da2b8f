#include "core/options/engines/small_basket/lattice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/interval.h"

namespace kerneltd::small_basket {
namespace {

// In nodes. Irrational, so that no node lies on a strike or on the ridge between like assets.
constexpr Vector kOffsets = {0.21132486540518713, 0.6180339887498949, 0.41421356237309515,
                             0.7320508075688772};
// In deviations. Values this near a domain's edge feel that it was cut off.
constexpr double kRim = 1.3;

void SetStrides(Lattice& lattice) {
  size_t stride = 1;
  for (int axis = lattice.last_axis(); axis >= 0; --axis) {
    lattice.strides[axis] = stride;
    stride *= lattice.counts[axis];
  }
}

// The values that direction . (log prices) takes in a domain.
struct Extent {
  Extent(const Domain& domain, const Vector& direction)
      : deviation(std::sqrt(Dot(direction, Times(domain.covariance, direction)))) {
    for (int i = 0; i < kMostAssets; ++i) {
      const auto [least, most] =
          std::minmax({direction[i] * domain.low[i], direction[i] * domain.high[i]});
      range.low += least;
      range.high += most;
    }
    range = {range.low - domain.reach * deviation, range.high + domain.reach * deviation};
  }

  double deviation;
  Interval range;
};

// A pair of planes that hold a domain: slopes . node lies in `range`. The last slope that is not
// zero is 1, so they bound that axis once the earlier ones are given.
struct Slab {
  Vector slopes;
  Interval range;
  double rim;
};

// Those across the axis, across its diagonals with the earlier axes, and across its asset's price.
std::vector<Slab> SlabsOf(const Domain& domain, const Lattice& lattice, int axis) {
  const Matrix to_direction = Transposed(lattice.inverse);
  std::vector<Slab> slabs;
  const auto add = [&](const Vector& slopes) {
    const Vector direction = Times(to_direction, slopes);
    const Extent extent(domain, direction);
    const double at_origin = Dot(direction, lattice.origin);
    slabs.push_back({slopes,
                     {extent.range.low - at_origin, extent.range.high - at_origin},
                     kRim * extent.deviation});
  };
  Vector slopes = {};
  slopes[axis] = 1;
  add(slopes);
  if (domain.has_corners || axis == 0) return slabs;
  Vector deviations = {};
  for (int i = 0; i <= axis; ++i) deviations[i] = Extent(domain, lattice.inverse[i]).deviation;
  Index signs = {};
  do {
    for (int i = 0; i < axis; ++i) slopes[i] = (signs[i] - 1) * deviations[axis] / deviations[i];
    add(slopes);
  } while (Advance(signs, {3, 3, 3, 3}, axis));
  for (int i = 0; i < axis; ++i) slopes[i] = lattice.basis[axis][i] / lattice.basis[axis][axis];
  add(slopes);
  return slabs;
}

// Adds the lines that share the entries of `line.node` before `axis`.
void AddLines(const Lattice& lattice, const std::vector<std::vector<Slab>>& slabs, int axis,
              Line line, bool is_inner, std::vector<Line>& lines) {
  const Interval all = {0, lattice.counts[axis] - 1.0};
  Interval whole = all;
  Interval inner = all;
  for (const Slab& slab : slabs[axis]) {
    double earlier = 0;
    for (int i = 0; i < axis; ++i) earlier += slab.slopes[i] * line.node[i];
    const Interval range = {slab.range.low - earlier, slab.range.high - earlier};
    whole = {std::max(whole.low, range.low), std::min(whole.high, range.high)};
    inner = {std::max(inner.low, range.low + slab.rim),
             std::min(inner.high, range.high - slab.rim)};
  }
  if (whole.width() < 0) return;
  line.begin = static_cast<int>(std::ceil(whole.low));
  line.end = static_cast<int>(whole.high) + 1;
  if (axis < lattice.last_axis()) {
    for (int place = line.begin; place < line.end; ++place) {
      Line next = {line.node, line.offset + place * lattice.strides[axis]};
      next.node[axis] = place;
      AddLines(lattice, slabs, axis + 1, next, is_inner && inner.Contains(place), lines);
    }
    return;
  }
  if (is_inner && inner.width() >= 0) {
    line.inner_begin = static_cast<int>(std::ceil(inner.low));
    line.inner_end = static_cast<int>(inner.high) + 1;
  }
  if (line.begin < line.end) lines.push_back(line);
}

}  // namespace

Lattice Lattice::Window(Index& first, Index& end) const {
  Lattice window = *this;
  for (int axis = 0; axis < axes; ++axis) {
    first[axis] = std::clamp(first[axis], 0, counts[axis] - 1);
    end[axis] = std::clamp(end[axis], first[axis] + 1, counts[axis]);
    window.counts[axis] = end[axis] - first[axis];
    window.origin[axis] = LogPrice(axis, first);
  }
  SetStrides(window);
  return window;
}

Layer Layer::Window(Index first, Index end) const {
  Layer window = {lattice.Window(first, end)};
  const Index& counts = window.lattice.counts;
  window.weights.reserve(window.lattice.size());
  Index node = {};
  do {
    const double* line = weights.data();
    for (int axis = 0; axis < lattice.axes; ++axis) {
      line += (first[axis] + node[axis]) * lattice.strides[axis];
    }
    window.weights.insert(window.weights.end(), line, line + counts[lattice.last_axis()]);
  } while (Advance(node, counts, lattice.last_axis()));
  return window;
}

void Domain::Bounds(const Matrix& inverse, Vector& least, Vector& most) const {
  for (int axis = 0; axis < kMostAssets; ++axis) {
    const Interval range = Extent(*this, inverse[axis]).range;
    least[axis] = range.low;
    most[axis] = range.high;
  }
}

double Domain::CountNodes(const Matrix& basis, int axes) const {
  Vector least;
  Vector most;
  Bounds(InverseOfLower(basis, axes), least, most);
  double nodes = 1;
  for (int axis = 0; axis < axes; ++axis) nodes *= most[axis] - least[axis] + 3;
  return nodes;
}

Lattice Domain::Cover(const Matrix& basis, int axes) const {
  Lattice lattice = {.axes = axes, .basis = basis, .inverse = InverseOfLower(basis, axes)};
  Vector first;
  Vector most;
  Bounds(lattice.inverse, first, most);
  // Every domain takes its nodes from one endless lattice, so prices are smooth in the spots.
  for (int axis = 0; axis < axes; ++axis) {
    first[axis] = std::floor(first[axis] - kOffsets[axis]) + kOffsets[axis];
    lattice.counts[axis] = static_cast<int>(most[axis] - first[axis]) + 2;
  }
  lattice.origin = Times(basis, first);
  SetStrides(lattice);
  return lattice;
}

std::vector<Line> Domain::Lines(const Lattice& lattice) const {
  std::vector<std::vector<Slab>> slabs(lattice.axes);
  for (int axis = 0; axis < lattice.axes; ++axis) slabs[axis] = SlabsOf(*this, lattice, axis);
  std::vector<Line> lines;
  AddLines(lattice, slabs, 0, {}, true, lines);
  return lines;
}

}  // namespace kerneltd::small_basket
