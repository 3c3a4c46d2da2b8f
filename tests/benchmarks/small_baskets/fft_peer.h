#ifndef TESTS_BENCHMARKS_SMALL_BASKETS_FFT_PEER_H_
#define TESTS_BENCHMARKS_SMALL_BASKETS_FFT_PEER_H_

#include <fftw3.h>

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "core/options/engines/small_basket/lattice.h"
#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd {

// The CONV method of Lord, Fang, Bervoets and Oosterlee, in single precision on measured FFTW
// plans. It takes a put on a sum, a maximum or a minimum, in a flat market with equally spaced
// dates.
class FftPeer {
 public:
  // The grid's axes are the log prices, or are decorrelated and turned so that no kink follows one.
  enum class Frame { kUsual, kTurned };

  // Makes the plans. The grid has `side` nodes along each axis, and serves log prices within
  // `range` of today's. `problem` must outlive this.
  FftPeer(const OptionProblem& problem, Frame frame, int side, double range);
  ~FftPeer();
  FftPeer(const FftPeer&) = delete;
  FftPeer& operator=(const FftPeer&) = delete;

  // Back to the first date.
  void Sweep();
  // Today's price, after Sweep.
  double Price(std::span<const double> spots) const;

 private:
  using Index = small_basket::Index;
  using Matrix = small_basket::Matrix;
  using Vector = small_basket::Vector;

  // The log prices of a node, whose entries count from the grid's corner.
  Vector LogPrices(const Index& node) const;
  void FillPayoffs();
  void FillSymbol();

  const OptionProblem& problem_;
  const small_basket::StepLaw law_;
  const int last_;
  const int side_;
  Index counts_ = {};
  Matrix basis_ = {};
  Matrix inverse_ = {};
  std::vector<float> values_;
  std::vector<float> payoffs_;
  std::vector<std::complex<float>> spectrum_;
  std::vector<std::complex<float>> symbol_;
  fftwf_plan forward_;
  fftwf_plan backward_;
};

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_SMALL_BASKETS_FFT_PEER_H_
