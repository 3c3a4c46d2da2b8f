#include "core/solvers/least_squares/step_fitter.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/least_squares/kernel_metric.h"
#include "core/solvers/least_squares/kernel_regression.h"
#include "core/support/mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// More coordinates than this only dilute the centres.
constexpr size_t kMaxRank = 8;
// The gradients that shape the metric, and the most outputs that they are taken from.
constexpr size_t kGradientPoints = 256;
constexpr size_t kGradientOutputs = 8;
// Targets are nearly exact, so the ridge only has to keep weights small enough to sum accurately.
constexpr double kDoubleRidge = 1e-13;
constexpr double kSingleRidge = 1e-12;
// Under this one, the rounding of different CPUs moves a fit by about a millionth of its size.
constexpr double kSteadyRidge = 1e-11;
// Added to each row's relative curvature, so that flat stretches get some centres too.
constexpr double kLeastImportance = 0.1;

// The last step starts with no metric and no tuning, and is the least smooth.
constexpr int kTrialsFromScratch = 6;
// A trial must cut the squared error to this share, which chance alone seldom does.
constexpr double kRequiredGain = 0.93;
enum Change { kOtherTrend, kSharper, kWider, kRounder, kNarrower, kChangeCount };
constexpr double kAnisotropyStep = 0.15;
constexpr double kBandwidthStep = 1.6;
// How far the bandwidth may go from where it starts.
constexpr double kBandwidthLeeway = 4.5;

// In units of the centres' spacing.
double FirstBandwidthFactor(KernelShape shape) {
  if (shape == KernelShape::kGaussian) return 1.2;
  return shape == KernelShape::kLaplace ? 20 : 2;
}

// The gradients of `guide` at a spread of the rows, for a spread of its outputs.
Columns GuideGradients(const KernelExpansion& guide, const Columns& features) {
  const size_t outputs = std::min<size_t>(guide.output_count, kGradientOutputs);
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

// Learned from `guide` if there is one. It is blind to the features that are only for the trend.
Metric KernelMetric(const StepTargets& sample, const KernelExpansion* guide, double anisotropy) {
  const size_t seen = sample.features.count() - sample.trend_feature_count;
  const auto first_columns = [seen](const Columns& columns) {
    Columns first(seen, columns.rows());
    std::ranges::copy(columns.all().first(first.all().size()), first.data());
    return first;
  };
  const Columns features = first_columns(sample.features);
  Metric metric =
      guide != nullptr && seen > 1
          ? GradientMetric(features, first_columns(GuideGradients(*guide, sample.features)),
                           kMaxRank, anisotropy)
          : WhiteningMetric(features);
  std::vector<double> padded(metric.offset.size() * sample.features.count());
  for (size_t row = 0; row < metric.offset.size(); ++row) {
    std::copy_n(&metric.matrix[row * seen], seen, &padded[row * sample.features.count()]);
  }
  metric.matrix = std::move(padded);
  return metric;
}

// Errors and noise grow with the values. Weighted alike, the few rows with values far above the
// usual ones would take the centres and the fit for themselves.
std::vector<double> RowWeights(const StepTargets& sample, double most_usual_value) {
  const Columns& targets = sample.targets;
  std::vector<double> weights(targets.rows());
  for (size_t output = 0; output < targets.count(); ++output) {
    for (size_t row = 0; row < targets.rows(); ++row) {
      if (!std::isnan(targets[output][row])) weights[row] += std::abs(targets[output][row]);
    }
  }
  const double usual = std::min(Mean(weights), most_usual_value);
  for (size_t row = 0; row < weights.size(); ++row) {
    const double scale = usual > 0 ? 1 + weights[row] / usual : 1;
    weights[row] = sample.weights[row] / (scale * scale);
  }
  return weights;
}

std::vector<double> Importance(std::vector<double> curvatures, std::span<const double> weights) {
  const double mean = Mean(curvatures);
  for (size_t row = 0; row < weights.size(); ++row) {
    curvatures[row] = weights[row] * (mean > 0 ? curvatures[row] / mean + kLeastImportance : 1);
  }
  return curvatures;
}

// Outputs whose actions are allowed in the same rows share a factorisation.
absl::StatusOr<KernelExpansion> Regress(const KernelBasis& basis, const StepTargets& sample,
                                        std::span<const double> row_weights, double ridge,
                                        double smoothing, ProgressMonitor& monitor) {
  const Columns& targets = sample.targets;
  std::map<std::vector<double>, std::vector<size_t>> outputs_by_rows;
  std::vector<double> allowed(targets.rows());
  for (size_t output = 0; output < targets.count(); ++output) {
    std::ranges::transform(
        targets[output], row_weights, allowed.begin(),
        [](double target, double weight) { return std::isnan(target) ? 0 : weight; });
    outputs_by_rows[allowed].push_back(output);
  }
  Columns coefficients(targets.count(), basis.size());
  Columns group;
  Columns fitted;
  for (const auto& [weights, outputs] : outputs_by_rows) {
    if (std::ranges::max(weights) == 0) continue;
    KTD_RETURN_IF_ERROR(monitor.Check());
    group.Resize(outputs.size(), targets.rows());
    for (size_t k = 0; k < outputs.size(); ++k) {
      std::ranges::copy(targets[outputs[k]], group[k].begin());
    }
    const KernelRegression regression(basis, sample.features, ridge, weights);
    if (smoothing > 0) {
      regression.FitSmoothly(group, smoothing, fitted);
    } else {
      regression.Fit(group, fitted);
    }
    for (size_t k = 0; k < outputs.size(); ++k) {
      std::ranges::copy(fitted[k], coefficients[outputs[k]].begin());
    }
  }
  return basis.Expansion(coefficients);
}

double SquaredError(const ExpansionEvaluator& fit, const StepTargets& sample,
                    std::span<const double> weights) {
  Columns values;
  fit.Evaluate(sample.features, values);
  double sum = 0;
  for (size_t i = 0; i < values.all().size(); ++i) {
    const double error = values.data()[i] - sample.targets.data()[i];
    if (!std::isnan(error)) sum += weights[i % values.rows()] * error * error;
  }
  return sum;
}

}  // namespace

StepFitter::StepFitter(const SolverOptions& options, const SweepSize& size)
    : options_(options),
      size_(size),
      ridge_(size.precision == Precision::kSingle ? kSingleRidge : kDoubleRidge),
      tuning_{.anisotropy = kUsualAnisotropy,
              .bandwidth_factor = FirstBandwidthFactor(*options.kernel)} {}

absl::StatusOr<KernelExpansion> StepFitter::Fit(const StepTargets& sample,
                                                const KernelExpansion* later,
                                                const RandomStream& random,
                                                ProgressMonitor& monitor) {
  KTD_ASSIGN_OR_RETURN(Candidate best, Try(tuning_, sample, later, random, monitor));
  if (later == nullptr && sample.features.count() > 1) {
    KTD_ASSIGN_OR_RETURN(best, Try(tuning_, sample, &best.expansion, random, monitor));
  }
  const int trials = later == nullptr ? kTrialsFromScratch : rest_-- > 0 ? 0 : 1;
  return Improve(std::move(best), trials, sample, later, random, monitor);
}

absl::StatusOr<KernelExpansion> StepFitter::FitAlone(const StepTargets& sample,
                                                     const KernelExpansion& guide,
                                                     const RandomStream& random,
                                                     ProgressMonitor& monitor) {
  ridge_ = kSteadyRidge;
  KTD_ASSIGN_OR_RETURN(Candidate first, Try(tuning_, sample, &guide, random, monitor));
  return Improve(std::move(first), kTrialsFromScratch, sample, &guide, random, monitor);
}

absl::StatusOr<KernelExpansion> StepFitter::Improve(Candidate best, int trials,
                                                    const StepTargets& sample,
                                                    const KernelExpansion* guide,
                                                    const RandomStream& random,
                                                    ProgressMonitor& monitor) {
  for (int trial = 0; trial < trials && !monitor.out_of_time(); ++trial) {
    const std::optional<Tuning> tuning = NextTrial(sample.features);
    if (!tuning) break;
    absl::StatusOr<Candidate> rival =
        Try(*tuning, sample, guide != nullptr ? guide : &best.expansion, random, monitor);
    KTD_RETURN_IF_ERROR(rival.status());
    if (rival->squared_error < kRequiredGain * best.squared_error) {
      tuning_ = *tuning;
      failures_ = 0;
      // Any other change that helped is tried again; this one would only be undone.
      if (change_ % kChangeCount == kOtherTrend) ++change_;
      best = *std::move(rival);
    } else {
      ++change_;
      ++failures_;
    }
  }
  return std::move(best.expansion);
}

std::optional<StepFitter::Tuning> StepFitter::NextTrial(const Columns& features) {
  const size_t feature_count = features.count();
  const double first_factor = FirstBandwidthFactor(*options_.kernel);
  for (; failures_ < kChangeCount; ++change_, ++failures_) {
    Tuning trial = tuning_;
    const int change = change_ % kChangeCount;
    bool applies = !options_.bandwidth;
    if (change == kSharper || change == kRounder) {
      trial.anisotropy += change == kSharper ? kAnisotropyStep : -kAnisotropyStep;
      applies &= feature_count > 1 && trial.anisotropy > 0 && trial.anisotropy < 1;
    } else if (change == kWider || change == kNarrower) {
      trial.bandwidth_factor *= change == kWider ? kBandwidthStep : 1 / kBandwidthStep;
      applies &=
          std::abs(std::log(trial.bandwidth_factor / first_factor)) < std::log(kBandwidthLeeway);
    } else {
      trial.trend_degree = 3 - trial.trend_degree;
      // On dependent features a quadratic is steep off the data, which would mislead the metric.
      applies = TrendTermCount(2, feature_count) <= size_.centres / 2 && VaryFreely(features);
    }
    if (applies) return trial;
  }
  failures_ = 0;
  rest_ = next_rest_;
  next_rest_ *= 2;
  return std::nullopt;
}

absl::StatusOr<StepFitter::Candidate> StepFitter::Try(const Tuning& tuning,
                                                      const StepTargets& sample,
                                                      const KernelExpansion* guide,
                                                      const RandomStream& random,
                                                      ProgressMonitor& monitor) const {
  const Columns& features = sample.features;
  BasisOptions options{.shape = *options_.kernel,
                       .centre_count = size_.centres,
                       .bandwidth_factor = tuning.bandwidth_factor,
                       .trend_degree = tuning.trend_degree};
  Metric metric;
  if (options_.bandwidth) {
    options.bandwidth = options_.bandwidth->initial;
  } else {
    metric = KernelMetric(sample, guide, tuning.anisotropy);
  }
  const std::vector<double> weights = RowWeights(sample, size_.most_usual_value);
  const KernelBasis basis(features, std::move(metric), options, random,
                          Importance(sample.curvatures, weights));
  Candidate candidate;
  KTD_ASSIGN_OR_RETURN(candidate.expansion,
                       Regress(basis, sample, weights, ridge_, smoothing_, monitor));
  if (!CheckExpansion(candidate.expansion).ok()) {
    return absl::FailedPreconditionError(
        "training diverged: the values are too large to represent");
  }
  candidate.squared_error =
      SquaredError(ExpansionEvaluator(candidate.expansion, size_.precision), sample, weights);
  return candidate;
}

}  // namespace kerneltd
