#include "core/markov/lattice/nodes/control_grid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

namespace kerneltd::lattice {
namespace {

// For each row, shared among the integer controls.
constexpr double kMostWholePoints = 1024;
constexpr int kFewestCells = 4;

}  // namespace

Reads ReadsWithBounds(const Formulas& formulas, std::span<const NodeId> nodes) {
  std::vector<NodeId> all(nodes.begin(), nodes.end());
  for (size_t control = formulas.control_count(); control-- > 0;) {
    if (!Has(formulas.ReadsOf(all).controls, control)) continue;
    const auto [low, high] = formulas.programs().controls[control];
    all.insert(all.end(), {low, high});
  }
  return formulas.ReadsOf(all);
}

ControlGrid::ControlGrid(const Formulas& formulas, uint64_t controls, double points)
    : formulas_(formulas), controls_(controls) {
  if (controls == 0) return;
  const double share = 1.0 / std::popcount(controls);
  cells_ = std::max(static_cast<int>(std::pow(points, share)), kFewestCells);
  whole_cells_ = std::max(static_cast<int>(std::pow(kMostWholePoints, share)), cells_);
  for (size_t control = 0; control < formulas.control_count(); ++control) {
    if (Has(controls, control))
      size_ *= 1 + (formulas.spec().controls[control].integer ? whole_cells_ : cells_);
  }
}

Columns ControlGrid::Spread(Columns inputs) {
  for (size_t control = 0; control < formulas_.control_count(); ++control) {
    if (Has(controls_, control)) inputs = SpreadOne(control, inputs);
  }
  return inputs;
}

Columns ControlGrid::SpreadOne(size_t control, const Columns& inputs) {
  const auto [low, high] = formulas_.programs().controls[control];
  const Columns bounds = formulas_.Evaluate(std::array{low, high}, inputs);
  const bool whole = formulas_.spec().controls[control].integer;
  std::vector<size_t> rows;
  std::vector<double> points;
  for (size_t row = 0; row < inputs.rows(); ++row) {
    const Interval range{bounds[0][row], bounds[1][row]};
    if (!(range.width() >= 0 && range.width() < kInfinity)) continue;
    const int cells =
        whole ? static_cast<int>(std::min<double>(range.width(), whole_cells_)) : cells_;
    complete_ &= whole && cells == range.width();
    for (int cell = 0; cell < cells; ++cell) {
      const double offset = range.width() * cell / cells;
      points.push_back(range.low + (whole ? std::round(offset) : offset));
    }
    points.push_back(range.high);
    rows.resize(points.size(), row);
  }
  Columns spread(inputs.count(), rows.size());
  for (size_t i = 0; i < inputs.count(); ++i) {
    std::ranges::transform(rows, spread[i].begin(), [&](size_t row) { return inputs[i][row]; });
  }
  std::ranges::copy(points, spread[formulas_.control_input(control)].begin());
  return spread;
}

}  // namespace kerneltd::lattice
