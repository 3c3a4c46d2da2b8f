#ifndef CORE_RECORDED_LEARNERS_KNOT_GRID_H_
#define CORE_RECORDED_LEARNERS_KNOT_GRID_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/recorded/record.h"
#include "core/solvers/kbrl/averager.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// Centres at every combination of each variable's knots, with triangular kernels. These reproduce
// straight lines, even at the edge, where a Gaussian's pull inward would refill an empty store.
// Immutable.
class KnotGrid {
 public:
  // For each variable, in ascending order: the values that it takes if they are few, and otherwise
  // points that span the record and are closer where its states crowd.
  using Places = std::vector<std::vector<double>>;
  static Places PlacesOf(const Record& record);

  // About `count` centres among `places`, and ever sparser ones beyond them, out to `span`.
  KnotGrid(const Places& places, const Box& span, size_t count);

  size_t size() const { return features_.rows(); }
  // A row per centre.
  const Columns& features() const { return features_; }
  Interval Range(size_t axis) const { return {knots_[axis].front(), knots_[axis].back()}; }

  // The variance that sharing a position between two knots adds to it.
  double AddedVariance(size_t axis, double position) const;

  // Points beyond the knots count as being on the last.
  void Link(const Columns& points, Links& links) const;
  // `values` has a run of one per centre for each output, and the result one per point.
  std::vector<double> Interpolate(std::span<const double> values, const Columns& points) const;

 private:
  // The last knot at or below `position`, other than the very last.
  size_t Below(size_t axis, double position) const;

  // At least two for each variable.
  std::vector<std::vector<double>> knots_;
  Columns features_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_KNOT_GRID_H_
