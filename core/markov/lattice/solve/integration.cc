#include "core/markov/lattice/solve/integration.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "core/kernels/tents/tent_sum.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// A batch of this many stays in the second-level cache.
constexpr double kBatchOutcomes = 4096;
// Summed over a matrix's layers.
constexpr size_t kMostEntries = 40'000'000;
// Outcomes with no value may have this chance, which is about that of the tails that are cut off.
constexpr double kNegligibleChance = 1e-8;

// Calls `visit(row, first, last)` with each row's outcomes.
template <typename Visit>
void VisitRows(const Outcomes& outcomes, size_t rows, Visit visit) {
  for (size_t row = 0, first = 0, last = 0; row < rows; ++row, first = last) {
    while (last < outcomes.rows.size() && outcomes.rows[last] == row) ++last;
    visit(row, first, last);
  }
}

// Shares the chance of outcomes that are not finite among the rest, and gives each row's.
std::vector<double> DropUndefined(size_t rows, Outcomes& outcomes) {
  std::vector<double> lost(rows);
  for (size_t i = 0; i < outcomes.values.count(); ++i) {
    const std::span<double> values = outcomes.values[i];
    for (size_t point = 0; point < values.size(); ++point) {
      if (std::isfinite(values[point])) continue;
      lost[outcomes.rows[point]] += std::exchange(outcomes.chances[point], 0);
      values[point] = 0;
    }
  }
  if (std::ranges::max(lost) == 0) return lost;
  for (size_t point = 0; point < outcomes.rows.size(); ++point) {
    outcomes.chances[point] /= std::max(1 - lost[outcomes.rows[point]], kNegligibleChance);
  }
  return lost;
}

}  // namespace

Integration Integration::OfBlock(const Analysis& analysis, const Lattice& lattice, size_t block,
                                 Meter& meter) {
  Integration made(analysis, analysis.block_plans[block], lattice.quadrature_level, meter);
  for (size_t feature : analysis.parts.blocks[block].features) {
    made.sources_.axes.push_back(lattice.features[0].axes[feature]);
  }
  made.variables_ = analysis.parts.blocks[block].variables;
  for (size_t variable : made.variables_) {
    made.ranges_.push_back(lattice.domain.range[variable]);
    made.targets_.axes.push_back(lattice.variables[variable].axis());
  }
  return made;
}

Integration Integration::OfReward(const Analysis& analysis, const Lattice& lattice, size_t term,
                                  Meter& meter) {
  Integration made(analysis, analysis.reward_plans[term], lattice.quadrature_level, meter);
  made.sources_ = lattice.features[term + 1];
  return made;
}

absl::StatusOr<Outcomes> Integration::Run(int step, size_t first, size_t count) const {
  return Quadrature{plan_, analysis_.programs().noise, analysis_.reaches, level_, targets_.axes}
      .Run(step, NodesOf(sources_, first, count));
}

absl::Status Integration::ChooseBatches(int step) {
  if (outcomes_per_row_ > 0) return absl::OkStatus();
  const size_t rows = sources_.size();
  // Trying a few rows shows how many outcomes they have.
  constexpr size_t kTrials = 3;
  double most = 1;
  for (size_t trial = 1; trial <= std::min(kTrials, rows); ++trial) {
    KTD_ASSIGN_OR_RETURN(const Outcomes outcomes, Run(step, (rows - 1) * (2 * trial - 1) / 7, 1));
    most = std::max<double>(most, outcomes.rows.size());
    outcomes_per_row_ += static_cast<double>(outcomes.rows.size()) / std::min(kTrials, rows);
    KTD_RETURN_IF_ERROR(meter_.monitor().Check());
  }
  batches_ = {rows, static_cast<size_t>(std::max(kBatchOutcomes / most, 1.0))};
  meter_.CountSamples(static_cast<uint64_t>(outcomes_per_row_ * rows));
  return absl::OkStatus();
}

absl::Status Integration::ForEachBatch(int step, Consumer consume) {
  double outcome_work = 20 + plan_.stages.back().program.size() / 2.0;
  if (!targets_.axes.empty()) outcome_work += 8 << std::ranges::count_if(targets_.axes, IsCurved);
  std::atomic<bool> exact = exact_;
  const absl::Status status = meter_.ForEach(
      batches_.parts(), outcome_work * outcomes_per_row_ * batches_.count,
      [&](size_t batch) -> absl::Status {
        KTD_ASSIGN_OR_RETURN(Outcomes outcomes,
                             Run(step, batches_.first(batch), batches_.size_of(batch)));
        if (!outcomes.exact) exact = false;
        return consume(batch, outcomes);
      });
  exact_ = exact;
  return status;
}

absl::Status Integration::Means(int step, std::span<double> means) {
  KTD_RETURN_IF_ERROR(ChooseBatches(step));
  return ForEachBatch(step, [&](size_t batch, Outcomes& outcomes) {
    const std::vector<double> lost = DropUndefined(batches_.size_of(batch), outcomes);
    VisitRows(outcomes, lost.size(), [&](size_t row, size_t first, size_t last) {
      const double mean = Dot(std::span(outcomes.chances).subspan(first, last - first),
                              outcomes.values[0].subspan(first));
      means[batches_.first(batch) + row] =
          lost[row] > kNegligibleChance ? std::numeric_limits<double>::quiet_NaN() : mean;
    });
    return absl::OkStatus();
  });
}

void Integration::MarkFlaws(Outcomes& outcomes, std::span<Flaws> flaws) const {
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (!analysis_.spec().state[variables_[i]].integer) continue;
    for (double& value : outcomes.values[i]) value = IsWhole(value) ? Nearest(value) : kInfinity;
  }
  const std::vector<double> lost = DropUndefined(flaws.size(), outcomes);
  for (size_t row = 0; row < flaws.size(); ++row) {
    if (lost[row] > kNegligibleChance) flaws[row] |= kUndefined;
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    const std::span<const double> values = outcomes.values[i];
    for (size_t point = 0; point < values.size(); ++point) {
      if (ranges_[i].Contains(values[point]) || outcomes.chances[point] == 0) continue;
      flaws[outcomes.rows[point]] |= EndPassed(variables_[i], ranges_[i], values[point]);
    }
  }
}

SparseMatrix Integration::Scatter(const Outcomes& outcomes, size_t rows) const {
  Places places(outcomes.rows.size());
  std::vector<size_t> layer_of_axis;
  size_t layers = 1;
  for (size_t axis = 0; axis < targets_.axes.size(); ++axis) {
    places.Locate(targets_, axis, outcomes.values[axis]);
    layer_of_axis.push_back(IsCurved(targets_.axes[axis]) ? layers++ : 0);
  }
  SparseMatrix matrix{.layers = std::vector<std::vector<double>>(layers)};
  RowBuilder builder(matrix);
  VisitRows(outcomes, rows, [&](size_t /*row*/, size_t first, size_t last) {
    for (size_t point = first; point < last; ++point) {
      places.ForCorners(point, [&](size_t node, double share, size_t upper) {
        double* weights = builder.Add(node);
        const double weight = share * outcomes.chances[point];
        weights[0] += weight;
        for (size_t k = 0; k < places.between.size(); ++k) {
          const Places::Between& between = places.between[k];
          const size_t layer = layer_of_axis[between.axis];
          if (layer > 0) weights[layer] += weight * between.stencils[point].bends[upper >> k & 1];
        }
      });
    }
    builder.EndRow();
  });
  return matrix;
}

absl::StatusOr<TransitionMatrix> Integration::Transitions(int step) {
  KTD_RETURN_IF_ERROR(ChooseBatches(step));
  TransitionMatrix matrix{.flaws = std::vector<Flaws>(batches_.count)};
  std::vector<SparseMatrix> parts(batches_.parts());
  std::atomic<size_t> entries = 0;
  const absl::Status too_large = absl::ResourceExhaustedError("a step leads to too many nodes");
  KTD_RETURN_IF_ERROR(ForEachBatch(step, [&](size_t batch, Outcomes& outcomes) {
    if (entries > kMostEntries) return too_large;
    const size_t rows = batches_.size_of(batch);
    MarkFlaws(outcomes, std::span(matrix.flaws).subspan(batches_.first(batch), rows));
    parts[batch] = Scatter(outcomes, rows);
    entries += parts[batch].columns.size() * parts[batch].layers.size();
    return absl::OkStatus();
  }));
  if (entries > kMostEntries) return too_large;
  matrix.weights = Stack(std::move(parts));
  return matrix;
}

}  // namespace kerneltd::lattice
