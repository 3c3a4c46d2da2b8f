#ifndef TESTS_BENCHMARKS_ONE_ASSET_COS_PEER_H_
#define TESTS_BENCHMARKS_ONE_ASSET_COS_PEER_H_

#include <memory>

#include "core/support/interval.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/quantlib_peer.h"

namespace kerneltd {

// The COS method (Fang and Oosterlee, 2009) for a put with equally spaced exercise times and no
// dividends. Construction plans the transforms, and is left out of the timings.
class CosPeer {
 public:
  // `terms` is a multiple of 8.
  explicit CosPeer(int terms);
  ~CosPeer();

  // `range` truncates log(spot / strike).
  void Solve(const FlatOption& put, Interval range, const Jumps& jumps = {});
  // From the series that Solve kept.
  PeerQuote At(double spot);

 private:
  class Series;
  std::unique_ptr<Series> series_;
};

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_ONE_ASSET_COS_PEER_H_
