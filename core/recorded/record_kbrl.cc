// KBRL on recorded rows, pooled at ever more centres.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/recorded/record_learner.h"
#include "core/recorded/recorded_cells.h"
#include "core/solvers/anderson.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/distance.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kFewestCentres = 8;
constexpr size_t kRowsPerCell = 2;
// Of the values' own. Pooling again takes a pass over the rows, so a fair guess is left at that.
constexpr double kLeastGuessedSpread = 0.75;
// As a share of the values. A table of probabilities has no error but their rounding to floats.
constexpr double kTableRounding = 1e-7;

// Searches slow with each dimension until they look at every centre.
size_t MostCentres(size_t dimensions) {
  constexpr size_t kMost[] = {1 << 12, 1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12};
  return dimensions <= std::size(kMost) ? kMost[dimensions - 1]
                                        : std::max<size_t>(16384 / dimensions, 256);
}

double Spread(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return most - least;
}

// How finely to pool the rows.
struct Resolution {
  size_t centres = 0;
  std::optional<double> bandwidth;
  // Whether every distinct state is a centre, so that pooling blurs nothing.
  bool exhaustive = false;
};

class RecordKbrl final : public RecordLearner {
 public:
  RecordKbrl(const Record& record, const SolverOptions& options)
      : record_(record),
        rows_(record.rows),
        box_(record.box),
        probes_(record.probes),
        options_(options),
        units_(options.bandwidth ? std::vector<double>(box_.size(), 1) : record.units),
        cells_(record, units_),
        resolutions_(Resolutions()) {}

  size_t resolution_count() const override { return resolutions_.size(); }
  bool extrapolates() const override { return false; }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t index, const RecordFit* coarser,
                                                 Pacer& pacer) override {
    const Resolution& resolution = resolutions_[index];
    KTD_RETURN_IF_ERROR(pacer.Check());
    const Averager::Kernels kernels{*options_.kernel, units_, resolution.bandwidth,
                                    resolution.exhaustive};
    Averager averager = record_.Centres(resolution.centres, kernels);
    KTD_ASSIGN_OR_RETURN(const std::vector<uint32_t> nearest, cells_.Assign(averager, pacer));
    if (!record_.SuitsLattice(resolution.centres, kernels) && !resolution.exhaustive) {
      averager = Averager::OnPoints(CellMeans(averager.features(), nearest), kernels);
    }
    KTD_RETURN_IF_ERROR(pacer.Check());
    std::vector<double> values = coarser != nullptr
                                     ? BestValues(coarser->expansion, averager.features())
                                     : std::vector<double>(averager.size());
    const auto pool = [&] {
      return cells_.Pool(averager, nearest, resolution.exhaustive ? 1 : kRowsPerCell, values,
                         pacer);
    };
    KTD_ASSIGN_OR_RETURN(RecordedCells::Pooled pooled, pool());
    const double guessed_spread = Spread(values);
    const TransitionTable* listing = resolution.exhaustive ? record_.listing : nullptr;
    const double tolerance = listing != nullptr ? kTableTolerance : FiniteProblem::kTolerance;
    KTD_ASSIGN_OR_RETURN(const bool settled, pooled.problem.Solve(pacer, values, {}, tolerance));
    // A table is the record itself, so a coarser answer would only hide the fault.
    if (!settled && resolution.exhaustive && record_.discount == 1) return NeverEnds();
    if (!settled) return std::nullopt;
    // Standard errors from too flat a guess leave out the randomness of the next state.
    if (guessed_spread < kLeastGuessedSpread * Spread(values)) {
      KTD_ASSIGN_OR_RETURN(pooled, pool());
    }
    pacer.Count(rows_.size());
    std::vector<double> action_values = pooled.problem.Continuations(values, averager.size());
    record_.support.Demote(averager.features(), action_values);
    RecordFit fit{averager.Expansion(std::move(action_values))};
    KTD_RETURN_IF_ERROR(pacer.Check());
    fit.probe_values = BestValues(fit.expansion, probes_);
    fit.blur = resolution.exhaustive ? 0 : Blur(fit, coarser);
    if (listing != nullptr && listing->weights() == TransitionTable::Weights::kProbabilities) {
      fit.blur = kTableRounding * ChangeFrom(nullptr, fit);
      return fit;
    }
    KTD_ASSIGN_OR_RETURN(fit.noise, Noise(pooled, values, averager.Nearest(probes_), pacer));
    return fit;
  }

 private:
  std::vector<Resolution> Resolutions() const {
    const size_t finest = std::clamp<size_t>(rows_.size() / (kRowsPerCell * record_.action_count),
                                             2, MostCentres(box_.size()));
    if (options_.bandwidth) {
      const double bandwidth = At(*options_.bandwidth, rows_.size());
      return {{std::max<size_t>(finest / kGrowth, 1), 2 * bandwidth}, {finest, bandwidth}};
    }
    std::vector<Resolution> resolutions;
    const std::optional<size_t> table = record_.table_size;
    const Resolution whole{.centres = table.value_or(0), .exhaustive = true};
    if (record_.listing != nullptr || (table && *table <= finest / kRepeatsWhenExhaustive))
      return {whole};
    // Each resolution costs a pass over the rows, and a large record has no use for the coarsest.
    const auto coarsest = std::max(kFewestCentres, static_cast<size_t>(std::cbrt(rows_.size())));
    for (size_t count = finest; count >= coarsest || resolutions.size() < 2; count /= kGrowth) {
      resolutions.insert(resolutions.begin(), {std::max<size_t>(count, 1)});
    }
    if (table) resolutions.push_back(whole);
    return resolutions;
  }

  // Solves the problems that other records of this size might have given.
  absl::StatusOr<double> Noise(const RecordedCells::Pooled& pooled,
                               const std::vector<double>& values,
                               const std::vector<uint32_t>& probe_centres, Pacer& pacer) const {
    Columns shifts(kResamplings, pooled.standard_errors.size());
    record_.random.Substream(Record::kShifts).Normals(0, shifts);
    // The best of several noisy averages is too high, whichever way their noise goes. So with a
    // choice the last shifts are the first reversed, and what the two have in common is that bias.
    // Without a discount, shifts can make a loop pay for ever, which says nothing of the bias.
    const bool choices = record_.action_count > 1 && record_.discount < 1;
    if (choices) std::ranges::transform(shifts[0], shifts[kResamplings - 1].begin(), std::negate());
    const auto at_probes = [&](const std::vector<double>& all) {
      std::vector<double> some;
      for (const uint32_t centre : probe_centres) some.push_back(all[centre]);
      return some;
    };
    const std::vector<double> usual = at_probes(values);
    std::vector<double> distances;
    std::vector<double> bias(usual.size());
    for (int i = 0; i < kResamplings; ++i) {
      std::ranges::transform(shifts[i], pooled.standard_errors, shifts[i].begin(),
                             std::multiplies());
      KTD_ASSIGN_OR_RETURN(const auto resampled,
                           SolveResampled(record_, pooled.problem, values, shifts[i], pacer));
      if (!resampled) continue;
      const std::vector<double> moved = at_probes(*resampled);
      distances.push_back(Distance(moved, usual));
      if (!choices || (i != 0 && i != kResamplings - 1)) continue;
      for (size_t probe = 0; probe < bias.size(); ++probe) {
        bias[probe] += (moved[probe] - usual[probe]) / 2;
      }
    }
    return NoiseFrom(distances, usual) + kNoiseFactor * PowerMean(bias, 2);
  }

  // A cell's mean reward belongs at the mean of its states.
  Columns CellMeans(Columns means, const std::vector<uint32_t>& nearest) const {
    std::vector<double> sizes(means.rows());
    for (size_t row = 0; row < rows_.size(); ++row) {
      sizes[nearest[row]] += rows_.weight(row);
      const double share = rows_.weight(row) / sizes[nearest[row]];
      for (size_t axis = 0; axis < box_.size(); ++axis) {
        double& mean = means[axis][nearest[row]];
        mean += share * (rows_.states[axis][row] - mean);
      }
    }
    return means;
  }

  // Blur falls with the square of the spacing at best. In many dimensions the spacing hardly falls,
  // so what is left is several times the last change.
  double Blur(const RecordFit& fit, const RecordFit* coarser) const {
    const double gain = std::pow(kGrowth, 2.0 / static_cast<double>(box_.size())) - 1;
    return ChangeFrom(coarser, fit) / std::min(gain, 1.0);
  }

  const Record& record_;
  const RecordedRows& rows_;
  const Box& box_;
  const Columns& probes_;
  SolverOptions options_;
  std::vector<double> units_;
  RecordedCells cells_;
  std::vector<Resolution> resolutions_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordKbrl(const Record& record, const SolverOptions& options) {
  return std::make_unique<RecordKbrl>(record, options);
}

}  // namespace kerneltd
