// Within a batch the new kernels are summed literally. At its end they are replaced by the
// combination of the dictionary's kernels that has the same values at its centres, which for equal
// bandwidths is the orthogonal projection in the kernel's own Hilbert space.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

#include "core/kernels/column_products.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/kernel_sum.h"
#include "core/kernels/neighbour_search.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/online/growing_sum.h"
#include "core/solvers/symmetric_matrix.h"
#include "core/support/mean.h"

namespace kerneltd {
namespace {

// Each narrowing costs a factorisation, so it goes in steps of this ratio.
constexpr double kNarrowing = std::numbers::sqrt2;
// Kernels narrower than this many times the distance between centres would leave gaps. Laplace
// kernels have a point at the top, and need to overlap more.
constexpr double kGaussianOverlap = 1.3;
constexpr double kLaplaceOverlap = 8;
// On the Gram matrix's diagonal of ones: enough to factorise it whatever the bandwidth.
constexpr double kRidge = 1e-8;

double MeanSpacing(const Columns& centres) {
  Neighbours nearest;
  NeighbourSearch(centres).Find(centres, 2, nearest);
  double sum = 0;
  for (const double square : nearest.squared_distances) sum += std::sqrt(square);
  return sum / static_cast<double>(centres.rows());
}

class DictionarySum final : public GrowingSum {
 public:
  DictionarySum(const FeatureSpace& space, Design design) : GrowingSum(space, std::move(design)) {
    iterate_.metric = AxisMetric(space.box, design_.units);
    SliceRows(space.pilot.features, 0, std::min(design_.max_centres, space.pilot.features.rows()),
              points_);
    ApplyMetric(iterate_.metric, points_, centres_);
    narrowest_ = MeanSpacing(centres_) *
                 (design_.shape == KernelShape::kGaussian ? kGaussianOverlap : kLaplaceOverlap);
    iterate_.weights.resize(centres_.rows() * design_.output_count);
    average_ = iterate_.weights;
    draws_.resize(design_.output_count);
  }

  void Begin(const TransitionBatch& batch, std::span<const double> bandwidths) override {
    batch_ = &batch;
    const double wanted = std::max(bandwidths.back(), narrowest_);
    if (!dictionary_) {
      Narrow(wanted);
    } else if (wanted < bandwidth_ / (design_.exact_bandwidths ? 1 : kNarrowing)) {
      Narrow(std::max(std::min(wanted, bandwidth_ / kNarrowing), narrowest_));
    }
    ApplyMetric(iterate_.metric, batch.features, points_);
    ScatteredCentres fresh{Flatten(points_), std::vector<double>(batch.rows(), bandwidth_)};
    for (size_t row = 0; design_.exact_bandwidths && row < batch.rows(); ++row) {
      fresh.bandwidths[row] =
          std::max(bandwidths[std::min(row, bandwidths.size() - 1)], narrowest_);
    }
    const KernelSum kernels(design_.shape, fresh);
    kernels.Matrix(points_, among_states_);
    kernels.Matrix(centres_, at_centres_);

    const ExpansionEvaluator evaluator(iterate_);
    state_values_.Resize(1, batch.rows());
    if (design_.exact_bandwidths) {
      evaluator.EvaluateLevels(batch.features, batch.outputs, 1, state_values_);
    } else {
      // Between equal kernels, the new ones at the centres are the centres' at the new states.
      for (size_t row = 0; row < batch.rows(); ++row) {
        const std::span<const double> own = at_centres_[row];
        state_values_[0][row] = std::transform_reduce(
            own.begin(), own.end(), &iterate_.weights[batch.outputs[row] * own.size()], 0.0);
      }
    }
    if (design_.bootstraps) {
      evaluator.EvaluateLevels(batch.next.features, batch.next.levels, design_.action_count,
                               next_values_);
    }
    if (UpdatesNextStates()) {
      ApplyMetric(iterate_.metric, batch.next.features, points_);
      kernels.Matrix(points_, at_next_);
    }
    added_.Resize(design_.output_count, centres_.rows());
    std::fill_n(added_.data(), iterate_.weights.size(), 0.0);
  }

  void ReadNext(size_t row, std::span<double> action_values) const override {
    for (size_t action = 0; action < action_values.size(); ++action) {
      action_values[action] = next_values_[action][row];
    }
  }

  Reading Read(size_t row) const override {
    // The centres are themselves draws, so their mean kernel is the density.
    const std::span<const double> kernels = at_centres_[row];
    const double density = Mean(kernels);
    return {state_values_[0][row], density * draws_[batch_->outputs[row]]};
  }

  void Add(size_t row, double weight) override {
    const int output = batch_->outputs[row];
    ++draws_[output];
    AddScaled(at_centres_[row], weight, 0, added_[output]);
    AddToLaterRows(row, weight, among_states_[row], batch_->outputs, output, state_values_[0]);
    if (!UpdatesNextStates()) return;
    AddToLaterRows(row, weight, at_next_[row], batch_->next.levels, output / design_.action_count,
                   next_values_[output % design_.action_count]);
  }

  void End() override {
    CholeskySolve(factor_, added_);
    for (size_t i = 0; i < iterate_.weights.size(); ++i) iterate_.weights[i] += added_.data()[i];
  }

 private:
  // Otherwise next states keep their values from the start of the batch, which has the same fixed
  // point.
  bool UpdatesNextStates() const { return design_.bootstraps && design_.exact_bandwidths; }

  static void AddToLaterRows(size_t row, double weight, std::span<const double> kernels,
                             std::span<const int> keys, int key, std::span<double> values) {
    for (size_t later = row + 1; later < values.size(); ++later) {
      values[later] += (keys[later] == key ? weight : 0) * kernels[later];
    }
  }

  void Narrow(double bandwidth) {
    bandwidth_ = bandwidth;
    const std::optional<KernelSum> before = std::move(dictionary_);
    ScatteredCentres centres{Flatten(centres_), std::vector<double>(centres_.rows(), bandwidth)};
    dictionary_.emplace(design_.shape, centres);
    iterate_.centres = std::move(centres);
    Columns gram;
    dictionary_->Matrix(centres_, gram);
    for (size_t centre = 0; centre < gram.rows(); ++centre) gram[centre][centre] += kRidge;
    factor_ = CholeskyFactor(std::move(gram)).value();
    if (!before) return;
    for (std::vector<double>* weights : {&iterate_.weights, &average_}) {
      before->Sum(centres_, *weights, added_);
      CholeskySolve(factor_, added_);
      *weights = Flatten(added_);
    }
  }

  Columns centres_;
  double narrowest_ = 0;
  double bandwidth_ = 0;
  std::optional<KernelSum> dictionary_;
  Columns factor_;
  // For each output.
  std::vector<double> draws_;

  const TransitionBatch* batch_ = nullptr;
  Columns points_;

  // A column for each of the batch's kernels.
  Columns among_states_;
  Columns at_next_;
  Columns at_centres_;
  // The sum so far at the batch's rows, and what the batch has added at the centres.
  Columns state_values_;
  Columns next_values_;
  Columns added_;
};

}  // namespace

std::unique_ptr<GrowingSum> MakeDictionarySum(const FeatureSpace& space,
                                              GrowingSum::Design design) {
  return std::make_unique<DictionarySum>(space, std::move(design));
}

}  // namespace kerneltd
