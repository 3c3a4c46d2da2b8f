#include "core/solvers/sweep_pass.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_check.h"
#include "core/solvers/kernel_metric.h"
#include "core/solvers/kernel_regression.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/step_targets.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A model holds an output for each step, level and action. This many take about a gigabyte.
constexpr double kMostOutputsInAll = 2e6;

// More coordinates than this only dilute the centres.
constexpr size_t kMaxRank = 8;
// The points at which gradients shape the metric.
constexpr size_t kGradientPoints = 256;
// With no later step to take a metric from, a fit is repeated under the metric of its own
// gradients.
constexpr int kFitsAtLastStep = 3;
// Targets are nearly exact, so the ridge only has to keep weights small enough to sum accurately.
constexpr double kDoubleRidge = 1e-13;
constexpr double kSingleRidge = 1e-9;
// Added to each row's relative curvature, so that flat stretches get some centres too.
constexpr double kLeastImportance = 0.1;

// Bandwidths in units of the centres' spacing, at which each shape fitted option values best.
double BandwidthFactor(KernelShape shape) {
  switch (shape) {
    case KernelShape::kGaussian:
      return 1.2;
    case KernelShape::kLaplace:
      return 20;
    case KernelShape::kMultiquadric:
      break;
  }
  return 2;
}

// The gradients of `guide` at a spread of the rows, for a spread of its outputs.
Columns GuideGradients(const KernelExpansion& guide, const Columns& features) {
  constexpr size_t kMostOutputs = 8;
  const size_t outputs = std::min<size_t>(guide.output_count, kMostOutputs);
  std::vector<size_t> rows(kGradientPoints / outputs);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = i * features.rows() / rows.size();
  Columns points;
  SelectRows(features, rows, points);
  const ExpansionEvaluator evaluator(guide);
  Columns all(features.count(), outputs * rows.size());
  Columns gradient;
  for (size_t k = 0; k < outputs; ++k) {
    evaluator.Gradient(points, static_cast<int>(k * guide.output_count / outputs), gradient);
    for (size_t i = 0; i < features.count(); ++i) {
      std::ranges::copy(gradient[i], &all[i][k * rows.size()]);
    }
  }
  return all;
}

KernelBasis ChooseBasis(const StepTargets& sample, const KernelExpansion* guide,
                        const SolverOptions& options, const SweepSize& size,
                        const RandomStream& random) {
  const Columns& features = sample.features;
  BasisOptions basis{.shape = *options.kernel,
                     .centre_count = size.centres,
                     .bandwidth_factor = BandwidthFactor(*options.kernel)};
  if (TrendTermCount(2, features.count()) <= size.centres / 2) basis.trend_degree = 2;
  Metric metric;
  if (options.bandwidth) {
    basis.bandwidth = options.bandwidth->initial;
  } else if (guide != nullptr && features.count() > 1) {
    metric = GradientMetric(features, GuideGradients(*guide, features), kMaxRank);
  } else {
    metric = WhiteningMetric(features);
  }
  std::vector<double> importance = sample.curvatures;
  const double mean =
      std::reduce(importance.begin(), importance.end()) / static_cast<double>(importance.size());
  for (double& value : importance) value = mean > 0 ? value / mean + kLeastImportance : 1;
  return {features, std::move(metric), basis, random, importance};
}

// Outputs whose actions are allowed in the same rows share a factorisation.
absl::StatusOr<KernelExpansion> Regress(const KernelBasis& basis, const StepTargets& sample,
                                        double ridge, Pacer& pacer) {
  const Columns& targets = sample.targets;
  std::map<std::vector<double>, std::vector<size_t>> outputs_by_rows;
  std::vector<double> allowed(targets.rows());
  for (size_t output = 0; output < targets.count(); ++output) {
    std::ranges::transform(targets[output], allowed.begin(),
                           [](double target) { return std::isnan(target) ? 0 : 1; });
    outputs_by_rows[allowed].push_back(output);
  }
  Columns coefficients(targets.count(), basis.size());
  Columns group;
  Columns fitted;
  for (const auto& [weights, outputs] : outputs_by_rows) {
    const auto [least, most] = std::ranges::minmax(weights);
    if (most == 0) continue;
    KTD_RETURN_IF_ERROR(pacer.Check());
    group.Resize(outputs.size(), targets.rows());
    for (size_t k = 0; k < outputs.size(); ++k) {
      std::ranges::copy(targets[outputs[k]], group[k].begin());
    }
    KernelRegression(basis, sample.features, ridge, least > 0 ? std::span<const double>() : weights)
        .Fit(group, fitted);
    for (size_t k = 0; k < outputs.size(); ++k) {
      std::ranges::copy(fitted[k], coefficients[outputs[k]].begin());
    }
  }
  return basis.Expansion(coefficients);
}

}  // namespace

absl::Status CheckSweepOptions(const Process::Shape& shape, const SolverOptions& options) {
  if (options.step_size) {
    return absl::InvalidArgumentError(
        "solver.step_size is not for METHOD_LEAST_SQUARES_TD, which solves each step outright");
  }
  if (options.bandwidth && options.bandwidth->decay != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.bandwidth.decay is ", options.bandwidth->decay,
                     ", but must be 0 for METHOD_LEAST_SQUARES_TD, whose kernels are fixed"));
  }
  if (options.sampling == Sampling::kPaths) {
    return absl::InvalidArgumentError(
        "solver.sampling is SAMPLING_PATHS, but METHOD_LEAST_SQUARES_TD spreads the states of each "
        "step over the region");
  }
  const double outputs =
      static_cast<double>(*shape.horizon) * shape.level_count * shape.action_count;
  if (outputs > kMostOutputsInAll) {
    return absl::InvalidArgumentError(
        absl::StrCat("the horizon times the actions times the combinations of integer values is ",
                     outputs, ", but METHOD_LEAST_SQUARES_TD allows at most ", kMostOutputsInAll));
  }
  return absl::OkStatus();
}

SolverOptions WithSweepDefaults(SolverOptions options) {
  options.method = Method::kLeastSquaresTd;
  options.kernel = options.kernel.value_or(KernelShape::kMultiquadric);
  options.sampling = Sampling::kRegion;
  return options;
}

absl::StatusOr<std::vector<KernelExpansion>> RegressBackward(const Process& process,
                                                             const SolverOptions& options,
                                                             const SweepSize& size,
                                                             const RandomStream& random,
                                                             Pacer& pacer) {
  const Process::Shape& shape = process.shape();
  const double ridge = size.precision == Precision::kSingle ? kSingleRidge : kDoubleRidge;
  std::vector<KernelExpansion> continuation(*shape.horizon);
  std::optional<ExpansionEvaluator> next;
  for (int step = *shape.horizon - 1; step >= 0; --step) {
    const RandomStream draws = random.Substream(step);
    KTD_ASSIGN_OR_RETURN(
        const StepTargets sample,
        SampleTargets(process, step, next ? &*next : nullptr, size, draws.Substream(0), pacer));
    const KernelExpansion* guide = next ? &next->expansion() : nullptr;
    const int fits = next || shape.feature_count == 1 ? 1 : kFitsAtLastStep;
    for (int fit = 0; fit < fits; ++fit) {
      const KernelBasis basis = ChooseBasis(sample, guide, options, size, draws.Substream(1));
      KTD_ASSIGN_OR_RETURN(continuation[step], Regress(basis, sample, ridge, pacer));
      if (!CheckExpansion(continuation[step]).ok()) {
        return absl::FailedPreconditionError(absl::StrCat("training diverged: the values at step ",
                                                          step, " are too large to represent"));
      }
      guide = &continuation[step];
    }
    next.emplace(continuation[step], size.precision);
  }
  return continuation;
}

absl::StatusOr<Accuracy> MeasureSweep(const Process& process,
                                      const std::vector<KernelExpansion>& continuation,
                                      const SweepSize& size, const RandomStream& random,
                                      Pacer& pacer) {
  // More nodes than the sweep had, so that the residuals are the model's and not the rules'.
  const AccuracyEffort effort = {.nodes = std::clamp<size_t>(2 * size.nodes, 64, 2048)};
  KTD_ASSIGN_OR_RETURN(const Accuracy accuracy,
                       MeasureAccuracy(process, continuation, effort, random, pacer));
  if (std::isfinite(accuracy.error)) return accuracy;
  return absl::FailedPreconditionError("training diverged: the model's error is not finite");
}

}  // namespace kerneltd
