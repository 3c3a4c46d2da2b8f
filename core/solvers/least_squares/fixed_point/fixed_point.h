#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_FIXED_POINT_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_FIXED_POINT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/fixed_point/dictionary.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/interval.h"

namespace kerneltd {

struct FixedPointOptions {
  // In each quadrature rule: a power of two.
  size_t nodes = 16;
  // The last step of a horizon has this many times as many.
  size_t last_step_factor = 1;
  // Where to start. It may be on another dictionary.
  const KernelExpansion* start = nullptr;
  // The size of the values that matter most. Errors in larger ones count in proportion. Zero if it
  // is not known yet.
  double value_size = 0;
  // Without that, their size is taken from all the values, but as no more than this.
  double largest_size = kInfinity;
  // How near the fixed point to get, relative to `value_size`.
  double precision = 1e-4;
  // The estimated work after which to give up.
  double max_nanoseconds = kInfinity;
};

struct FixedPoint {
  // As in a KernelModel.
  std::vector<KernelExpansion> continuation;
  // The right-hand side of the Bellman equation at the dictionary's points, at step 0. NaN where an
  // action is not allowed.
  Columns targets;
  // How far the search was from the fixed point when it gave up. Zero if it got there.
  double shortfall = 0;
  // What the search took, to within a small factor. Zero with a horizon, where there is none.
  double nanoseconds = 0;
};

// Least-squares TD: finds continuation values C in the dictionary's span that are the fit of their
// own expected backup, C = Fit(T C). This is the limit of the kernel TD recursion on a fixed
// dictionary, reached by Newton's method, which for a control problem is policy iteration. With a
// horizon the equation is triangular, and one fit at each step solves it.
absl::StatusOr<FixedPoint> FindFixedPoint(const Process& process, Dictionary& dictionary,
                                          const FixedPointOptions& options,
                                          const RandomStream& random, ProgressMonitor& monitor);

// The most entries that the derivative of a local dictionary is given, at 12 bytes each.
inline constexpr size_t kMaxDerivativeEntries = size_t{1} << 24;

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_FIXED_POINT_H_
