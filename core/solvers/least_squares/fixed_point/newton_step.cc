#include "core/solvers/least_squares/fixed_point/newton_step.h"

#include <algorithm>
#include <utility>

#include "core/linalg/anderson.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Iterates that Anderson keeps, as memory allows. Slowly mixing processes stall on few.
constexpr size_t kDeepestHistory = 48;
constexpr size_t kShallowestHistory = 6;
constexpr size_t kHistoryNumbers = size_t{1} << 23;
// The next Newton step goes on from wherever this one got to.
constexpr size_t kFewestIterations = 6;
constexpr size_t kMostIterations = 480;

// In each iteration: three visits to an entry of the matrix, and a value's part in the history.
constexpr double kEntryNanoseconds = 2;
constexpr double kValueNanoseconds = 40;

// Turns `defect` into the correction that a Gauss-Seidel sweep each way makes of it. One sweep
// carries a change along a whole chain of states, where multiplying carries it one step.
void Sweep(const PolicyEquation& equation, std::span<const double> inverse_pivots,
           std::span<const double> defect, std::span<double> correction) {
  std::ranges::fill(correction, 0);
  const auto relax = [&](const DerivativeBlock& block, size_t row) {
    const size_t place = block.places[row];
    const double wanted =
        defect[place] + equation.damping * block.rows.RowTimes(row, correction.data());
    correction[place] += (wanted - correction[place]) * inverse_pivots[place];
  };
  for (const DerivativeBlock& block : equation.derivative) {
    for (size_t row = 0; row < block.places.size(); ++row) relax(block, row);
  }
  for (size_t i = equation.derivative.size(); i-- > 0;) {
    const DerivativeBlock& block = equation.derivative[i];
    for (size_t row = block.places.size(); row-- > 0;) relax(block, row);
  }
}

std::vector<double> InversePivots(const PolicyEquation& equation) {
  std::vector<double> inverses(equation.scales.size());
  for (const auto& [places, rows] : equation.derivative) {
    for (size_t row = 0; row < places.size(); ++row) {
      double own = 0;
      for (size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
        if (rows.columns[i] == places[row]) own += rows.layers[0][i];
      }
      inverses[places[row]] = 1 / (1 - equation.damping * std::min(own, 1.0));
    }
  }
  return inverses;
}

}  // namespace

absl::StatusOr<NewtonStep> SolveForStep(const PolicyEquation& equation, const Columns& residual,
                                        double reduction, double nanoseconds,
                                        ProgressMonitor& monitor) {
  const std::span<const double> scales = equation.scales;
  const size_t size = scales.size();
  size_t entries = size;
  for (const DerivativeBlock& block : equation.derivative) entries += block.rows.columns.size();
  const double each = kEntryNanoseconds * entries + kValueNanoseconds * size;
  const auto iterations = static_cast<size_t>(
      std::clamp<double>(nanoseconds / each, kFewestIterations, kMostIterations));
  const bool local = equation.dictionary.local();
  const std::vector<double> inverse_pivots =
      local ? InversePivots(equation) : std::vector<double>();

  Anderson anderson(std::clamp(kHistoryNumbers / size, kShallowestHistory, kDeepestHistory));
  Columns step(residual.count(), residual.rows());
  Columns coefficients;
  std::vector<double> scaled_step(size);
  std::vector<double> defect(residual.data(), residual.data() + size);
  std::vector<double> correction(size);
  double goal = 0;
  size_t iteration = 0;
  for (; iteration < iterations; ++iteration) {
    KTD_RETURN_IF_ERROR(monitor.Check());
    if (local) {
      Sweep(equation, inverse_pivots, defect, correction);
    } else {
      correction = defect;
    }
    for (size_t i = 0; i < size; ++i) correction[i] /= scales[i];
    const double length = anderson.Advance(scaled_step, correction);
    for (size_t i = 0; i < size; ++i) step.data()[i] = scaled_step[i] * scales[i];
    if (iteration == 0) goal = reduction * length;
    if (!(length > goal)) break;
    KTD_RETURN_IF_ERROR(monitor.Check());

    equation.dictionary.Coefficients(step, coefficients);
    for (const auto& [places, rows] : equation.derivative) {
      for (size_t row = 0; row < places.size(); ++row) {
        defect[places[row]] = residual.data()[places[row]] - step.data()[places[row]] +
                              equation.damping * rows.RowTimes(row, coefficients.data());
      }
    }
  }
  return NewtonStep{std::move(step), iteration * each};
}

}  // namespace kerneltd
