#ifndef CORE_SOLVERS_DUALITY_PATH_TILTS_H_
#define CORE_SOLVERS_DUALITY_PATH_TILTS_H_

#include <cstddef>
#include <vector>

#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

// Drifts for a process's noise, each of which leads paths to states that are rare but hold much of
// the value. For each step, a matrix by rows: a row for each drift and a column for each draw.
// Empty if there are no such states.
using PathTilts = std::vector<std::vector<double>>;

// Importance sampling for a batch of paths. Half of them keep their own law, and the rest share the
// drifts equally. Against that mixture, a path of draws z has the likelihood
//
//   2 / (1 + mean over the drifts d of exp(sum over the steps of d.z - d.d / 2))
//
// which is never over 2.
class TiltedPaths {
 public:
  // `tilts` must outlive this. `paths` is even.
  TiltedPaths(const PathTilts& tilts, size_t paths, const RandomStream& random);

  // Adds the drifts of `step` to `normals`, which has a row for each path. Steps come in order.
  void Shift(int step, Columns& normals);

  // What weighs the path's values, up to the last step shifted, so that their mean is unbiased.
  double likelihood(size_t path) const { return likelihoods_[path]; }

 private:
  const PathTilts& tilts_;
  // The drifts are dealt in turn from a random one, so each path is as likely to get any.
  size_t first_drift_;
  // A column for each drift.
  Columns exponents_;
  std::vector<double> likelihoods_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_DUALITY_PATH_TILTS_H_
