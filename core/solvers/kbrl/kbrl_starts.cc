#include "core/solvers/kbrl/kbrl_starts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/mdp/lookahead.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// How many centres lie about `bandwidth` apart in `box`, if that is less than `most`.
size_t CentresAtSpacing(const Box& box, double bandwidth, size_t most) {
  double count = 1;
  for (const Interval& side : box) count *= 1 + side.width() / bandwidth;
  return static_cast<size_t>(std::min(count, static_cast<double>(most)));
}

std::optional<KbrlStarts> OnLattice(const Process& process, const Box& box, size_t count) {
  if (std::ranges::min(box, {}, &Interval::width).width() == 0) return std::nullopt;
  KbrlStarts starts{Averager::OnLattice(box, count)};
  process.StatesAt(starts.averager.features(), starts.states);
  if (starts.states.count() == 0) return std::nullopt;
  return starts;
}

absl::StatusOr<KbrlStarts> OnSpreadStates(const Process& process, int step,
                                          Averager::Kernels kernels, size_t count,
                                          const RandomStream& random, ProgressMonitor& monitor) {
  Columns uniforms;
  Columns spread;
  Observation observation;
  SobolPoints(process.spread_size(), random).Uniforms(0, count, uniforms);
  KTD_RETURN_IF_ERROR(monitor.Check());
  process.SpreadStates(step, uniforms, spread);
  KTD_RETURN_IF_ERROR(monitor.Check());
  KTD_RETURN_IF_ERROR(process.Observe(step, spread, observation));
  const std::vector<size_t> rows = DistinctRows(observation.features);
  KTD_RETURN_IF_ERROR(monitor.Check());
  kernels.exhaustive = rows.size() <= count / kRepeatsWhenExhaustive;
  Columns features;
  SelectRows(observation.features, rows, features);
  KTD_RETURN_IF_ERROR(monitor.Check());
  KbrlStarts starts{Averager::OnPoints(std::move(features), kernels)};
  KTD_RETURN_IF_ERROR(monitor.Check());
  SelectRows(spread, rows, starts.states);
  return starts;
}

}  // namespace

bool KbrlPrefersLattice(const Process::Shape& shape, const SolverOptions& options) {
  return shape.feature_count <= kMaxLatticeDimensions && !options.bandwidth &&
         options.kernel != KernelShape::kLaplace;
}

absl::StatusOr<KbrlStarts> KbrlStarts::Choose(const Process& process, int step,
                                              const SolverOptions& options, uint64_t samples,
                                              const RandomStream& random,
                                              ProgressMonitor& monitor) {
  const Process::Shape& shape = process.shape();
  const double outputs = shape.output_count();
  const double per_output = std::max(static_cast<double>(samples) / outputs, 1.0);
  // Blurring falls with the square of the spacing, and noise about as 1 / draws.
  const double exponent = shape.noise_size == 0 ? 1 : 1 - 2.0 / (shape.feature_count + 3);
  const double most = kMaxKbrlWeights / (outputs * shape.horizon.value_or(1));
  size_t count = std::max(static_cast<size_t>(std::min(std::pow(per_output, exponent), most)),
                          kFewestKbrlCentres);
  KTD_ASSIGN_OR_RETURN(const FeatureSpace space, FeatureSpace::Explore(process, step, random));
  std::optional<KbrlStarts> starts;
  if (KbrlPrefersLattice(shape, options)) starts = OnLattice(process, space.box, count);
  if (!starts) {
    Averager::Kernels kernels{.shape = *options.kernel, .units = space.deviations};
    if (options.bandwidth) {
      kernels.units.assign(shape.feature_count, 1);
      kernels.bandwidth = At(*options.bandwidth, samples);
      count = CentresAtSpacing(space.box, *kernels.bandwidth, count);
    }
    KTD_ASSIGN_OR_RETURN(starts,
                         OnSpreadStates(process, step, std::move(kernels), count, random, monitor));
  }
  if (shape.noise_size > 0) {
    starts->draws = std::bit_floor(
        std::max<size_t>(static_cast<size_t>(per_output) / starts->averager.size(), 1));
  }
  return *std::move(starts);
}

}  // namespace kerneltd
