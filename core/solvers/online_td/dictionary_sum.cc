// Within a batch the new kernels are summed literally. At its end they are replaced by the
// combination of the dictionary's kernels that has the same values at its centres, which for equal
// bandwidths is the orthogonal projection in the kernel's own Hilbert space.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/scattered/kernel_sum.h"
#include "core/linalg/column_products.h"
#include "core/solvers/online_td/sum_on_dictionary.h"
#include "core/support/mean.h"

namespace kerneltd {
namespace {

// On the Gram matrix's diagonal of ones: enough to factorise it whatever the bandwidth.
constexpr double kRidge = 1e-8;

class DictionarySum final : public SumOnDictionary {
 public:
  DictionarySum(const FeatureSpace& space, const Design& design)
      : SumOnDictionary(space, design, kRidge), draws_(design.output_count) {}

  void Begin(const TransitionBatch& batch, std::span<const double> bandwidths) override {
    batch_ = &batch;
    if (Narrows(bandwidths.back())) Narrow(bandwidths.back());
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

  void ReadNext(size_t row, std::span<double> action_values) override {
    for (size_t action = 0; action < action_values.size(); ++action) {
      action_values[action] = next_values_[action][row];
    }
  }

  Reading Read(size_t row) override {
    // The centres are themselves draws, so their mean kernel is the density.
    const std::span<const double> kernels = at_centres_[row];
    const double density = Mean(kernels);
    return {state_values_[0][row], density * draws_[batch_->outputs[row]]};
  }

  void Add(size_t row, double step, double difference) override {
    const double weight = step * difference;
    const int output = batch_->outputs[row];
    ++draws_[output];
    AddScaled(at_centres_[row], weight, 0, added_[output]);
    AddToLaterRows(row, weight, among_states_[row], batch_->outputs, output, state_values_[0]);
    if (!UpdatesNextStates()) return;
    AddToLaterRows(row, weight, at_next_[row], batch_->next.levels, output / design_.action_count,
                   next_values_[output % design_.action_count]);
  }

  void End() override {
    Project(added_);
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
  return std::make_unique<DictionarySum>(space, design);
}

}  // namespace kerneltd
