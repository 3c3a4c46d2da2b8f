#ifndef CORE_MARKOV_PROBLEM_NOISE_LAW_H_
#define CORE_MARKOV_PROBLEM_NOISE_LAW_H_

#include <span>
#include <vector>

#include "core/markov/problem/markov_spec.h"

namespace kerneltd {

// A distribution as an increasing function of a standard normal draw. Immutable.
class NoiseLaw {
 public:
  // `distribution` must have passed CheckSpec.
  explicit NoiseLaw(const Distribution& distribution);

  void FromNormals(std::span<const double> normals, std::span<double> draws) const;

  bool continuous() const { return outcomes_.empty(); }
  // Replaces each value with the chance of a draw below it. Only for a continuous law, and not
  // limited to [0, 1] beyond its range.
  void ToChances(std::span<double> values) const;

  // The outcomes ascend. Both are empty for a continuous law.
  const std::vector<double>& outcomes() const { return outcomes_; }
  const std::vector<double>& probabilities() const { return probabilities_; }

 private:
  void Tabulate(std::vector<std::pair<double, double>> weighted_outcomes);

  Distribution distribution_;
  std::vector<double> outcomes_;
  std::vector<double> probabilities_;
  // The normal draws at which one outcome gives way to the next.
  std::vector<double> thresholds_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_NOISE_LAW_H_
