#ifndef CORE_SOLVERS_ONLINE_TD_GROWING_SUM_H_
#define CORE_SOLVERS_ONLINE_TD_GROWING_SUM_H_

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/online_td/transition_batch.h"

namespace kerneltd {

// The iterate of Algorithm 3.1: a sum that gains a kernel of peak 1 with each transition. Taken
// literally, N kernels cost N^2. Each implementation folds them into a set of centres that does not
// grow with their number.
class GrowingSum {
 public:
  struct Design {
    KernelShape shape = KernelShape::kGaussian;
    int action_count = 1;
    int output_count = 1;
    // The length, in each feature, of a bandwidth of 1.
    std::vector<double> units;
    // Whether bandwidths must be followed as they are, not in steps that suit the centres.
    bool exact_bandwidths = false;
    // Whether it will be asked for its values at the next states.
    bool bootstraps = true;
    // Kernels stop narrowing where they would need more centres.
    size_t max_centres = 0;
    // Only for a lattice: whether each node holds an average of the recent targets near it, which
    // blurs but cannot overshoot. Readings are then zero, so that what is added is the target.
    bool averages = false;
  };

  struct Reading {
    double value = 0;
    // The sum of the kernels so far, unweighted: their number times the density of the draws.
    double visits = 0;
  };

  GrowingSum(const FeatureSpace& space, Design design)
      : design_(std::move(design)),
        iterate_{.feature_count = static_cast<int>(space.box.size()),
                 .output_count = design_.output_count,
                 .shape = design_.shape} {}
  virtual ~GrowingSum() = default;

  bool exact_bandwidths() const { return design_.exact_bandwidths; }

  // Starts on a batch, which must outlive End. Its features lie in the space's box. `bandwidths`
  // has one for all rows or one for each, and they never grow.
  virtual void Begin(const TransitionBatch& batch, std::span<const double> bandwidths) = 0;
  // These three take the rows in order, and Add follows its row's Read. They see every kernel added
  // so far, but MakeDictionarySum's, with inexact bandwidths, leaves the batch's own out of
  // ReadNext.
  virtual void ReadNext(size_t row, std::span<double> action_values) = 0;
  virtual Reading Read(size_t row) = 0;
  virtual void Add(size_t row, double step, double difference) = 0;
  virtual void End() {}

  // The rest are for use between batches.

  // Brings the iterate up to date, which may otherwise lag by a few short steps.
  virtual void Settle() {}

  const KernelExpansion& iterate() const { return iterate_; }

  // Makes the iterate this share of the running average.
  void Blend(double share) {
    for (size_t i = 0; i < average_.size(); ++i) {
      average_[i] += share * (iterate_.weights[i] - average_[i]);
    }
  }

  KernelExpansion Average() const {
    KernelExpansion average = iterate_;
    average.weights = average_;
    return average;
  }

 protected:
  Design design_;
  KernelExpansion iterate_;
  std::vector<double> average_;
};

// Gaussians in up to kMaxOnlineLatticeFeatures features, folded onto a lattice without loss.
inline constexpr size_t kMaxOnlineLatticeFeatures = 2;
std::unique_ptr<GrowingSum> MakeLatticeSum(const FeatureSpace& space, GrowingSum::Design design);

// The narrowest bandwidth that such a lattice is sure to follow exactly.
double NarrowestLatticeBandwidth(const FeatureSpace& space, const GrowingSum::Design& design);

// Gaussians of inexact bandwidths, projected ever more seldom onto a dictionary of the pilot's
// states.
std::unique_ptr<GrowingSum> MakeDeferredSum(const FeatureSpace& space, GrowingSum::Design design);

// Any kernels, projected after each batch onto such a dictionary.
std::unique_ptr<GrowingSum> MakeDictionarySum(const FeatureSpace& space, GrowingSum::Design design);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_GROWING_SUM_H_
