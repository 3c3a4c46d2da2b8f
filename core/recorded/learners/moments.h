#ifndef CORE_RECORDED_LEARNERS_MOMENTS_H_
#define CORE_RECORDED_LEARNERS_MOMENTS_H_

#include <cstddef>
#include <span>
#include <vector>

namespace kerneltd {

// The sums that weighted least squares needs, for a few regressors and several targets. A row is
// its regressors, of which the first is 1, followed by its targets.
class Moments {
 public:
  Moments(size_t regressors, size_t targets);

  size_t regressors() const { return regressors_; }
  size_t targets() const { return width_ - regressors_; }
  // Of the rows, whatever their weights.
  double count() const { return count_; }

  void Add(std::span<const double> row, double weight = 1) {
    ++count_;
    double* sums = sums_.data();
    for (size_t i = 0; i < regressors_; ++i, sums += width_) {
      const double weighted = weight * row[i];
      for (size_t j = i; j < width_; ++j) sums[j] += weighted * row[j];
    }
    for (size_t j = regressors_; j < width_; ++j) sums[j] += weight * row[j] * row[j];
  }
  // `sign` is 1 or -1.
  void Merge(const Moments& other, double sign = 1);
  void Clear();
  // Leaves a regressor out of later fits.
  void Drop(size_t regressor);

  // Fits every target, ignoring any regressor that the earlier ones determine. Afterwards only the
  // count and the two methods below have a meaning.
  void Fit();
  double ResidualSquares(size_t target) const;
  std::vector<double> Coefficients(size_t target) const;

 private:
  size_t regressors_;
  size_t width_;
  double count_ = 0;
  // The upper half of a row of products for each regressor, and then the targets' squares.
  std::vector<double> sums_;
};

// What fitting `parts` apart explains beyond fitting them as a `whole`, in variances of the
// residuals, for the target that gains most. It is about chi-squared if the parts do not differ.
// All have been fitted. `floors` is added to each target's variance.
double SplittingGain(const Moments& whole, std::span<const Moments> parts,
                     std::span<const double> floors);

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_MOMENTS_H_
