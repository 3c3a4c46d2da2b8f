#include "core/markov/lattice/quadrature/quadrature.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <variant>

#include "core/markov/problem/markov_programs.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// In one batch, summed over the columns.
constexpr size_t kMostNumbers = 1 << 24;
// For each row. A rounding with more jumps is nearly smooth, and is left to the panels.
constexpr size_t kMostCrossings = 4096;
// In normal scores: far more than a crossing's error, and far less than any cell that matters.
constexpr double kBeside = 1e-11;
// Beyond this score the chances are so small that panels need not end at smooth nodes.
constexpr double kFineReach = 4;
// An argument that winds is scanned at this level, which has 30 points to a deviation.
constexpr int kFineScanLevel = 8;
// In normal scores. Panels close in on a pole or a centre down to this.
constexpr double kNarrowestPanel = 1e-8;
// Fewer outcomes a row are not worth sorting.
constexpr size_t kFewestToMerge = 8;

using Scalars = std::array<double, 2>;

absl::Status TooMany() { return absl::ResourceExhaustedError("a step has too many outcomes"); }

// Where an axis's function may jump or kink.
std::vector<double> Breaks(const TentAxis& axis) {
  std::vector<double> breaks;
  for (size_t node = 0; node < axis.size(); ++node) {
    const bool twin = node > 0 && axis.joints[node - 1] == Joint::kJump;
    if (!axis.IsSmoothAt(node) && !twin) breaks.push_back(axis.nodes[node]);
  }
  return breaks;
}

// Where two draws move two variables, cutting both at every node would square a large count. So
// their panels are wider, and end only where the values may break.
bool IsCrowded(const Quadrature& quadrature) {
  return quadrature.axes.size() > 1 &&
         std::ranges::count(quadrature.plan.stages, Stage::Kind::kPanels, &Stage::kind) > 1;
}

// Finds the cells of one stage's draw for each outcome so far.
class Cutter {
 public:
  Cutter(const Quadrature& quadrature, const Stage& stage, const Columns& live, Scalars scalars)
      : quadrature_(quadrature),
        stage_(stage),
        law_(quadrature.laws[stage.draws[0]]),
        live_(live),
        scalars_(scalars),
        level_(quadrature.level - (IsCrowded(quadrature) ? 1 : 0)),
        panels_(PanelEdges(quadrature.reaches[stage.draws[0]], level_)),
        scan_(panels_),
        edges_{panels_.front(), panels_.back()} {
    if (!stage.winding) return;
    fine_scan_ = PanelEdges({panels_.front().at, panels_.back().at}, kFineScanLevel);
    std::erase_if(fine_scan_, [&](const RowPoint& point) {
      return point.at <= panels_.front().at || point.at >= panels_.back().at;
    });
  }

  DrawRule Rule() {
    // Cuts that are the same in every row are found once. None of them reads a later one.
    for (const bool shared : {true, false}) {
      for (const Stage::Cut& cut : stage_.cuts) {
        if (cut.argument.columns.empty() == shared) Cut(cut.argument, cut.shape);
      }
    }
    if (!exact() && !quadrature_.axes.empty()) {
      for (const Stage::Landing& landing : stage_.landings) CutAtNodes(landing);
    }
    if (!exact()) MergePoints(ForEachRow(panels_, rows_), edges_);
    // A cell that was halved to a function's scale is a whole panel to that function.
    const double narrow = halved_ ? 0 : PanelWidth(level_) / 4;
    DrawRule rule = exact() ? MidpointRule(law_, edges_) : GaussRule(law_, edges_, narrow);
    return rows_ == live_.rows() ? rule : Repeated(rule, live_.rows());
  }

  bool exact() const { return stage_.kind == Stage::Kind::kFlat && !missed_cuts_; }

 private:
  std::vector<double> Evaluate(const DrawFunction& function, const RowPoints& points) const {
    Columns inputs(function.columns.size() + 1, points.size());
    for (size_t i = 0; i < function.columns.size(); ++i) {
      const std::span<const double> column = live_[function.columns[i]];
      std::ranges::transform(points, inputs[i].begin(),
                             [&](const RowPoint& point) { return column[point.row]; });
    }
    const std::span<double> draws = inputs[function.columns.size()];
    std::ranges::transform(points, draws.begin(), &RowPoint::at);
    law_.FromNormals(draws, draws);
    const Columns values = function.program.Run(inputs, scalars_);
    return {values[0].begin(), values[0].end()};
  }

  size_t RowsFor(const DrawFunction& function) const {
    return function.columns.empty() ? rows_ : live_.rows();
  }

  void SeparateRowsFor(const DrawFunction& function) {
    if (rows_ == RowsFor(function)) return;
    rows_ = live_.rows();
    scan_ = ForEachRow(scan_, rows_);
    edges_ = ForEachRow(edges_, rows_);
  }

  void Cut(const DrawFunction& function, const Shape& shape) {
    const size_t rows = RowsFor(function);
    RowPoints scan = rows == rows_ ? scan_ : ForEachRow(scan_, rows);
    const auto* levels = std::get_if<Levels>(&shape);
    if (levels) MergePoints(ForEachRow(fine_scan_, rows), scan);
    const std::optional<RowPoints> found = Resolve(
        [&](const RowPoints& points) { return Evaluate(function, points); }, shape, std::move(scan),
        {PanelWidth(level_), kNarrowestPanel,
         (kMostCrossings + (levels ? levels->listed.size() : 0)) * rows});
    missed_cuts_ |= !found;
    if (!found || found->empty()) return;
    halved_ |= !levels;
    SeparateRowsFor(function);
    MergePoints(*found, edges_);
    // A later formula may jump or kink at a level.
    AddBothSides(*found, levels ? kBeside : 0, scan_);
  }

  void CutAtNodes(const Stage::Landing& landing) {
    const TentAxis& axis = quadrature_.axes[landing.output];
    if (!IsCrowded(quadrature_)) {
      SeparateRowsFor(landing.value);
      RowPoints crossings = EstimateCrossings(scan_, Evaluate(landing.value, scan_), axis.nodes);
      const double reach = kFineReach + level_ / 2.0;
      std::erase_if(crossings, [&](const RowPoint& point) { return std::abs(point.at) > reach; });
      MergePoints(crossings, edges_);
    }
    const std::vector<double> breaks = Breaks(axis);
    Cut(landing.value, Levels{breaks});
  }

  const Quadrature& quadrature_;
  const Stage& stage_;
  const NoiseLaw& law_;
  const Columns& live_;
  const Scalars scalars_;
  const int level_;
  const RowPoints panels_;
  // One, until a cut differs between the rows.
  size_t rows_ = 1;
  RowPoints scan_;
  // For one row. Empty unless the stage winds.
  RowPoints fine_scan_;
  RowPoints edges_;
  bool missed_cuts_ = false;
  bool halved_ = false;
};

absl::StatusOr<DrawRule> RuleFor(const Quadrature& quadrature, const Stage& stage, Scalars scalars,
                                 Outcomes& outcomes) {
  const Columns& live = outcomes.values;
  const size_t most = kMostNumbers / (live.count() + stage.draws.size() + 2) / live.rows();
  std::vector<const NoiseLaw*> laws;
  for (size_t draw : stage.draws) laws.push_back(&quadrature.laws[draw]);
  if (stage.kind == Stage::Kind::kListed) {
    const DrawRule rule = ListedRule(*laws[0], quadrature.reaches[stage.draws[0]]);
    if (rule.rows.size() > most) return TooMany();
    return Repeated(rule, live.rows());
  }
  if (stage.kind == Stage::Kind::kCounted) {
    std::optional<DrawRule> rule =
        CountedRule(stage.count, stage.parameters.Run(live, scalars), stage.parameters.tables(),
                    quadrature.reaches[stage.draws[0]], most * live.rows());
    if (!rule) return TooMany();
    return *std::move(rule);
  }
  if (stage.kind == Stage::Kind::kSampled) {
    if (SampledPoints(quadrature.level) > most) return TooMany();
    outcomes.exact = false;
    return Repeated(SampledRule(laws, quadrature.level), live.rows());
  }
  size_t cells = PanelEdges(quadrature.reaches[stage.draws[0]], quadrature.level).size();
  if (!quadrature.axes.empty() && !IsCrowded(quadrature)) {
    for (const Stage::Landing& landing : stage.landings)
      cells += quadrature.axes[landing.output].size();
  }
  if (2 * (cells + stage.cuts.size()) > most) return TooMany();
  Cutter cutter(quadrature, stage, live, scalars);
  DrawRule rule = cutter.Rule();
  outcomes.exact &= cutter.exact();
  return rule;
}

void Gather(const Columns& from, std::span<const uint32_t> rows, Columns& to) {
  for (size_t i = 0; i < from.count(); ++i) {
    const std::span<const double> column = from[i];
    std::ranges::transform(rows, to[i].begin(), [&](uint32_t row) { return column[row]; });
  }
}

void Split(const Stage& stage, DrawRule rule, Scalars scalars, Outcomes& outcomes) {
  const size_t live = outcomes.values.count();
  Columns inputs(live + rule.values.count(), rule.rows.size());
  Gather(outcomes.values, rule.rows, inputs);
  std::ranges::copy(rule.values.all(), inputs[live].data());
  for (size_t point = 0; point < rule.rows.size(); ++point) {
    rule.chances[point] *= outcomes.chances[rule.rows[point]];
    rule.rows[point] = outcomes.rows[rule.rows[point]];
  }
  outcomes = {std::move(rule.rows), std::move(rule.chances), stage.program.Run(inputs, scalars),
              outcomes.exact};
}

// Joins the outcomes of a row that agree in every column, so that a sum of n coins has n + 1.
void Merge(Outcomes& outcomes) {
  const Columns& values = outcomes.values;
  const auto before = [&](uint32_t left, uint32_t right) {
    if (outcomes.rows[left] != outcomes.rows[right])
      return outcomes.rows[left] < outcomes.rows[right];
    for (size_t i = 0; i < values.count(); ++i) {
      const auto order = std::weak_order(values[i][left], values[i][right]);
      if (order != 0) return order < 0;
    }
    return false;
  };
  std::vector<uint32_t> order(values.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, before);
  Outcomes merged;
  std::vector<uint32_t> kept;
  for (uint32_t index : order) {
    if (kept.empty() || before(kept.back(), index)) {
      kept.push_back(index);
      merged.rows.push_back(outcomes.rows[index]);
      merged.chances.push_back(0);
    }
    merged.chances.back() += outcomes.chances[index];
  }
  merged.values.Resize(values.count(), kept.size());
  Gather(values, kept, merged.values);
  outcomes = std::move(merged);
}

}  // namespace

absl::StatusOr<Outcomes> Quadrature::Run(int step, const Columns& features) const {
  Scalars scalars = {};
  scalars[kStepScalar] = step;
  const size_t rows = features.rows();
  Outcomes outcomes{std::vector<uint32_t>(rows), std::vector<double>(rows, 1),
                    plan.start.Run(features, scalars)};
  std::iota(outcomes.rows.begin(), outcomes.rows.end(), 0);
  for (const Stage& stage : plan.stages) {
    if (outcomes.exact && outcomes.rows.size() >= kFewestToMerge * rows) Merge(outcomes);
    KTD_ASSIGN_OR_RETURN(DrawRule rule, RuleFor(*this, stage, scalars, outcomes));
    Split(stage, std::move(rule), scalars, outcomes);
  }
  return outcomes;
}

}  // namespace kerneltd::lattice
