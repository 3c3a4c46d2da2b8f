#ifndef CORE_RECORDED_REGRESSION_TREE_H_
#define CORE_RECORDED_REGRESSION_TREE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/support/columns.h"

namespace kerneltd {

// Cuts the space of the inputs into parts, each with a polynomial of its own. A part is cut only
// while the rows show beyond chance that its halves differ. So a noisy straight line stays whole,
// and a kink or a curve without noise is followed as closely as the rows allow. Immutable.
class RegressionTree {
 public:
  using Point = absl::InlinedVector<double, 8>;
  static Point RowOf(const Columns& points, size_t row);

  // Learns from the listed rows, with polynomials of a `degree` from 0 to 2. With no rows it
  // predicts 0. `weights` is empty, or has one for each row of `inputs`. Obeys an
  // InterruptionScope.
  RegressionTree(const Columns& inputs, const Columns& targets, std::span<const size_t> rows,
                 int degree, std::span<const double> weights = {});

  size_t leaf_count() const { return leaf_count_; }
  size_t Leaf(const Point& point) const { return Find(point).leaf; }
  // The first target. A small leaf says little of what lies far beyond its rows, so there the
  // change is taken from ever larger parts around it.
  double Predict(const Point& point) const;

 private:
  class Grower;

  // In the inputs, measured from the middle of its rows' range in halves of that range.
  struct Polynomial {
    // 1, each input, and then their products, as many as `terms` takes.
    void Terms(std::span<const double> point, std::span<double> terms) const;
    double At(const Point& point) const;
    // The nearest point that is close enough to the rows to trust.
    Point Confine(Point point) const;

    std::vector<double> middle;
    std::vector<double> inverse_reach;
    std::vector<double> coefficients;
  };

  // Sends a point to the first child unless its inner product with `direction` exceeds `threshold`.
  struct Cut {
    std::vector<double> direction;
    double threshold = 0;
  };

  struct Node {
    uint32_t parent = 0;
    // The second follows it. Zero in a leaf.
    uint32_t child = 0;
    uint32_t leaf = 0;
    Cut cut;
    Polynomial fit;
  };

  const Node& Find(const Point& point) const;

  std::vector<Node> nodes_;
  uint32_t leaf_count_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_REGRESSION_TREE_H_
