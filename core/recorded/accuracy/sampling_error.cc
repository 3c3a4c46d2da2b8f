#include "core/recorded/accuracy/sampling_error.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/sampling/random_stream.h"
#include "core/support/mean.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The error often has one degree of freedom, the level of the values. With this many resamplings
// and this factor, it then exceeds three times its estimate in one record of 500.
constexpr int kResamplings = 8;
constexpr double kSafetyFactor = 1.5;
// A part can go astray where the whole does not, so none counts for more than this many times the
// median distance.
constexpr double kMostMedians = 4;
// A part of this many rows errs in the same ways as a larger one, in a small share of the time.
constexpr size_t kEnoughRows = 1 << 14;
// A table must keep all its states, so a row that is left out keeps this share of its weight.
constexpr double kLeftOutWeight = 1e-6;
// With no discount, chance may make a loop pay for ever, which says nothing of the error. Such a
// stay is solved as a very long one, and shows as values that have grown this many times.
constexpr double kEndlessGrowth = 1000;

// Each row is taken by a chance of its own, since the order of a file may follow its outcomes.
RecordedRows RandomPart(const RecordedRows& rows, size_t action_count, double share,
                        const RandomStream& random) {
  std::vector<size_t> taken;
  const double gap_scale = 1 / std::log1p(-share);
  for (size_t row = 0;; ++row) {
    row += static_cast<size_t>(gap_scale * std::log(UniformFromBits(random.Bits(taken.size()))));
    if (row >= rows.size()) break;
    taken.push_back(row);
  }
  rows.AddMissingActions(action_count, taken);
  return rows.Select(taken);
}

// A row of a table stands for n observations, and twice a random half of them is n +- sqrt(n).
RecordedRows HalfOfTable(RecordedRows rows, bool counted, const RandomStream& random) {
  rows.weights.resize(rows.size(), 1);
  for (size_t row = 0; row < rows.size(); ++row) {
    const double deviation = counted ? 1 / std::sqrt(rows.weights[row]) : 1;
    const double sign = random.Bits(row) % 2 == 0 ? 1 : -1;
    rows.weights[row] *= std::max(1 + sign * deviation, kLeftOutWeight);
  }
  return rows;
}

double LowerMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

absl::StatusOr<double> SamplingError(const Record& record, const RecordedRows& rows,
                                     const RecordFit& fit, Refit refit) {
  using enum TransitionTable::Weights;
  const TransitionTable* table = record.listing;
  if (table != nullptr && table->weights() == kProbabilities) return 0.0;
  const auto wanted = static_cast<double>(std::max(kEnoughRows, fit.rows_needed));
  const double share =
      table != nullptr ? 0.5 : std::min(wanted / static_cast<double>(rows.size()), 0.5);
  const double size = ChangeFrom(nullptr, fit);
  std::vector<double> distances;
  std::vector<double> shifts;
  for (int i = 0; i < kResamplings; ++i) {
    const RandomStream random = record.random.Substream(Record::kResampling).Substream(i);
    KTD_ASSIGN_OR_RETURN(
        const std::optional<RecordFit> other,
        refit(table != nullptr ? HalfOfTable(rows, table->weights() == kCounts, random)
                               : RandomPart(rows, record.action_count, share, random)));
    if (!other) continue;
    const double distance = ChangeFrom(&fit, *other);
    if (record.discount == 1 && distance > kEndlessGrowth * size) continue;
    distances.push_back(distance);
    shifts.push_back(Mean(other->probe_values) - Mean(fit.probe_values));
  }
  if (distances.empty()) return size;
  const double farthest = kMostMedians * LowerMedian(distances);
  for (double& distance : distances) distance = std::min(distance, farthest);
  const double scatter = kSafetyFactor * std::sqrt(share / (1 - share)) * PowerMean(distances, 2);
  const double bias = LowerMedian(shifts) / (1 / std::sqrt(share) - 1);
  return std::max(scatter, bias);
}

}  // namespace kerneltd
