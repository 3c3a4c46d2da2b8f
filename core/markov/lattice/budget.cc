#include "core/markov/lattice/budget.h"

#include <algorithm>

#include "core/solvers/sample_schedule.h"

namespace kerneltd::lattice {
namespace {

// About three seconds of one core, or ten for a user who asks for an accuracy or sets a time.
constexpr double kDefaultWork = 3e9;
constexpr double kAskedWork = 1e10;
// Far above what a sample usually takes, so that the count of them is what ends a run.
constexpr double kWorkPerSample = 300;
// A first model takes about a second, or a fraction of one if time may run out before it is whole.
constexpr double kFirstPairs = 3e8;
constexpr double kHurriedFirstPairs = 4e7;
// Models of 48 MB by default, and of at most 400 MB.
constexpr double kDefaultWeights = 1.2e7;
constexpr double kMostWeights = 5e7;
// Iteration's share of the tolerance, and what rounding lets it reach.
constexpr double kIterationShare = 1.0 / 50;
constexpr double kFinestPrecision = 1e-10;

}  // namespace

Budget::Budget(const MarkovSpec& spec, const SolverOptions& options)
    : tolerance(options.tolerance), samples(options.samples) {
  const bool asked = tolerance || samples || options.time_limited;
  work = std::max(asked ? kAskedWork : kDefaultWork,
                  kWorkPerSample * samples.value_or(0) * std::max<double>(spec.horizon, 1));
  first_limits = {options.time_limited ? kHurriedFirstPairs : kFirstPairs, kMostWeights};
  limits = {first_limits.first_pairs, asked ? kMostWeights : kDefaultWeights};
}

double Budget::Tolerance(double scale) const {
  return tolerance.value_or(samples ? 0 : kDefaultTolerance * scale);
}

double Budget::Precision(double scale) const {
  double share = samples && !tolerance ? kDefaultTolerance / 100 : kDefaultTolerance;
  if (tolerance && scale > 0) share = std::min(share, *tolerance / scale);
  return std::max(kIterationShare * share, kFinestPrecision);
}

}  // namespace kerneltd::lattice
