#ifndef CORE_KERNELS_TENTS_TENT_CENTRES_H_
#define CORE_KERNELS_TENTS_TENT_CENTRES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kerneltd {

// What a function does at a node of an axis, and in the cell that follows it.
enum class Joint : uint8_t {
  kSmooth,
  // Its slope may jump here, so no curvature is taken across the node.
  kKink,
  // As kKink, and the next node is a twin, beside this one across a jump. A point between the two
  // counts as the nearer.
  kJump,
};

inline constexpr size_t kMaxTentAxes = 64;

struct TentAxis {
  // Ascending, and at least one.
  std::vector<double> nodes;
  // One for each node. Neither end is smooth, nor is the node after a jump.
  std::vector<Joint> joints;

  size_t size() const { return nodes.size(); }
  bool IsSmoothAt(size_t node) const { return joints[node] == Joint::kSmooth; }
};

// Tent kernels on a product of axes, one for each feature, the last running fastest. The weights
// are the function's values at the nodes; tent_sum.h gives those between. It is level beyond the
// ends.
struct TentCentres {
  std::vector<TentAxis> axes;

  size_t size() const { return Stride(0) * (axes.empty() ? 1 : axes[0].size()); }
  // How far apart the weights of neighbours along an axis are.
  size_t Stride(size_t axis) const {
    size_t stride = 1;
    for (size_t later = axis + 1; later < axes.size(); ++later) stride *= axes[later].size();
    return stride;
  }
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_TENTS_TENT_CENTRES_H_
