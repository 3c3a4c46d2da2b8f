#ifndef CORE_KERNELS_SCATTERED_GAUSSIAN_ROW_H_
#define CORE_KERNELS_SCATTERED_GAUSSIAN_ROW_H_

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

// Gaussians of one bandwidth on scattered centres, at one point at a time, for a learner that must
// finish each point before the next. They are in single precision and good to a relative 1e-5.
class GaussianRow {
 public:
  // Points are in the coordinates of `centres`, and within some hundred bandwidths of their mean.
  GaussianRow(const Columns& centres, double bandwidth);

  // One for each centre, and then some whose kernels are all but zero. Aligned for vectors.
  using Weights = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;
  Weights Zeros() const { return Weights(kernels_.size()); }

  // Moves to a row of `points`, and returns the weighted sum of the kernels there.
  float MoveTo(const Columns& points, size_t row, const Weights& weights);

  // The rest use the kernels at the last point.

  struct Sums {
    float weighted;
    float plain;
    float squares;
  };
  Sums Sum(const Weights& weights) const;
  void AddTo(Weights& weights, float scale) const;

 private:
  std::vector<double> origin_;
  // Makes a squared distance the negative of its kernel's logarithm to base 2.
  double scale_;
  // A run of twice each scaled coordinate, and then one of minus the squared lengths.
  Weights centres_;
  std::vector<float> point_;
  Weights kernels_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_SCATTERED_GAUSSIAN_ROW_H_
