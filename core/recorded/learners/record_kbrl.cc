// KBRL on recorded rows, aggregated at ever more centres.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/recorded/learners/record_learner.h"
#include "core/recorded/recorded_cells.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kFewestCentres = 8;
constexpr size_t kRowsPerCell = 2;
// Cells with about this many rows seldom have to borrow any.
constexpr size_t kRowsPerFullCell = 8;
// A table is solved to this share of its values, which is below their rounding.
constexpr double kTableTolerance = 1e-8;
// As a share of the values. A table's probabilities are rounded to floats.
constexpr double kTableRounding = 1e-7;

// Searches slow with each dimension until they look at every centre.
size_t MostCentres(size_t dimensions) {
  constexpr size_t kMost[] = {1 << 12, 1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12};
  return dimensions <= std::size(kMost) ? kMost[dimensions - 1]
                                        : std::max<size_t>(16384 / dimensions, 256);
}

// How finely to aggregate the rows.
struct Resolution {
  size_t centres = 0;
  std::optional<double> bandwidth;
  // Whether every distinct state is a centre, so that aggregation blurs nothing.
  bool exhaustive = false;
};

class RecordKbrl final : public RecordLearner {
 public:
  RecordKbrl(const Record& record, const RecordedRows& rows, const SolverOptions& options)
      : record_(record),
        rows_(rows),
        box_(record.box),
        options_(options),
        units_(options.bandwidth ? std::vector<double>(box_.size(), 1) : record.units),
        cells_(record, rows, units_),
        resolutions_(Resolutions()) {}

  size_t resolution_count() const override { return resolutions_.size(); }
  bool extrapolates() const override { return false; }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t index, const RecordFit* coarser,
                                                 ProgressMonitor& monitor) override {
    const Resolution& resolution = resolutions_[index];
    KTD_RETURN_IF_ERROR(monitor.Check());
    const Averager::Kernels kernels{*options_.kernel, units_, resolution.bandwidth,
                                    resolution.exhaustive};
    Averager averager = record_.Centres(resolution.centres, kernels);
    KTD_ASSIGN_OR_RETURN(const std::vector<uint32_t> nearest, cells_.Assign(averager, monitor));
    if (!record_.SuitsLattice(resolution.centres, kernels) && !resolution.exhaustive) {
      averager = Averager::OnPoints(CellMeans(averager.features(), nearest), kernels);
    }
    KTD_RETURN_IF_ERROR(monitor.Check());
    std::vector<double> values = coarser != nullptr ? BestValues(*coarser, averager.features())
                                                    : std::vector<double>(averager.size());
    KTD_ASSIGN_OR_RETURN(
        const FiniteProblem problem,
        cells_.Aggregate(averager, nearest, resolution.exhaustive ? 1 : kRowsPerCell, monitor));
    const TransitionTable* listing = resolution.exhaustive ? record_.listing : nullptr;
    const double tolerance = listing != nullptr ? kTableTolerance : FiniteProblem::kTolerance;
    KTD_ASSIGN_OR_RETURN(const bool settled, problem.Solve(monitor, values, tolerance));
    // A table of all the rows is the record itself, so a coarser answer would only hide the fault.
    const bool is_record = resolution.exhaustive && &rows_ == &record_.rows;
    if (!settled && is_record && record_.discount == 1) return NeverEnds();
    if (!settled) return std::nullopt;
    std::vector<double> action_values = problem.Continuations(values, averager.size());
    record_.support.Demote(averager.features(), action_values);
    KTD_RETURN_IF_ERROR(monitor.Check());
    RecordFit fit = FitOf(record_, averager.Expansion(std::move(action_values)));
    fit.rows_needed = kRowsPerFullCell * averager.size() * record_.action_count;
    fit.discretisation_error = resolution.exhaustive ? 0 : DiscretisationError(fit, coarser);
    if (listing != nullptr) fit.discretisation_error = kTableRounding * ChangeFrom(nullptr, fit);
    return fit;
  }

 private:
  std::vector<Resolution> Resolutions() const {
    const size_t rows = record_.rows.size();
    const size_t finest = std::clamp<size_t>(rows / (kRowsPerCell * record_.action_count), 2,
                                             MostCentres(box_.size()));
    if (options_.bandwidth) {
      const double bandwidth = At(*options_.bandwidth, rows);
      return {{std::max<size_t>(finest / kGrowth, 1), 2 * bandwidth}, {finest, bandwidth}};
    }
    std::vector<Resolution> resolutions;
    const std::optional<size_t> table = record_.table_size;
    const Resolution whole{.centres = table.value_or(0), .exhaustive = true};
    if (record_.listing != nullptr || (table && *table <= finest / kRepeatsWhenExhaustive))
      return {whole};
    // Each resolution costs a pass over the rows, and a large record has no use for the coarsest.
    const auto coarsest = std::max(kFewestCentres, static_cast<size_t>(std::cbrt(rows)));
    for (size_t count = finest; count >= coarsest || resolutions.size() < 2; count /= kGrowth) {
      resolutions.insert(resolutions.begin(), {std::max<size_t>(count, 1)});
    }
    if (table) resolutions.push_back(whole);
    return resolutions;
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

  // It falls with the square of the spacing at best. In many dimensions the spacing hardly falls,
  // so what is left is several times the last change.
  double DiscretisationError(const RecordFit& fit, const RecordFit* coarser) const {
    const double gain = std::pow(kGrowth, 2.0 / static_cast<double>(box_.size())) - 1;
    return ChangeFrom(coarser, fit) / std::min(gain, 1.0);
  }

  const Record& record_;
  const RecordedRows& rows_;
  const Box& box_;
  SolverOptions options_;
  std::vector<double> units_;
  RecordedCells cells_;
  std::vector<Resolution> resolutions_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordKbrl(const Record& record, const RecordedRows& rows,
                                              const SolverOptions& options) {
  return std::make_unique<RecordKbrl>(record, rows, options);
}

}  // namespace kerneltd
