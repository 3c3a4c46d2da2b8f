#ifndef CORE_KERNELS_TENTS_TENT_AXIS_H_
#define CORE_KERNELS_TENTS_TENT_AXIS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "core/kernels/tents/tent_centres.h"

namespace kerneltd {

// Where a point lies between a node and the next. With values v and curvatures d at the two,
//
//   value = (1 - fraction) * (v_0 + bends[0] * d_0) + fraction * (v_1 + bends[1] * d_1),
//
// which is the cubic that has those values and second derivatives. All zero at a node.
struct Stencil {
  double fraction = 0;
  double bends[2] = {};
};

// Places points on one axis, which must outlive it. It is quickest if each is near the last.
class AxisCursor {
 public:
  explicit AxisCursor(const TentAxis& axis)
      : nodes_(axis.nodes.data()),
        joints_(axis.joints.data()),
        last_(axis.size() - 1),
        cells_per_unit_(last_ > 0 ? static_cast<double>(last_) / (nodes_[last_] - nodes_[0]) : 0) {}

  // Returns the node at or below `point`. A point beyond the axis counts as its end, a NaN as its
  // start, and a point within rounding of a node as that node.
  size_t Locate(double point, Stencil& stencil) {
    stencil = {};
    if (!(point > nodes_[0])) return 0;
    if (point >= nodes_[last_]) return last_;
    if (!Holds(cell_, point)) cell_ = Search(point);
    const double above = point - nodes_[cell_];
    if (above == 0) return cell_;
    const double width = nodes_[cell_ + 1] - nodes_[cell_];
    const double rounding = joints_[cell_] == Joint::kJump
                                ? width / 2
                                : kRoundingShare * width + kRounding * std::abs(point);
    if (above <= rounding) return cell_;
    if (width - above <= rounding) return cell_ + 1;
    const double fraction = above / width;
    const double scale = width * width * (-1.0 / 6);
    // A node that is not smooth has no curvature, so the other's holds across the cell.
    stencil = {fraction,
               {scale * fraction * (joints_[cell_ + 1] == Joint::kSmooth ? 2 - fraction : 3),
                scale * (1 - fraction) * (joints_[cell_] == Joint::kSmooth ? 1 + fraction : 3)}};
    return cell_;
  }

 private:
  // What a few additions may move a point by, as a share of its cell and of itself.
  static constexpr double kRoundingShare = 1e-11;
  static constexpr double kRounding = 1e-15;

  bool Holds(size_t cell, double point) const {
    return (nodes_[cell] <= point) & (point < nodes_[cell + 1]);
  }

  size_t Search(double point) const {
    if (cell_ + 1 < last_ && Holds(cell_ + 1, point)) return cell_ + 1;
    const auto even = static_cast<ptrdiff_t>((point - nodes_[0]) * cells_per_unit_);
    size_t cell = std::min<size_t>(even, last_ - 1);
    if (Holds(cell, point)) return cell;
    cell = 0;
    for (size_t length = last_; length > 1; length -= length / 2) {
      cell += nodes_[cell + length / 2] <= point ? length / 2 : 0;
    }
    return cell;
  }

  const double* nodes_;
  const Joint* joints_;
  size_t last_;
  double cells_per_unit_;
  size_t cell_ = 0;
};

// Whether any node is smooth. Otherwise tents on the axis are straight.
bool IsCurved(const TentAxis& axis);

// `values` is a whole number of slices, each with a run of `stride` numbers for every node. These
// fill a span of the same size, with zero at nodes that are not smooth.

void SecondDifferences(const TentAxis& axis, size_t stride, std::span<const double> values,
                       std::span<double> differences);

// Second differences, each limited to the sign and twice the size of its neighbours', so that
// beside a kink the cubic falls back to a tent and does not ring. Zero beside a NaN.
void Curvatures(const TentAxis& axis, size_t stride, std::span<const double> values,
                std::span<double> curvatures);

}  // namespace kerneltd

#endif  // CORE_KERNELS_TENTS_TENT_AXIS_H_
