#include "core/markov/lattice/nodes/mesh.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kerneltd::lattice {
namespace {

// More in one cell than two axes of the same density put there by chance.
constexpr ptrdiff_t kCrowdedNodes = 4;

// Errors this small in all, as cube roots of shares of the values, are rounding.
constexpr double kNoRoughness = 1e-3;

double Interpolate(const std::vector<double>& from, const std::vector<double>& to, double value) {
  if (value <= from.front()) return to.front();
  if (value >= from.back()) return to.back();
  const size_t high = std::ranges::upper_bound(from, value) - from.begin();
  const double share = (value - from[high - 1]) / (from[high] - from[high - 1]);
  return to[high - 1] + share * (to[high] - to[high - 1]);
}

void Push(double node, Joint joint, TentAxis& axis) {
  axis.nodes.push_back(node);
  axis.joints.push_back(joint);
}

// `fill(low, high, add)` offers ascending nodes for each cell that is not between twins.
template <typename Filler>
TentAxis FillCells(const TentAxis& frame, Filler fill) {
  TentAxis axis;
  for (size_t cell = 0; cell < frame.size(); ++cell) {
    Push(frame.nodes[cell], frame.joints[cell], axis);
    if (cell + 1 == frame.size() || frame.joints[cell] == Joint::kJump) continue;
    const double high = frame.nodes[cell + 1];
    fill(frame.nodes[cell], high, [&](double node) {
      if (node > axis.nodes.back() && node < high) Push(node, Joint::kSmooth, axis);
    });
  }
  return axis;
}

}  // namespace

double Density::At(double point) const { return Interpolate(points, counts, point); }
double Density::PointAt(double count) const { return Interpolate(counts, points, count); }

Density Adapted(std::span<const double> nodes, const Density& even, std::span<const double> errors,
                double cells, double narrowest) {
  // A limited cubic's error falls about as the cube of the cell's width.
  std::vector<double> rough;
  double all_rough = kNoRoughness;
  for (double error : errors) all_rough += rough.emplace_back(std::cbrt(error));
  Density density{{nodes.begin(), nodes.end()}, {0}};
  for (size_t cell = 0; cell < rough.size(); ++cell) {
    const double evenly = (even.At(nodes[cell + 1]) - even.At(nodes[cell])) / even.total();
    const double share =
        rough[cell] / (2 * all_rough) + evenly * (1 + kNoRoughness / all_rough) / 2;
    const double most = (nodes[cell + 1] - nodes[cell]) / narrowest;
    density.counts.push_back(density.total() + std::min(cells * share, most));
  }
  return density;
}

TentAxis Fill(const TentAxis& frame, const Density& density, size_t least, bool whole) {
  return FillCells(frame, [&](double low, double high, auto add) {
    const double first = density.At(low);
    const double count = density.At(high) - first;
    const double parts = std::max<double>(least, std::round(count));
    for (int part = 1; part < parts; ++part) {
      const double node = density.PointAt(first + count * part / parts);
      add(whole ? std::round(node) : node);
    }
  });
}

TentAxis FillAlike(const TentAxis& frame, std::span<const double> shares) {
  return FillCells(frame, [&](double low, double high, auto add) {
    for (double share : shares.subspan(1, shares.size() - 2)) add(low + share * (high - low));
  });
}

TentAxis Splice(const TentAxis& inner, const TentAxis& outer) {
  if (inner.size() == 1) return outer;
  // An end cell may reach to a limit, such as zero, which only the outer axis closes in on.
  const auto is_crowded = [&](size_t cell) {
    return inner.size() > 3 && std::ranges::lower_bound(outer.nodes, inner.nodes[cell + 1]) -
                                       std::ranges::upper_bound(outer.nodes, inner.nodes[cell]) >
                                   kCrowdedNodes;
  };
  const size_t first = is_crowded(0) ? 1 : 0;
  const size_t last = inner.size() - (is_crowded(inner.size() - 2) ? 2 : 1);
  // A smooth node just beside the seam would make a sliver of a cell.
  const auto is_beyond = [&](size_t node, size_t end, size_t inside) {
    const double cells =
        (outer.nodes[node] - inner.nodes[end]) / (inner.nodes[end] - inner.nodes[inside]);
    return cells > (outer.IsSmoothAt(node) ? 0.5 : 0);
  };
  const auto seam = [&](size_t end) {
    const auto same = std::ranges::lower_bound(outer.nodes, inner.nodes[end]);
    const bool shared = same != outer.nodes.end() && *same == inner.nodes[end];
    return shared ? outer.joints[same - outer.nodes.begin()] : Joint::kSmooth;
  };
  TentAxis axis;
  for (size_t node = 0; node < outer.size() && is_beyond(node, first, first + 1); ++node) {
    Push(outer.nodes[node], outer.joints[node], axis);
  }
  for (size_t node = first; node <= last; ++node) {
    Push(inner.nodes[node], node == first || node == last ? seam(node) : inner.joints[node], axis);
  }
  for (size_t node = 0; node < outer.size(); ++node) {
    if (is_beyond(node, last, last - 1)) Push(outer.nodes[node], outer.joints[node], axis);
  }
  if (axis.IsSmoothAt(0)) axis.joints.front() = Joint::kKink;
  axis.joints.back() = Joint::kKink;
  return axis;
}

TentAxis StraightAxis(std::vector<double> nodes) {
  const size_t count = nodes.size();
  return {std::move(nodes), std::vector(count, Joint::kKink)};
}

}  // namespace kerneltd::lattice
