#include "core/solvers/least_squares/fixed_point/basis_tuning.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/least_squares/kernel_metric.h"
#include "core/solvers/least_squares/kernel_regression.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Trials are small, since there are dozens. What suits them carries over to a larger basis, because
// the bandwidths and the ridge are relative.
constexpr size_t kMaxTrialPoints = 2048;
constexpr size_t kMaxTrialCentres = 192;
constexpr size_t kMaxOutputs = 8;
constexpr size_t kGradientPoints = 256;
constexpr size_t kRanks[] = {1, 2, 3, 5, 8, 64};
constexpr double kBandwidthStep = 1.6;
constexpr double kRidgeStep = 100;
constexpr int kMaxMoves = 3;
constexpr double kLeastRidge = 1e-14;

class Tuner {
 public:
  Tuner(const Columns& features, const Columns& targets, const RandomStream& random,
        ProgressMonitor& monitor)
      : random_(random), monitor_(monitor) {
    // The outputs in use wherever the most widely used one is.
    const auto unused = [&](size_t output) {
      return std::ranges::count_if(targets[output],
                                   [](double target) { return std::isnan(target); });
    };
    size_t widest = 0;
    for (size_t output = 1; output < targets.count(); ++output) {
      if (unused(output) < unused(widest)) widest = output;
    }
    std::vector<size_t> rows;
    for (size_t row = 0; row < targets.rows() && rows.size() < kMaxTrialPoints; ++row) {
      if (!std::isnan(targets[widest][row])) rows.push_back(row);
    }
    for (size_t output = 0; output < targets.count(); ++output) {
      const auto used = [&](size_t row) { return !std::isnan(targets[output][row]); };
      if (std::ranges::all_of(rows, used)) outputs_.push_back(output);
    }
    // An even choice of them.
    const size_t stride = (outputs_.size() + kMaxOutputs - 1) / kMaxOutputs;
    Columns chosen((outputs_.size() + stride - 1) / stride, targets.rows());
    for (size_t i = 0; i < chosen.count(); ++i) {
      outputs_[i] = outputs_[i * stride];
      std::ranges::copy(targets[outputs_[i]], chosen[i].begin());
    }
    outputs_.resize(chosen.count());
    const std::span<const size_t> training = std::span(rows).first(rows.size() * 3 / 4);
    const std::span<const size_t> held_out = std::span(rows).subspan(training.size());
    SelectRows(features, training, features_);
    SelectRows(chosen, training, targets_);
    SelectRows(features, held_out, held_features_);
    SelectRows(chosen, held_out, held_targets_);
  }

  bool has_enough_points() const { return features_.rows() >= 32; }
  const BasisTuning& best() const { return best_; }

  // Returns whether `candidate` is the best so far.
  absl::StatusOr<bool> Try(BasisTuning candidate) {
    KTD_RETURN_IF_ERROR(monitor_.Check());
    BasisOptions options = candidate.options;
    options.centre_count = std::min({options.centre_count, kMaxTrialCentres, features_.rows() / 3});
    const KernelBasis basis(features_, candidate.metric, options, random_);
    Columns coefficients;
    KernelRegression(basis, features_, candidate.ridge).Fit(targets_, coefficients);
    const KernelExpansion expansion = basis.Expansion(coefficients);
    Columns predicted;
    ExpansionEvaluator(expansion).Evaluate(held_features_, predicted);
    double error = 0;
    for (size_t i = 0; i < predicted.count() * predicted.rows(); ++i) {
      error += std::pow(predicted.data()[i] - held_targets_.data()[i], 2);
    }
    if (least_error_ < kInfinity && !(error < least_error_)) return false;
    least_error_ = std::isnan(error) ? kInfinity : error;
    best_ = std::move(candidate);
    return true;
  }

  absl::Status TryMetrics(const KernelExpansion& fit) {
    Columns sample;
    SliceRows(features_, 0, std::min(kGradientPoints, features_.rows()), sample);
    Columns gradients(sample.count(), sample.rows() * outputs_.size());
    const ExpansionEvaluator evaluator(fit);
    Columns gradient;
    for (size_t k = 0; k < outputs_.size(); ++k) {
      evaluator.Gradient(sample, static_cast<int>(outputs_[k]), gradient);
      for (size_t i = 0; i < sample.count(); ++i) {
        std::ranges::copy(gradient[i], &gradients[i][k * sample.rows()]);
      }
    }
    BasisTuning candidate = best_;
    for (size_t rank : kRanks) {
      candidate.metric = GradientMetric(features_, gradients, rank);
      KTD_RETURN_IF_ERROR(Try(candidate).status());
      if (rank >= sample.count()) break;
    }
    return absl::OkStatus();
  }

  // Scales one setting by `step` for as long as that helps, and otherwise by its inverse.
  template <typename Scale>
  absl::Status Search(double step, Scale scale) {
    for (double factor : {step, 1 / step}) {
      int moves = 0;
      for (; moves < kMaxMoves; ++moves) {
        BasisTuning candidate = best_;
        scale(candidate, factor);
        KTD_ASSIGN_OR_RETURN(const bool better, Try(std::move(candidate)));
        if (!better) break;
      }
      if (moves > 0) break;
    }
    return absl::OkStatus();
  }

 private:
  RandomStream random_;
  ProgressMonitor& monitor_;
  std::vector<size_t> outputs_;
  Columns features_;
  Columns targets_;
  Columns held_features_;
  Columns held_targets_;
  BasisTuning best_;
  double least_error_ = kInfinity;
};

}  // namespace

absl::StatusOr<BasisTuning> TuneBasis(BasisTuning tuning, const Columns& features,
                                      const Columns& targets, const KernelExpansion& fit,
                                      const RandomStream& random, ProgressMonitor& monitor) {
  Tuner tuner(features, targets, random, monitor);
  if (!tuner.has_enough_points()) return tuning;
  KTD_RETURN_IF_ERROR(tuner.Try(tuning).status());
  if (!tuning.options.bandwidth) {
    if (features.count() > 1) KTD_RETURN_IF_ERROR(tuner.TryMetrics(fit));
    KTD_RETURN_IF_ERROR(tuner.Search(kBandwidthStep, [](BasisTuning& trial, double factor) {
      trial.options.bandwidth_factor *= factor;
    }));
  }
  KTD_RETURN_IF_ERROR(tuner.Search(kRidgeStep, [](BasisTuning& trial, double factor) {
    trial.ridge = std::max(trial.ridge * factor, kLeastRidge);
  }));
  return tuner.best();
}

}  // namespace kerneltd
