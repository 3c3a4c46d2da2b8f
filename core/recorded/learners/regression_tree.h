#ifndef CORE_RECORDED_LEARNERS_REGRESSION_TREE_H_
#define CORE_RECORDED_LEARNERS_REGRESSION_TREE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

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
  // The first target. A small part says little of what lies far from its rows, so there it may
  // correct the larger part around it by only a few times as much as it does among them.
  double Predict(const Point& point) const;

 private:
  class Grower;

  // In the inputs, measured from the middle of its rows' range in halves of that range.
  struct Polynomial {
    // 1, each input, and then their products, as many as `terms` takes.
    void Terms(std::span<const double> point, std::span<double> terms) const;
    double At(std::span<const double> point) const;
    double Bent(size_t input, double value) const {
      return std::clamp(value, bending[input].low, bending[input].high);
    }

    std::vector<double> middle;
    std::vector<double> inverse_reach;
    std::vector<double> coefficients;
    // Beyond this it goes on along its tangent.
    Box bending;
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
    // At its rows: what the fit gives, and the most that it differs from the parent's.
    Interval values;
    double correction = 0;
  };

  const Node& Find(const Point& point) const;
  double Predict(const Node& node, const Point& point) const;

  std::vector<Node> nodes_;
  uint32_t leaf_count_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_REGRESSION_TREE_H_
