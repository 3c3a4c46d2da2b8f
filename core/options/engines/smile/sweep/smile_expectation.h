#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_EXPECTATION_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_EXPECTATION_H_

#include <complex>
#include <vector>

#include "core/kernels/spectral/mode_matrices.h"
#include "core/options/engines/smile/sweep/smile_nodes.h"
#include "core/options/market.h"

namespace kerneltd {

// The discounted expectation of a SmileValue over a time with no cash dividend. The dynamics are
// the same at every log price, so it acts on each mode alone: jumps, curves and a deterministic
// variance as one factor, and Heston's variance as a matrix over the variance nodes. Immutable.
class SmileExpectation {
 public:
  // What the steps of one caller reuse.
  struct Workspace {
    std::vector<double> scratch;
    // The last step's length, law and factors.
    double years = -1;
    LognormalStep law;
    std::vector<double> factors;
    // For each row, about how much variance the last step gave the log spot, besides jumps.
    std::vector<double> blurs;
  };

  // The first two must outlive this. Heston's matrices are built for the grid's tick, and for its
  // doublings up to `longest`, so that whole numbers of ticks are the quickest steps.
  SmileExpectation(const Market& market, const SmileNodes& nodes, double longest);

  // From the value at `to`, to that at the earlier time `from`.
  void StepBack(double from, double to, SmileValue& value, Workspace& workspace) const;

  // The rate at which a value that is held changes as time goes on from `time`.
  SmileValue ThetaOf(const SmileValue& value, double time) const;

 private:
  // The logarithm of a mode's factor.
  std::complex<double> Exponent(size_t mode, const LognormalStep& law, double years) const;
  void FindFactors(const LognormalStep& law, double years, Workspace& workspace) const;
  void StepVariance(double ticks, std::vector<double>& rows, std::vector<double>& scratch) const;

  const Market& market_;
  const SmileNodes& nodes_;

  // For each mode.
  std::vector<std::complex<double>> jump_rates_;
  ModeGenerator generator_;
  // For 1, 2, 4... ticks. Empty without Heston's variance.
  std::vector<ModeMatrices> doublings_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_EXPECTATION_H_
