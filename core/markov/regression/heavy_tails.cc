#include "core/markov/regression/heavy_tails.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linalg/column_math.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/program_inputs.h"
#include "core/sampling/random_stream.h"

namespace kerneltd {
namespace {

// Each tail is searched at chances that fall from a half by this ratio, to 3e-11.
constexpr double kQuantileRatio = 4;
constexpr int kQuantiles = 17;
// Sampling covers a tail down to about this quantile, a chance of 8e-6.
constexpr int kLastSampledQuantile = 8;
// A heavy tail is cut from a chance of 8e-3 on, at every third quantile.
constexpr int kFirstCutQuantile = 3;
constexpr int kQuantilesPerCell = 3;
// Of an output's variation. A square or exp(z / 2) has a tenth of this beyond what is sampled.
constexpr double kNotableShare = 3e-3;
// The states are shared between this many pairs of an action and a step.
constexpr size_t kOccasions = 8;
// The operations allowed for searching one draw, which cannot be interrupted.
constexpr double kMaxSearchWork = 1 << 24;

double ChanceAt(int quantile) { return 0.5 / std::pow(kQuantileRatio, quantile); }

double SumFrom(std::span<const double> masses, int quantile) {
  return std::reduce(masses.begin() + quantile, masses.end());
}

// The quantiles from the first to the last that hold more than `notable`, if sampling misses that
// much.
Interval HeavyQuantiles(std::span<const double> masses, double notable) {
  if (!(SumFrom(masses, kLastSampledQuantile) > notable)) return {kInfinity, -kInfinity};
  int first = kFirstCutQuantile;
  while (SumFrom(masses, 0) - SumFrom(masses, first + 1) <= notable) ++first;
  int last = kQuantiles - 1;
  while (SumFrom(masses, last) <= notable) --last;
  return {1.0 * first, 1.0 * std::max(first, last)};
}

}  // namespace

TailSearch::TailSearch(const MarkovProblem& problem, const Columns& states,
                       const ExpressionGraph& graph, std::span<const NodeId> outputs)
    : problem_(problem),
      states_(states),
      program_(graph, outputs),
      noise_(problem.programs().noise.size(), states.rows()) {
  Columns normals = noise_;
  RandomStream(0).Normals(0, normals);
  for (size_t i = 0; i < noise_.count(); ++i) {
    problem.programs().noise[i].FromNormals(normals[i], noise_[i]);
  }
}

std::vector<double> TailSearch::Cuts(size_t draw) const {
  if (2.0 * kQuantiles * states_.rows() * program_.size() > kMaxSearchWork) return {};
  const std::array tails = {Masses(draw, -1), Masses(draw, 1)};
  std::vector<double> cuts;
  for (const bool upper : {false, true}) {
    Interval quantiles = {kInfinity, -kInfinity};
    for (size_t i = 0; i < program_.output_count(); ++i) {
      const double variation = SumFrom(tails[0][i], 0) + SumFrom(tails[1][i], 0);
      quantiles = Hull(quantiles, HeavyQuantiles(tails[upper][i], kNotableShare * variation));
    }
    for (double quantile = quantiles.low; quantile <= quantiles.high;
         quantile += kQuantilesPerCell) {
      const double chance = ChanceAt(static_cast<int>(quantile));
      cuts.push_back(upper ? 1 - chance : chance);
    }
  }
  return cuts;
}

Columns TailSearch::Masses(size_t draw, double sign) const {
  Columns masses(program_.output_count(), kQuantiles);
  Columns inner = OutputsAt(draw, 0);
  for (int quantile = 0; quantile < kQuantiles; ++quantile) {
    std::array edge = {ChanceAt(quantile + 1)};
    NormalQuantileEach(edge, edge);
    Columns outer = OutputsAt(draw, -sign * edge[0]);
    for (size_t i = 0; i < program_.output_count(); ++i) {
      for (size_t row = 0; row < states_.rows(); ++row) {
        const double change = std::abs(outer[i][row] - inner[i][row]);
        // A formula need have no value where its action is not allowed.
        if (std::isfinite(change)) masses[i][quantile] += ChanceAt(quantile) * change;
      }
    }
    inner = std::move(outer);
  }
  return masses;
}

Columns TailSearch::OutputsAt(size_t draw, double normal) const {
  const MarkovPrograms& programs = problem_.programs();
  const size_t rows = states_.rows();
  Columns noise = noise_;
  programs.noise[draw].FromNormals(std::vector(rows, normal), noise[draw]);
  Columns results(program_.output_count(), rows);
  for (size_t occasion = 0; occasion < kOccasions; ++occasion) {
    const size_t first = occasion * rows / kOccasions;
    ProgramInputs inputs(static_cast<int>(occasion * problem_.spec().horizon / kOccasions),
                         states_);
    inputs.AddColumns(noise);
    inputs.SetAction(programs.actions[occasion * programs.actions.size() / kOccasions]);
    inputs.Slice(first, (occasion + 1) * rows / kOccasions - first).Run(program_, results, first);
  }
  return results;
}

}  // namespace kerneltd
