// A new Gaussian is noted by its values at the dictionary's centres, g_j(x), which reading the sum
// at x has just computed. The notes are projected onto the dictionary only once the steps since the
// last time add up to something, which is ever more seldom. Until then a state reads them as
//
//   sum_j note_j g_j(x) / sum_j g_j(x)^2,
//
// which has the same peak and is a little wider, so that long steps cannot pile up unseen. That
// does not change the fixed point.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/scattered/gaussian_row.h"
#include "core/linalg/column_products.h"
#include "core/solvers/online_td/sum_on_dictionary.h"

namespace kerneltd {
namespace {

// On the Gram matrix's diagonal of ones. Less would magnify the errors of single precision.
constexpr double kRidge = 1e-4;
// The notes wait until they have moved a typical value this share of the way to its target.
constexpr double kLongestWait = 0.5;
// Keeps a state far from every centre from magnifying the notes of the nearest.
constexpr double kLeastSquares = 0.25;
// The unit grows when a new kernel's weight is this many of it, far short of overflowing.
constexpr double kLargestInUnits = 1e6;

class DeferredSum final : public SumOnDictionary {
 public:
  DeferredSum(const FeatureSpace& space, Design design)
      : SumOnDictionary(space, std::move(design), kRidge), outputs_(design_.output_count) {}

  void Begin(const TransitionBatch& batch, std::span<const double> bandwidths) override {
    batch_ = &batch;
    if (Narrows(bandwidths.back())) {
      Settle();
      Narrow(bandwidths.back());
      gaussians_.emplace(centres_, bandwidth_);
      for (size_t output = 0; output < outputs_.size(); ++output) Reload(output);
    }
    ApplyMetric(iterate_.metric, batch.features, points_);
    if (design_.bootstraps) ApplyMetric(iterate_.metric, batch.next.features, next_points_);
  }

  void ReadNext(size_t row, std::span<double> action_values) override {
    const Output* output = &outputs_[batch_->next.levels[row] * action_values.size()];
    for (size_t action = 0; action < action_values.size(); ++action) {
      const GaussianRow::Weights& weights = output[action].weights;
      const double settled = action == 0 ? gaussians_->MoveTo(next_points_, row, weights)
                                         : gaussians_->Sum(weights).weighted;
      action_values[action] = Value(settled, gaussians_->Sum(output[action].notes));
    }
  }

  Reading Read(size_t row) override {
    const Output& output = outputs_[batch_->outputs[row]];
    const double settled = gaussians_->MoveTo(points_, row, output.weights);
    const GaussianRow::Sums noted = gaussians_->Sum(output.notes);
    // The centres are themselves draws, so their mean kernel is the density.
    density_ = noted.plain / static_cast<double>(centres_.rows());
    return {Value(settled, noted), density_ * output.draws};
  }

  void Add(size_t row, double step, double difference) override {
    const double weight = step * difference;
    if (std::abs(weight) > kLargestInUnits * unit_) {
      Settle();
      unit_ = std::abs(weight);
      for (size_t output = 0; output < outputs_.size(); ++output) Reload(output);
    }
    Output& output = outputs_[batch_->outputs[row]];
    ++output.draws;
    if (weight == 0) return;
    output.wait += step * density_;
    gaussians_->AddTo(output.notes, static_cast<float>(weight / unit_));
  }

  void End() override { ProjectNotes(kLongestWait); }
  void Settle() override { ProjectNotes(0); }

 private:
  // In `unit_`, which keeps values of any size within single precision.
  struct Output {
    GaussianRow::Weights weights;
    GaussianRow::Weights notes;
    double draws = 0;
    double wait = 0;
  };

  double Value(double settled, const GaussianRow::Sums& noted) const {
    return unit_ * (settled + noted.weighted / std::max<double>(noted.squares, kLeastSquares));
  }

  std::span<double> Weights(size_t output) {
    return {&iterate_.weights[output * centres_.rows()], centres_.rows()};
  }

  void Reload(size_t index) {
    Output& output = outputs_[index];
    output.weights = output.notes = gaussians_->Zeros();
    output.wait = 0;
    if (unit_ == 0) return;
    std::ranges::transform(Weights(index), output.weights.begin(),
                           [&](double weight) { return static_cast<float>(weight / unit_); });
  }

  void ProjectNotes(double longest_wait) {
    Columns notes(1, centres_.rows());
    for (size_t output = 0; output < outputs_.size(); ++output) {
      if (outputs_[output].wait <= longest_wait) continue;
      std::copy_n(outputs_[output].notes.begin(), notes.rows(), notes.data());
      Project(notes);
      AddScaled(notes[0], unit_, 0, Weights(output));
      Reload(output);
    }
  }

  std::optional<GaussianRow> gaussians_;
  std::vector<Output> outputs_;
  double unit_ = 0;

  const TransitionBatch* batch_ = nullptr;
  Columns points_;
  Columns next_points_;
  // At the row last read.
  double density_ = 0;
};

}  // namespace

std::unique_ptr<GrowingSum> MakeDeferredSum(const FeatureSpace& space, GrowingSum::Design design) {
  return std::make_unique<DeferredSum>(space, std::move(design));
}

}  // namespace kerneltd
