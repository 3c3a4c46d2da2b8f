// KBRL on recorded rows, pooled at ever more centres.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/markov/recorded/record_learner.h"
#include "core/markov/recorded/recorded_cells.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kFewestCentres = 8;
constexpr size_t kRowsPerCell = 2;
// A lattice spends its nodes evenly, which suits states whose range is at most this many times
// their interquartile range. Five million normal draws have 8.
constexpr double kWidestLatticeRange = 12;
constexpr size_t kMaxLatticeStates = 2;
// Both in itself and as a share of the range, so that squared distances stay finite.
constexpr double kLeastUnit = 1e-100;
// Of the values' own. Pooling again takes a pass over the rows, so a fair guess is left at that.
constexpr double kLeastGuessedSpread = 0.75;

enum Purpose { kCentreRows, kResampling };

// Searches slow with each dimension until they look at every centre.
size_t MostCentres(size_t dimensions) {
  constexpr size_t kMost[] = {1 << 12, 1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12};
  return dimensions <= std::size(kMost) ? kMost[dimensions - 1]
                                        : std::max<size_t>(16384 / dimensions, 256);
}

Columns Distinct(const Columns& states) {
  Columns distinct;
  SelectRows(states, DistinctRows(states), distinct);
  return distinct;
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
        units_(options.bandwidth ? std::vector<double>(box_.size(), 1) : Spreads()),
        cells_(rows_, record.action_count, record.discount, units_),
        resolutions_(Resolutions()) {}

  size_t resolution_count() const override { return resolutions_.size(); }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t index, const RecordFit* coarser,
                                                 Pacer& pacer) override {
    const Resolution& resolution = resolutions_[index];
    KTD_RETURN_IF_ERROR(pacer.Check());
    Averager averager = PlaceCentres(resolution);
    KTD_ASSIGN_OR_RETURN(const std::vector<uint32_t> nearest, cells_.Assign(averager, pacer));
    if (!UsesLattice(resolution) && !resolution.exhaustive) {
      averager =
          Averager::OnPoints(CellMeans(averager.features(), nearest), KernelsFor(resolution));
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
    KTD_ASSIGN_OR_RETURN(const bool settled, pooled.problem.Solve(pacer, values));
    // A table is the record itself, so a coarser answer would only hide the fault.
    if (!settled && resolution.exhaustive && record_.discount == 1) return NeverEnds();
    if (!settled) return std::nullopt;
    // Standard errors from too flat a guess leave out the randomness of the next state.
    if (guessed_spread < kLeastGuessedSpread * Spread(values)) {
      KTD_ASSIGN_OR_RETURN(pooled, pool());
    }
    pacer.Count(rows_.size());
    RecordFit fit{averager.Expansion(pooled.problem.Continuations(values, averager.size()))};
    KTD_RETURN_IF_ERROR(pacer.Check());
    fit.probe_values = BestValues(fit.expansion, probes_);
    fit.blur = resolution.exhaustive ? 0 : Blur(fit, coarser);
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
    if (table && *table <= finest / kRepeatsWhenExhaustive) return {whole};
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
    record_.random.Substream(kResampling).Normals(0, shifts);
    double square = 0;
    for (int i = 0; i < kResamplings; ++i) {
      std::ranges::transform(shifts[i], pooled.standard_errors, shifts[i].begin(),
                             std::multiplies());
      std::vector<double> resampled = values;
      KTD_RETURN_IF_ERROR(
          pooled.problem.Solve(pacer, resampled, shifts[i], kDefaultTolerance).status());
      for (const uint32_t centre : probe_centres) {
        square += std::pow(resampled[centre] - values[centre], 2);
      }
    }
    return kNoiseFactor * std::sqrt(square / static_cast<double>(kResamplings * probes_.rows()));
  }

  // Interquartile ranges, which outliers do not move, scaled to a normal's deviation.
  std::vector<double> Spreads() const {
    std::vector<double> spreads;
    for (size_t axis = 0; axis < box_.size(); ++axis) {
      const double spread = InterquartileRange(axis) / 1.35;
      const double width = box_[axis].width();
      spreads.push_back(
          std::max({spread > 0 ? spread : width / 4, kLeastUnit * width, kLeastUnit}));
    }
    return spreads;
  }

  double InterquartileRange(size_t axis) const {
    std::vector<double> sorted(probes_[axis].begin(), probes_[axis].end());
    std::ranges::sort(sorted);
    return sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
  }

  bool UsesLattice(const Resolution& resolution) const {
    bool even = box_.size() <= kMaxLatticeStates;
    for (size_t axis = 0; even && axis < box_.size(); ++axis) {
      even = box_[axis].width() > kLeastUnit &&
             box_[axis].width() < kWidestLatticeRange * InterquartileRange(axis);
    }
    return even && options_.kernel == KernelShape::kGaussian && !resolution.bandwidth &&
           !resolution.exhaustive && resolution.centres >= std::pow(kFewestCentres, box_.size());
  }

  Averager::Kernels KernelsFor(const Resolution& resolution) const {
    return {*options_.kernel, units_, resolution.bandwidth, resolution.exhaustive};
  }

  Averager PlaceCentres(const Resolution& resolution) const {
    if (UsesLattice(resolution)) return Averager::OnLattice(box_, resolution.centres);
    const size_t count = resolution.exhaustive ? rows_.size() : resolution.centres;
    Columns states = SampleStates(rows_, count, record_.random.Substream(kCentreRows));
    // Kernels of one bandwidth need centres that far apart, however the states crowd.
    for (size_t axis = 0; resolution.bandwidth && axis < states.count(); ++axis) {
      for (double& state : states[axis]) state -= std::remainder(state, *resolution.bandwidth);
    }
    return Averager::OnPoints(Distinct(states), KernelsFor(resolution));
  }

  // A cell's mean reward belongs at the mean of its states.
  Columns CellMeans(Columns means, const std::vector<uint32_t>& nearest) const {
    std::vector<double> sizes(means.rows());
    for (size_t row = 0; row < rows_.size(); ++row) {
      const double share = 1 / ++sizes[nearest[row]];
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
