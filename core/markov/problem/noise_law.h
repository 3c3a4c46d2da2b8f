#ifndef CORE_MARKOV_PROBLEM_NOISE_LAW_H_
#define CORE_MARKOV_PROBLEM_NOISE_LAW_H_

#include <span>
#include <utility>
#include <vector>

#include "core/markov/problem/markov_spec.h"

namespace kerneltd {

// A distribution as an increasing function of a standard normal draw. Immutable.
class NoiseLaw {
 public:
  // Up to this normal score, a discrete law draws only its usual outcomes.
  static constexpr double kUsualScore = 7.5;

  // `distribution` must have passed CheckSpec.
  explicit NoiseLaw(const Distribution& distribution);

  void FromNormals(std::span<const double> normals, std::span<double> draws) const;

  bool continuous() const { return usual_.outcomes.empty(); }
  // Replaces each value with the chance of a draw below it. Only for a continuous law, and not
  // limited to [0, 1] beyond its range.
  void ToChances(std::span<double> values) const;

  // The chances of the usual outcomes, in the outcomes' order. Empty for a continuous law.
  const std::vector<double>& probabilities() const { return usual_.probabilities; }
  // The outcomes of a discrete law from one normal score to another, however rare, in ascending
  // order and with chances that sum to 1.
  DiscreteNoise Between(Interval scores) const;

 private:
  struct Table {
    // Keeps the outcomes whose chances are above `least`.
    static Table Of(std::span<const std::pair<double, double>> weighted_outcomes, double least);
    double At(double score) const;

    std::vector<double> outcomes;
    std::vector<double> probabilities;
    // The normal draws at which one outcome gives way to the next.
    std::vector<double> thresholds;
  };

  double OutcomeAt(double score) const;

  Distribution distribution_;
  Table usual_;
  Table all_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_NOISE_LAW_H_
